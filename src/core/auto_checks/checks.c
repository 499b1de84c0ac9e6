#include "core/auto_checks/checks.h"

#include "core/auto_checks/pairs.h"
#include "core/auto_checks/rules.h"
#include "core/auto_features/classes.h"
#include "core/auto_features/profile.h"

#define FAR_WEIGHT 1.2    /* of a number's own surprise, whose tail is fitted with caution */
#define FAR_WIDTH 4       /* of its tempering */
#define RULE_DISCOUNT 0.3 /* for each e-fold of rules beyond the first 16 */
#define MOST_EXCUSED_RATIO 40.0

/* A group needs only a few rows. Another class must not look like one that is in the wrong unit. */
static bool has_own_level(const LofAutoModel *model, const Rule *excuse, const Segment *segment)
{
    if (is_group(&model->features[excuse->category]))
        return segment->count - own_count(model) >= 2;
    const Profile *profile = &model->features[excuse->target].profile;
    if (segment->count < LEAST_EXCUSED)
        return false;
    double ratio = lof_rule_value(model, excuse, 0, segment->centre) / profile->median;
    return ratio > 1 / MOST_EXCUSED_RATIO && ratio < MOST_EXCUSED_RATIO;
}

/* However widely a group's spans vary, that is no excuse for an end before its start. */
static bool is_reversed(const LofAutoModel *model, const Rule *excuse, const Segment *segment,
                        double value)
{
    return model->features[excuse->target].facet.aspect == LOF_AUTO_SPAN && value < 0 &&
           segment->low >= 0;
}

/* What is usual in a row's own group or class is no surprise. */
static void defer_to(const LofAutoModel *model, const Rule *excuse, const Block *block,
                     double *surprises)
{
    double within[BLOCK_ROWS];
    int32_t classes[BLOCK_ROWS];
    if (!excuse)
        return;
    const double *values = values_of(block, excuse->target);
    lof_rule_judge(model, excuse, block, within, classes);
    for (int32_t i = 0; i < block->count; i++) {
        const Segment *segment = &excuse->segments[classes[i]];
        if (within[i] < surprises[i] && has_own_level(model, excuse, segment) &&
            !is_reversed(model, excuse, segment, values[i]))
            surprises[i] = within[i];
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
            surprises[i] *= FAR_WEIGHT;
        lof_temper(surprises, block->count, FLAGGED, FAR_WIDTH);
        defer_to(model, feature->excuse, block, surprises);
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
        const Rule *rule = rule_of(model, check);
        const Rule *excuse = model->features[rule->target].excuse;
        int32_t segments[BLOCK_ROWS];
        lof_rule_judge(model, rule, block, surprises, segments);

        /* Of many inexact rules, some are broken by chance. */
        double weight =
            rule->relation.is_exact
                ? 1
                : 1 - RULE_DISCOUNT * quick_log(LOF_CLAMP(model->rule_count / 16.0, 1, 6));
        for (int32_t i = 0; i < block->count; i++)
            surprises[i] =
                weight * LOF_MIN(surprises[i], rule->segments[segments[i]].most_surprise);
        if (rule != excuse && rule->relation.term_count == 0)
            defer_to(model, excuse, block, surprises);
        lof_profile_corroborate(&model->features[rule->target].profile,
                                values_of(block, rule->target), block->count, surprises);
    } else {
        lof_pair_judge(model, pair_of(model, check), block, surprises);
    }
}
