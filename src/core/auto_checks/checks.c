#include "core/auto_checks/checks.h"

#include "core/auto_checks/pairs.h"
#include "core/auto_checks/rules.h"
#include "core/auto_features/classes.h"
#include "core/auto_features/profile.h"

/* Once a row's group has a few rows, it says what is usual, in place of all groups. */
static void defer_to_group(const LofAutoModel *model, const Rule *by_group, const Block *block,
                           double *surprises)
{
    double within[BLOCK_ROWS];
    if (!by_group)
        return;
    const double *groups = values_of(block, by_group->category);
    lof_rule_judge(model, by_group, block, within);
    for (int32_t i = 0; i < block->count; i++) {
        if (by_group->segments[(int32_t) groups[i]].count - own_count(model) >= 2)
            surprises[i] = LOF_MIN(surprises[i], within[i]);
    }
}

static void check_feature(const LofAutoModel *model, int32_t f, const Block *block,
                          double *surprises)
{
    const Feature *feature = &model->features[f];
    const double *values = values_of(block, f);
    if (feature->is_category) {
        for (int32_t i = 0; i < block->count; i++)
            surprises[i] = feature->classes.list[(int32_t) values[i]].surprise;
    } else if (is_judged_number(feature)) {
        double if_null =
            feature->facet.aspect == LOF_AUTO_VALUE ? lof_null_surprise(model, feature) : 0;
        lof_profile_judge(feature, values, logs_of(block, f), block->count, surprises);
        for (int32_t i = 0; i < block->count; i++)
            surprises[i] *= 1.2;
        lof_temper(surprises, block->count, 12, 4);
        defer_to_group(model, feature->by_group, block, surprises);
        lof_profile_corroborate(&feature->profile, values, block->count, surprises);
        for (int32_t i = 0; i < block->count; i++)
            surprises[i] = isnan(values[i]) ? if_null : surprises[i];
    } else {
        memset(surprises, 0, block->count * sizeof *surprises);
    }
}

void lof_check(const LofAutoModel *model, int32_t check, const Block *block, double *surprises)
{
    if (check < first_rule_check(model)) {
        check_feature(model, check, block, surprises);
    } else if (check < first_pair_check(model)) {
        const Rule *rule = &model->rules[check - first_rule_check(model)];
        const Rule *by_group = model->features[rule->target].by_group;
        lof_rule_judge(model, rule, block, surprises);
        double weight = rule->relation.is_exact
                            ? 1
                            : 1 - 0.3 * quick_log(LOF_CLAMP(model->rule_count / 16.0, 1, 6));
        for (int32_t i = 0; i < block->count; i++)
            surprises[i] *= weight;
        if (rule != by_group && rule->relation.term_count == 0)
            defer_to_group(model, by_group, block, surprises);
        lof_profile_corroborate(&model->features[rule->target].profile,
                                values_of(block, rule->target), block->count, surprises);
    } else {
        lof_pair_judge(model, &model->pairs[check - first_pair_check(model)], block, surprises);
    }
}
