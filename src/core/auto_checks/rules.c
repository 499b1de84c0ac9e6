#include "core/auto_checks/rules.h"

#include "core/auto_checks/relation.h"
#include "core/auto_checks/segments.h"
#include "core/auto_checks/tree.h"
#include "core/auto_features/profile.h"

#define LARGE_RESIDUAL_WEIGHT 0.9
#define SMALL_RESIDUAL_DISCOUNT 0.12 /* for each e-fold by which it is smaller */
#define SMALLEST_RESIDUAL 0.02       /* as a share of the width of the column */

void lof_rule_place(const LofAutoModel *model, const Rule *rule, const Block *block,
                    double *predictions, int32_t *segments)
{
    lof_relation_predict(&rule->relation, block, predictions);
    if (rule->category < 0) {
        lof_tree_descend(model, rule, block, predictions, segments);
        return;
    }
    const double *classes = values_of(block, rule->category);
    for (int32_t i = 0; i < block->count; i++)
        segments[i] = (int32_t) classes[i];
}

/* Errors in a plain prediction of an amount grow with it, also beyond the segments' reach. */
static double excess_of(const Profile *profile, const Relation *relation, double prediction)
{
    bool grows =
        profile->is_skewed && !relation->is_logarithmic && !relation->is_exact && profile->high > 0;
    return grows && prediction > profile->high ? prediction / profile->high : 1;
}

double lof_rule_value(const LofAutoModel *model, const Rule *rule, double prediction,
                      double residual)
{
    const Profile *profile = &model->features[rule->target].profile;
    double scaled = rule->relation.is_exact
                        ? prediction
                        : prediction + residual * excess_of(profile, &rule->relation, prediction);
    return held_to(rule->relation.is_logarithmic ? lof_profile_from_log(profile, scaled) : scaled,
                   HUGE_NUMBER);
}

double lof_rule_exact_deviation(const LofAutoModel *model, const Rule *rule, double value,
                                double residual)
{
    const Profile *profile = &model->features[rule->target].profile;
    return residual / (rounding_at(profile, rule->relation.is_logarithmic, value) + TINY_NUMBER);
}

/* A relation predicts between the steps in which a column is recorded, on which its values lie. */
static double step_at(const Profile *profile, const Relation *relation, double value)
{
    double step = relation->term_count > 0 ? LOF_MIN(profile->resolution, profile->spread) : 0;
    return scaled_step(profile, relation->is_logarithmic, value, step);
}

/* A mistake is about as large as its column is wide. A much smaller residual is seldom one. */
VECTORISED static void discount_small(const Rule *rule, const double *residuals, int32_t count,
                                      double *surprises)
{
    double unit = 1 / rule->width;
    double weight = SMALL_RESIDUAL_DISCOUNT;
    for (int32_t i = 0; i < count; i++) {
        double size = fabs(residuals[i]) * unit;
        size = LOF_MAX(size, SMALLEST_RESIDUAL);
        surprises[i] *= LARGE_RESIDUAL_WEIGHT + weight * quick_log(LOF_MIN(size, 1.0));
    }
}

VECTORISED void lof_rule_judge(const LofAutoModel *model, const Rule *rule, const Block *block,
                               double *surprises, int32_t *segments)
{
    double residuals[BLOCK_ROWS];
    const Profile *profile = &model->features[rule->target].profile;
    const double *values = values_of(block, rule->target);
    const double *scaled = scaled_of(block, rule->target, rule->relation.is_logarithmic);
    lof_rule_place(model, rule, block, residuals, segments);
    for (int32_t i = 0; i < block->count; i++) {
        const Segment *segment = &rule->segments[segments[i]];
        double residual =
            (scaled[i] - residuals[i]) / excess_of(profile, &rule->relation, residuals[i]);
        surprises[i] =
            rule->relation.is_exact
                ? lof_rule_exact_deviation(model, rule, values[i], residual)
                : deviation_in(segment, residual, step_at(profile, &rule->relation, values[i]));
        residuals[i] = residual - segment->centre;
    }
    lof_tail_judge(&rule->tail, surprises, block->count, surprises);
    lof_temper(surprises, block->count, 8, 4);
    if (!rule->relation.is_exact)
        discount_small(rule, residuals, block->count, surprises);
    lof_temper(surprises, block->count, FLAGGED, rule->relation.is_exact ? 8 : 5);
}

void lof_rules_index(LofAutoModel *model)
{
    for (Rule *rule = model->rules; rule < model->rules + model->rule_count; rule++) {
        rule->is_loose = rule->relation.term_count > 0 && !rule->relation.is_exact;
        for (int32_t n = 0; n < rule->segment_count && rule->category < 0; n++) {
            const Node *node = &rule->nodes[n];
            if (node->next[0] != n && node->feature < model->feature_count &&
                rule->relation.term_count == 0)
                rule->is_loose |= is_quantity(model, &model->features[node->feature]);
        }
        if (rule->excuses)
            model->features[rule->target].excuse = rule;
    }
}
