#include "core/auto/slips.h"

#include "core/auto_features/profile.h"

#define MOST_LEFT_BY_SLIP 0.35 /* share of the surprise that undoing it may leave */

static const double factors[] = {10, 100, 1e3, 1e4, 1e6, 0.1, 0.01, 1e-3, 1e-6, -1};
#define FACTOR_COUNT ((int) (sizeof factors / sizeof *factors))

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
    int32_t trial = lof_trial_add(inquiry);
    for (int32_t f = 0; f < inquiry->model->feature_count; f++) {
        if (f == inquiry->suspects[0].feature || (is_shared && may_share(inquiry, f, factor)))
            lof_trial_change(inquiry, trial, f, value_in(inquiry, f) / factor);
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

void lof_slip_find(Inquiry *inquiry, LofAutoEvidence *evidence)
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
        int32_t trial = lof_trial_add(inquiry);
        lof_trial_change(inquiry, trial, f, value_in(inquiry, other));
        lof_trial_change(inquiry, trial, other, value);
        partners[trial] = model->features[other].facet.column;
    }
    int32_t count = inquiry->block.count;
    double burdens[MOST_TRIALS];
    lof_trials_weigh(inquiry, burdens);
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
