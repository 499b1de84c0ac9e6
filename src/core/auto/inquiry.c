#include "core/auto/inquiry.h"

#include "core/auto_checks/checks.h"
#include "core/auto_features/profile.h"

int32_t lof_trial_add(Inquiry *inquiry)
{
    Block *block = &inquiry->block;
    for (int32_t f = 0; f < inquiry->model->feature_count; f++) {
        values_of(block, f)[block->count] = *values_of(block, f);
        logs_of(block, f)[block->count] = *logs_of(block, f);
    }
    return block->count++;
}

void lof_trial_change(Inquiry *inquiry, int32_t trial, int32_t f, double value)
{
    const Feature *feature = &inquiry->model->features[f];
    value = values_of(&inquiry->block, f)[trial] = held_to(value, HUGE_NUMBER);
    if (!feature->is_category)
        lof_profile_logs(&feature->profile, &value, 1, logs_of(&inquiry->block, f) + trial);
}

void lof_trials_weigh(Inquiry *inquiry, double burdens[MOST_TRIALS])
{
    const LofAutoModel *model = inquiry->model;
    memset(burdens, 0, MOST_TRIALS * sizeof *burdens);
    for (int32_t check = 0; check < check_count(model); check++) {
        double surprises[MOST_TRIALS];
        lof_check(model, check, &inquiry->block, surprises);
        for (int32_t i = 0; i < inquiry->block.count; i++)
            burdens[i] += LOF_MAX(surprises[i] - ORDINARY, 0);
    }
    inquiry->block.count = 1;
}
