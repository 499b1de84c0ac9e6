#include "core/auto/suspects.h"

#include "core/auto_checks/checks.h"
#include "core/auto_checks/pairs.h"
#include "core/auto_checks/rules.h"
#include "core/auto_features/profile.h"

#define MOST_LEFT_BY_SLIP 0.35 /* share of the surprise that undoing it may leave */
#define ORDINARY 2.0           /* surprise, which no repair need remove */
#define TRIALS_PER_SUSPECT 3

static const double factors[] = {10, 100, 1e3, 1e4, 1e6, 0.1, 0.01, 1e-3, 1e-6, -1};
#define FACTOR_COUNT ((int) (sizeof factors / sizeof *factors))

/* Returns the position of a new copy of the row. */
static int32_t add_trial(Inquiry *inquiry)
{
    Block *block = &inquiry->block;
    for (int32_t f = 0; f < inquiry->model->feature_count; f++) {
        values_of(block, f)[block->count] = *values_of(block, f);
        logs_of(block, f)[block->count] = *logs_of(block, f);
    }
    return block->count++;
}

static void change(Inquiry *inquiry, int32_t trial, int32_t f, double value)
{
    const Feature *feature = &inquiry->model->features[f];
    value = values_of(&inquiry->block, f)[trial] = held_to(value, HUGE_NUMBER);
    if (!feature->is_category)
        lof_profile_logs(&feature->profile, &value, 1, logs_of(&inquiry->block, f) + trial);
}

/* Adds up the surprises of the row and of each trial, and then forgets the trials. */
static void weigh_trials(Inquiry *inquiry, double burdens[MOST_TRIALS])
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

/* Where any of several would do, as in a broken sum, the one derived from the others is blamed. */
static double prior_of(const Inquiry *inquiry, const Suspect *suspect)
{
    const LofAutoModel *model = inquiry->model;
    if (suspect->check < first_rule_check(model) || suspect->check >= first_pair_check(model))
        return 0;
    const Relation *relation = &rule_of(model, suspect->check)->relation;
    bool is_derived = relation->is_exact;
    for (int32_t t = 0; t < relation->term_count; t++)
        is_derived &= relation->weights[t] > 0;
    return is_derived ? FLAGGED / 2 : 0;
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
                change(inquiry, add_trial(inquiry), f, wish);
        }
        ends[s] = inquiry->block.count;
    }
    double burdens[MOST_TRIALS];
    weigh_trials(inquiry, burdens);
    for (int32_t s = 0, trial = 1; s < inquiry->suspect_count; s++) {
        Suspect *suspect = &inquiry->suspects[s];
        for (; trial < ends[s]; trial++)
            suspect->relief = LOF_MAX(burdens[0] - burdens[trial], suspect->relief);
        double own = inquiry->surprises[suspect->feature];
        suspect->relief += prior_of(inquiry, suspect) + (own > FLAGGED ? 2 : 0.5) * own;
    }
}

