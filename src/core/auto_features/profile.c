#include "core/auto_features/profile.h"

#include "core/auto_features/facets.h"

#define CORROBORATION 1.8
#define NORMAL_QUARTILE 0.6745

VECTORISED void lof_profile_logs(const Profile *profile, const double *values, int32_t count,
                                 double *logs)
{
    double knee = profile->knee;
    if (knee == 0) {
        memmove(logs, values, count * sizeof *logs);
        return;
    }
    double offset = 1 - quick_log(knee);
    double slope = 1 / knee;
    for (int32_t i = 0; i < count; i++) {
        double size = fabs(values[i]);
        double far = quick_log(size) + offset;
        double near = size * slope;
        logs[i] = copysign(size > knee ? far : near, values[i]);
    }
}

double lof_profile_from_log(const Profile *profile, double log)
{
    if (profile->knee == 0)
        return log;
    double far = exp(fabs(log) - 1 + quick_log(profile->knee));
    return fabs(log) <= 1 ? log * profile->knee : copysign(LOF_MIN(far, HUGE_NUMBER), log);
}

static bool is_nines(double value)
{
    static const double nines[] = {999, 9999, 99999, 999999, 9999999, 99999999, 999999999};
    for (size_t i = 0; i < sizeof nines / sizeof *nines; i++) {
        if (floor(fabs(value)) == nines[i])
            return true;
    }
    return value == -99;
}

bool lof_profile_is_filler(const Profile *profile, double value)
{
    return (value < profile->least || value > profile->most) && is_nines(value);
}

static int32_t count_below(const double *sorted, int32_t count, double limit, bool or_equal)
{
    int32_t below = 0;
    for (int32_t i = 0; i < count; i++)
        below += or_equal ? sorted[i] <= limit : sorted[i] < limit;
    return below;
}

/* Fillers at either end are no part of the distribution, unless they are much of it. */
static double *without_fillers(double *sorted, int32_t *count)
{
    if (*count == 0)
        return sorted;
    double last = sorted[*count - 1];
    int32_t low =
        is_nines(sorted[0]) && sorted[0] < 0 ? count_below(sorted, *count, sorted[0], true) : 0;
    int32_t high =
        is_nines(last) && last > 0 ? *count - count_below(sorted, *count, last, false) : 0;
    if (low + high > *count / 3)
        return sorted;
    *count -= low + high;
    return sorted + low;
}

/* Nearly the least step between values, so that a few with extra digits do not set it. */
static void measure_steps(Profile *profile, const double *sorted, int32_t count, double *steps)
{
    int32_t found = 0;
    for (int32_t i = 1; i < count; i++) {
        steps[found] = sorted[i] - sorted[i - 1];
        found += steps[found] > 0;
    }
    profile->resolution = found >= 4 ? lof_auto_quantile(steps, found, 0.1) : 0;
    profile->has_few_levels = found < 4 || (found < 16 && lof_auto_quantile(steps, found, 0.5) <
                                                              1.01 * profile->resolution);
}

/* It allows for numbers that were kept as floats. */
LOF_INLINE bool is_off_grid(double value, double grid)
{
    double steps = value * grid;
    return fabs(steps - nearbyint(steps)) > 2e-7 * fabs(steps) + 1e-6;
}

VECTORISED static double grid_of(const double *values, int32_t count)
{
    for (int32_t grid = 1; grid <= 100000 && count >= 50; grid *= 10) {
        int32_t off = 0;
        for (int32_t i = 0; i < count; i++)
            off += is_off_grid(values[i], grid);
        if (off <= count / 100 + 1)
            return grid;
    }
    return 0;
}

VECTORISED void lof_profile_corroborate(const Profile *profile, const double *values, int32_t count,
                                        double *surprises)
{
    double grid = profile->grid;
    double weight = CORROBORATION;
    for (int32_t i = 0; i < count; i++)
        surprises[i] *= is_off_grid(values[i], grid) ? weight : 1;
    for (int32_t i = 0; i < count; i++) {
        if (surprises[i] > FLAGGED / 2 && lof_profile_is_filler(profile, values[i]))
            surprises[i] *= weight;
    }
}

