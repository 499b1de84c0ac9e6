#include "core/auto_features/block.h"

#include "core/auto_features/classes.h"
#include "core/auto_features/profile.h"

bool lof_block_open(LofEnv *env, const LofAutoModel *model, int32_t capacity, Block *block)
{
    size_t size = (size_t) capacity * model->feature_count;
    double *values = LOF_NEW(env, double, 2 * size);
    *block = (Block){capacity, capacity, values, values ? values + size : NULL};
    return values != NULL;
}

void lof_block_read(const LofAutoModel *model, Rows rows, Block *block)
{
    block->count = rows.count;
    for (int32_t f = 0; f < model->feature_count; f++) {
        const Feature *feature = &model->features[f];
        if (feature->is_category)
            lof_classes_read(feature, rows, values_of(block, f));
        else
            lof_facet_numbers(rows, feature->facet, values_of(block, f));
    }
}

void lof_block_take_logs(const LofAutoModel *model, Block *block)
{
    for (int32_t f = 0; f < model->feature_count; f++) {
        const Feature *feature = &model->features[f];
        if (!feature->is_category)
            lof_profile_logs(&feature->profile, values_of(block, f), block->count,
                             logs_of(block, f));
    }
}
