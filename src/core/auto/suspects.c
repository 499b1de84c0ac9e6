#include "core/auto/suspects.h"

#include "core/auto_checks/checks.h"
#include "core/auto_checks/pairs.h"
#include "core/auto_checks/relation.h"
#include "core/auto_checks/rules.h"

#define TRIALS_PER_SUSPECT 3

/* A check that is nearly as strong as the worst is preferred if it is simpler. */
static void accuse(Inquiry *inquiry, int32_t feature, int32_t check)
{
    for (int32_t s = 0; s < inquiry->suspect_count; s++) {
        Suspect *suspect = &inquiry->suspects[s];
        if (suspect->feature != feature)
            continue;
        if (check == feature &&
            inquiry->surprises[check] >= LOF_MIN(FLAGGED, 0.8 * inquiry->surprises[suspect->check]))
            suspect->check = check;
        return;
    }
    if (inquiry->suspect_count < MOST_SUSPECTS)
        inquiry->suspects[inquiry->suspect_count++] = (Suspect){feature, check, 0};
}

static void accuse_by(Inquiry *inquiry, int32_t check)
{
    const LofAutoModel *model = inquiry->model;
    if (check < first_rule_check(model)) {
        accuse(inquiry, check, check);
    } else if (check < first_pair_check(model)) {
        accuse(inquiry, rule_of(model, check)->target, check);
    } else {
        const Pair *pair = pair_of(model, check);
        int32_t classes[2] = {(int32_t) value_in(inquiry, pair->features[0]),
                              (int32_t) value_in(inquiry, pair->features[1])};
        int fixed =
            lof_pair_odds(model, pair, classes, 0) >= lof_pair_odds(model, pair, classes, 1);
        accuse(inquiry, pair->features[fixed], check);
        accuse(inquiry, pair->features[!fixed], check);
    }
}

/* Goes through the checks above a limit, worst first. */
static void list_suspects(Inquiry *inquiry, double limit)
{
    const double *surprises = inquiry->surprises;
    int32_t last = -1;
    for (int round = 0; round < 3 * MOST_SUSPECTS; round++) {
        int32_t next = -1;
        for (int32_t check = 0; check < check_count(inquiry->model); check++) {
            bool is_after = last < 0 || surprises[check] < surprises[last] ||
                            (surprises[check] == surprises[last] && check > last);
            if (is_after && surprises[check] > (next < 0 ? limit : surprises[next]))
                next = check;
        }
        if (next < 0)
            return;
        accuse_by(inquiry, last = next);
    }
}

/* The value that a check would have the feature take, or NaN. */
static double wish_of(const Inquiry *inquiry, int32_t check, int32_t f)
{
    const LofAutoModel *model = inquiry->model;
    const Feature *feature = &model->features[f];
    if (check == f && feature->is_category)
        return LOF_MAX(feature->classes.list[(int32_t) value_in(inquiry, f)].meant, 0);
    if (check == f)
        return feature->profile.median;
    if (check >= first_pair_check(model)) {
        const Pair *pair = pair_of(model, check);
        int side = pair->features[1] == f;
        if (pair->features[side] != f)
            return NAN;
        return lof_pair_commonest(pair, !side, (int32_t) value_in(inquiry, pair->features[!side]))
            .classes[side];
    }
    if (check < first_rule_check(model) || rule_of(model, check)->target != f)
        return NAN;
    const Rule *rule = rule_of(model, check);
    Block row = block_from(&inquiry->block, 0, 1);
    double prediction;
    int32_t segment;
    lof_rule_place(model, rule, &row, &prediction, &segment);
    double value = lof_rule_value(model, rule, prediction, rule->segments[segment].centre);
    return feature->profile.resolution == 1 ? round(value) : value;
}

/* Whether a relation works its target out, as a total or a product, from its terms. */
static bool derives(const Relation *relation)
{
    bool is_derived = relation->is_exact;
    for (int32_t t = 0; t < relation->term_count; t++)
        is_derived &= relation->weights[t] > 0;
    return is_derived;
}

/* A total that follows a wrong part would follow the right one too. */
static void try_repair(Inquiry *inquiry, int32_t f, double wish)
{
    const LofAutoModel *model = inquiry->model;
    int32_t trial = lof_trial_add(inquiry);
    lof_trial_change(inquiry, trial, f, wish);
    Block row = block_from(&inquiry->block, trial, 1);
    for (int32_t check = first_rule_check(model); check < first_pair_check(model); check++) {
        const Rule *rule = rule_of(model, check);
        if (rule->target <= f || !derives(&rule->relation) ||
            inquiry->surprises[check] > FLAGGED / 2)
            continue;
        double total;
        lof_relation_predict(&rule->relation, &row, &total);
        if (!isnan(total) && !isnan(value_in(inquiry, rule->target)))
            lof_trial_change(inquiry, trial, rule->target, lof_rule_value(model, rule, total, 0));
    }
}

/* Where any of several would do, as in a broken sum, the one derived from the others is blamed. */
static double prior_of(const Inquiry *inquiry, const Suspect *suspect)
{
    const LofAutoModel *model = inquiry->model;
    if (suspect->check < first_rule_check(model) || suspect->check >= first_pair_check(model))
        return 0;
    return derives(&rule_of(model, suspect->check)->relation) ? FLAGGED / 2 : 0;
}

static void try_repairs(Inquiry *inquiry)
{
    int32_t ends[MOST_SUSPECTS] = {0};
    for (int32_t s = 0; s < inquiry->suspect_count; s++) {
        int32_t f = inquiry->suspects[s].feature;
        int32_t limit = inquiry->block.count + TRIALS_PER_SUSPECT;
        for (int32_t check = first_rule_check(inquiry->model); check <= check_count(inquiry->model);
             check++) {
            bool is_last = check == check_count(inquiry->model);
            if (!is_last &&
                (inquiry->block.count >= limit - 1 || (check >= first_pair_check(inquiry->model) &&
                                                       inquiry->surprises[check] < ORDINARY)))
                continue;
            double wish = wish_of(inquiry, is_last ? f : check, f);
            if (!isnan(wish))
                try_repair(inquiry, f, wish);
        }
        ends[s] = inquiry->block.count;
    }
    double burdens[MOST_TRIALS];
    lof_trials_weigh(inquiry, burdens);
    for (int32_t s = 0, trial = 1; s < inquiry->suspect_count; s++) {
        Suspect *suspect = &inquiry->suspects[s];
        for (; trial < ends[s]; trial++)
            suspect->relief = LOF_MAX(burdens[0] - burdens[trial], suspect->relief);
        double own = inquiry->surprises[suspect->feature];
        suspect->relief += prior_of(inquiry, suspect) + (own > FLAGGED ? 2 : 0.5) * own;
    }
}

void lof_suspects_find(Inquiry *inquiry, double worst)
{
    list_suspects(inquiry, LOF_MIN(0.5 * worst, 0.75 * FLAGGED));
    if (inquiry->suspect_count > 1)
        try_repairs(inquiry);
    for (int32_t s = 1; s < inquiry->suspect_count; s++) {
        if (inquiry->suspects[s].relief > inquiry->suspects[0].relief)
            bring_first(inquiry, s);
    }
}