/* From the narrowest quantile that a pile of equal values does not fill. */
static double spread_of(const double *sorted, int32_t count, double median, double *sizes)
{
    for (int32_t i = 0; i < count; i++)
        sizes[i] = fabs(sorted[i] - median);
    double spread = lof_auto_quantile(sizes, count, 0.5) / NORMAL_QUARTILE;
    if (spread > 0)
        return LOF_MAX(spread, TINY_NUMBER);
    double largest = lof_largest_magnitude(sizes, count);
    double mean_square = 0;
    for (int32_t i = 0; i < count && largest > 0; i++)
        mean_square += (sizes[i] / largest) * (sizes[i] / largest) / count;
    return largest > 0
               ? LOF_MAX(largest * sqrt(mean_square), 5 * IMMATERIAL * fabs(median) + TINY_NUMBER)
               : 0;
}

/* The knee is far below the small values, unless zero is itself an ordinary value. */
static void choose_scale(Profile *profile, const double *sorted, int32_t count)
{
    int32_t negative = count_below(sorted, count, 0, false);
    int32_t not_positive = count_below(sorted, count, 0, true);
    const double *positive = sorted + not_positive;
    int32_t positives = count - not_positive;
    if (positives < 3)
        return;
    double low = sorted_quantile(positive, positives, 0.1);
    double middle = sorted_quantile(positive, positives, 0.5);
    double high = sorted_quantile(positive, positives, 0.9);
    bool is_skewed = high - middle > 1.5 * (middle - low) && high > 1.5 * middle;
    if (negative > count / 20) {
        profile->is_skewed = high > 4 * middle && negative < count / 3;
        profile->knee = profile->is_skewed ? LOF_MAX(low, TINY_NUMBER) : 0;
        return;
    }
    double small = sorted_quantile(positive, positives, 0.01);
    profile->knee = LOF_MAX(not_positive > count / 300 ? small : small / 20, TINY_NUMBER);
    profile->is_skewed = is_skewed;
}

/*
 * Counts the sorted logarithms at the top that crowd again, far beyond where the rest thin out.
 * They are in another unit, and would pass for a long tail.
 */
static int32_t count_second_crowd(const double *logs, int32_t count)
{
    const double step = 0.5;
    const int least_steps = 7; /* a factor of about 30 */
    int32_t not_positive = count_below(logs, count, 0, true);
    double middle = sorted_quantile(logs + not_positive, count - not_positive, 0.5);
    int32_t fewest = count;
    int32_t beyond_fewest = 0;
    for (int32_t steps = 1, at = count_below(logs, count, middle, true); at < count && steps < 32;
         steps++) {
        int32_t here = 0;
        for (; at < count && logs[at] <= middle + steps * step; at++)
            here++;
        if (steps >= least_steps && here > 3 * fewest + 8 &&
            beyond_fewest < (count - not_positive) / 5)
            return beyond_fewest;
        beyond_fewest = here < fewest ? count - at + here / 2 : beyond_fewest;
        fewest = LOF_MIN(here, fewest);
    }
    return 0;
}

/*
 * The share of values on each side that may be wrong. A reference is taken to be nearly sound, and
 * so is a sizeable cluster, unless it is all one value or of quite another magnitude.
 */
static double share_to_doubt(const Profile *profile, const double *sorted, int32_t count,
                             int32_t own)
{
    const double magnitude = 25;
    if (count == 0 || profile->knee == 0)
        return own ? 0.1 : 0.001;
    int32_t low = count_below(sorted, count, LOF_MAX(profile->median / magnitude, sorted[0]), true);
    int32_t high =
        count -
        count_below(sorted, count, LOF_MIN(profile->median * magnitude, sorted[count - 1]), false);
    if (!own)
        return LOF_CLAMP((count - count_below(sorted, count, profile->high * magnitude, true)) /
                             (double) count,
                         0.001, 0.02);
    return LOF_MIN(0.025 + (double) LOF_MAX(low, high) / count, 0.1);
}

static void fit_tail(Profile *profile, double *sorted, int32_t count, int32_t own)
{
    double doubted = share_to_doubt(profile, sorted, count, own);
    double least_scale = 0;
    if (2 * profile->at_median >= count) {
        double ends[2] = {profile->median, profile->median * (1 + IMMATERIAL)};
        if (profile->is_skewed)
            lof_profile_logs(profile, ends, 2, ends);
        least_scale = fabs(ends[1] - ends[0]);
    }
    int32_t skipped = profile->mirrors_negatives ? count_below(sorted, count, 0, false) : 0;
    if (profile->is_skewed) {
        lof_profile_logs(profile, sorted, count, sorted);
        count -= own ? count_second_crowd(sorted, count) : 0;
    }
    profile->tail = lof_tail_fit(sorted + skipped, count - skipped, doubted, least_scale);
}