static void bring_first(Inquiry *inquiry, int32_t s)
{
    Suspect first = inquiry->suspects[s];
    inquiry->suspects[s] = inquiry->suspects[0];
    inquiry->suspects[0] = first;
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

/* Whether a number is out of its column's range in the way that a factor would put it. */
static bool may_share(const Inquiry *inquiry, int32_t f, double factor)
{
    const Feature *feature = &inquiry->model->features[f];
    double value = value_in(inquiry, f);
    if (!is_quantity(inquiry->model, feature) || feature->profile.low < 0 || !(value > 0))
        return false;
    bool is_odd = inquiry->surprises[f] > FLAGGED / 2;
    if (factor > 1)
        return is_odd && value > feature->profile.high;
    return (is_odd && value < feature->profile.low) || value < feature->profile.knee / 2;
}

static void try_factor(Inquiry *inquiry, double factor, bool is_shared)
{
    int32_t trial = add_trial(inquiry);
    for (int32_t f = 0; f < inquiry->model->feature_count; f++) {
        if (f == inquiry->suspects[0].feature || (is_shared && may_share(inquiry, f, factor)))
            change(inquiry, trial, f, value_in(inquiry, f) / factor);
    }
}

/* Rows with one cause must name one column, so of those that share the factor, the first leads. */
static void list_scaled(Inquiry *inquiry, double factor, LofAutoEvidence *evidence)
{
    for (int32_t s = 1; s < inquiry->suspect_count; s++) {
        int32_t f = inquiry->suspects[s].feature;
        if (f < inquiry->suspects[0].feature && may_share(inquiry, f, factor))
            bring_first(inquiry, s);
    }
    for (int32_t f = 0;
         f < inquiry->model->feature_count && evidence->scaled_count < LOF_AUTO_MOST_RELATED; f++) {
        if (f != inquiry->suspects[0].feature && may_share(inquiry, f, factor))
            evidence->scaled[evidence->scaled_count++] = inquiry->model->features[f].facet;
    }
}

static bool is_filler(const LofAutoModel *model, const Feature *feature, double value)
{
    const double year_1900 = -2208988800.0;
    const double year_9999 = 253370764800.0;
    if (is_moment(model, feature))
        return value == 0 || value == year_1900 || value >= year_9999;
    return lof_profile_is_filler(&feature->profile, value) ||
           (value == 0 && feature->profile.low > 0) || (value == -1 && feature->profile.low >= 0);
}

/* Some factor brings any far number near. A small one must bring it into a narrow range. */
static bool is_convincing(const Profile *profile, const LofAutoEvidence *evidence, double factor)
{
    double repaired = evidence->value.number / factor;
    double ratio = repaired / evidence->usual.number;
    bool is_amount = profile->if_negative > 0.75 * FLAGGED;
    if (factor < 0)
        return profile->low >= 0 && evidence->low > 0 && ratio > 0.1 && ratio < 10;
    if (factor == 10 || factor == 0.1)
        return is_amount && ratio > 0.7 && ratio < 1.4 && evidence->high < 3 * evidence->low;
    bool is_clear = factor > 1 ? evidence->value.number > evidence->high * sqrt(factor) / 2
                               : evidence->value.number < evidence->low * sqrt(factor) * 2;
    bool is_narrow = evidence->low >= 0 && evidence->high < 12 * evidence->usual.number;
    return is_clear && is_narrow && ratio > 0.05 && ratio < 20;
}

static bool is_plain_number(const LofAutoModel *model, int32_t f)
{
    const Feature *feature = &model->features[f];
    return is_quantity(model, feature) && feature->facet.aspect == LOF_AUTO_VALUE &&
           model->info.columns[feature->facet.column].width == 1;
}

void lof_suspects_find_slip(Inquiry *inquiry, LofAutoEvidence *evidence)
{
    const LofAutoModel *model = inquiry->model;
    int32_t f = inquiry->suspects[0].feature;
    double value = value_in(inquiry, f);
    if (is_filler(model, &model->features[f], value)) {
        evidence->slip = LOF_AUTO_FILLER;
        evidence->amount = evidence->value.number;
        return;
    }
    if (is_moment(model, &model->features[f]))
        return;
    for (int i = 0; i < 2 * FACTOR_COUNT; i++)
        try_factor(inquiry, factors[i / 2], i % 2);
    int32_t partners[MOST_TRIALS];
    for (int32_t s = 1; s < inquiry->suspect_count && is_plain_number(model, f); s++) {
        int32_t other = inquiry->suspects[s].feature;
        if (!is_plain_number(model, other) || isnan(value_in(inquiry, other)))
            continue;
        int32_t trial = add_trial(inquiry);
        change(inquiry, trial, f, value_in(inquiry, other));
        change(inquiry, trial, other, value);
        partners[trial] = model->features[other].facet.column;
    }
    int32_t count = inquiry->block.count;
    double burdens[MOST_TRIALS];
    weigh_trials(inquiry, burdens);
    int32_t best = 1;
    for (int32_t trial = 2; trial < count; trial++)
        best = burdens[trial] < burdens[best] ? trial : best;
    if (burdens[best] > MOST_LEFT_BY_SLIP * burdens[0])
        return;
    if (best > 2 * FACTOR_COUNT) {
        evidence->slip = LOF_AUTO_SWAP;
        evidence->amount = partners[best];
        return;
    }
    double factor = factors[(best - 1) / 2];
    bool is_shared = (best - 1) % 2 && fabs(log10(fabs(factor))) > 1.5;
    if (is_shared)
        list_scaled(inquiry, factor, evidence);
    if (evidence->scaled_count > 0 ||
        is_convincing(&model->features[f].profile, evidence, factor)) {
        evidence->slip = LOF_AUTO_FACTOR;
        evidence->amount = factor;
    }
}