static void summarise(Profile *profile, const double *sorted, int32_t count, int32_t own,
                      double *spare)
{
    int32_t outside = LOF_MAX(count / 20, count > 2 ? own : 0);
    profile->median = sorted_quantile(sorted, count, 0.5);
    profile->least = sorted_quantile(sorted, count, 0);
    profile->most = sorted_quantile(sorted, count, 1);
    profile->low = count > 0 ? sorted[outside] : 0;
    profile->high = count > 0 ? sorted[count - 1 - outside] : 0;
    profile->at_median = count_below(sorted, count, profile->median, true) -
                         count_below(sorted, count, profile->median, false);
    profile->spread = spread_of(sorted, count, profile->median, spare);
    measure_steps(profile, sorted, count, spare);
}

/* Zeros and negatives are far from other amounts only on the logarithmic scale. */
static void judge_signs(Feature *feature, const double *sorted, int32_t count, int32_t own)
{
    Profile *profile = &feature->profile;
    int32_t negatives = count_below(sorted, count, 0, false);
    int32_t zeros = count_below(sorted, count, 0, true) - negatives;
    profile->if_negative = rarity(negatives - own, count - own);
    if (feature->facet.aspect == LOF_AUTO_SPAN && count >= 20 && negatives <= count / 20)
        profile->if_negative = 4 * FLAGGED;
    if (!profile->is_skewed)
        return;
    if (zeros > 2 && profile->median < 8 * profile->spread)
        profile->most_if_zero = rarity(zeros - own, count - own);
    bool is_one_filler = negatives > 2 && sorted[0] == sorted[negatives - 1] && own;
    profile->mirrors_negatives = negatives > 0 && negatives < count / 2 && !is_one_filler;
}

/* Where nothing varies, there is no measure of how far is far: only of how rare. */
static double most_surprise_of(const LofAutoModel *model, const Feature *feature)
{
    const Profile *profile = &feature->profile;
    int32_t others = profile->count - profile->at_median;
    if (profile->tail.below.at_anchor > 0 || profile->tail.above.at_anchor > 0)
        return HUGE_NUMBER;
    if (own_count(model))
        return rarity(others - 1, (profile->count - 1.0) / LOF_MAX(model->feature_count / 10.0, 1));
    return rarity(others, profile->count) + (others == 0 && profile->count >= 5 ? FLAGGED / 2 : 0);
}

void lof_profile_fit(const LofAutoModel *model, Feature *feature, const double *values,
                     int32_t count, double *scratch)
{
    Profile *profile = &feature->profile;
    int32_t own = own_count(model);
    int32_t kept = profile->count = lof_auto_copy_present(scratch, values, count);
    lof_auto_sort(scratch, kept);
    double *sorted = without_fillers(scratch, &kept);
    summarise(profile, sorted, kept, own, scratch + count);
    profile->most_if_zero = HUGE_NUMBER;
    if (is_quantity(model, feature)) {
        choose_scale(profile, sorted, kept);
        profile->grid = grid_of(sorted, kept);
        judge_signs(feature, sorted, kept, own);
    }
    fit_tail(profile, sorted, kept, own);
    profile->most_surprise = kept < profile->count ? HUGE_NUMBER : most_surprise_of(model, feature);

    /* New rows are expected to be later. */
    if (is_moment(model, feature) && !own)
        profile->tail.above.scale = LOF_MAX(profile->tail.above.scale, YEAR / 2);
}

VECTORISED void lof_profile_judge(const Feature *feature, const double *values, const double *logs,
                                  int32_t count, double *surprises)
{
    const Profile *profile = &feature->profile;
    const double *scaled = profile->is_skewed ? logs : values;
    if (profile->mirrors_negatives) {
        for (int32_t i = 0; i < count; i++)
            surprises[i] = values[i] < 0 && !lof_profile_is_filler(profile, values[i])
                               ? LOF_MAX(-logs[i], profile->tail.centre)
                               : logs[i];
        scaled = surprises;
    }
    lof_tail_judge(&profile->tail, scaled, count, surprises);

    double most = profile->most_surprise;
    double if_zero = LOF_MIN(profile->most_if_zero, most);
    double if_negative = profile->if_negative;
    double clearly_negative = feature->facet.aspect == LOF_AUTO_SPAN ? 0 : -fabs(profile->low);
    for (int32_t i = 0; i < count; i++) {
        double least = values[i] < clearly_negative ? if_negative : 0;
        double surprise = LOF_MIN(surprises[i], values[i] == 0 ? if_zero : most);
        surprises[i] = LOF_MAX(surprise, least);
    }
}
