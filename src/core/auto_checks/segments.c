#include "core/auto_checks/segments.h"

#include "core/auto_features/profile.h"
#include "core/base/parallel.h"

#define CLUMP 64 /* one row in this many is too common to be wrong */
#define RESTING_SHARE 0.8
#define RESTING_WEIGHT 3.5
#define DOUBTED_DEVIATIONS 0.03 /* share on each side */
#define LEAST_TAIL_SCALE 0.25   /* about that of a normal distribution */
#define TAIL_ROWS 16384
#define PRIOR_ROWS 4.0

/* The reach covers the usual range, and half of the way to any sizeable clump beyond it. */
static Segment summarise(const double *sorted, int32_t count, int32_t own)
{
    int32_t skipped = count > 2 ? own : 0;
    int32_t outside = LOF_MAX(count / 20, skipped);
    int32_t far_outside = LOF_MIN(count / CLUMP + (count >= 20 ? 1 + own : skipped), outside);
    Segment segment = {count, .centre = sorted_quantile(sorted, count, 0.5), .low = sorted[outside],
                       .high = sorted[count - 1 - outside]};
    segment.reach[0] =
        LOF_MAX(segment.centre - segment.low, (segment.centre - sorted[far_outside]) / 2);
    segment.reach[1] = LOF_MAX(segment.high - segment.centre,
                               (sorted[count - 1 - far_outside] - segment.centre) / 2);
    for (int32_t i = 0; i < count; i++)
        segment.at_centre += sorted[i] == segment.centre;
    return segment;
}

static bool summarise_all(LofEnv *env, int32_t own, const double *residuals,
                          const int32_t *segments, int32_t count, Rule *rule)
{
    int32_t *ends = LOF_NEW_ZEROED(env, int32_t, rule->segment_count + 1);
    double *grouped = LOF_NEW(env, double, count);
    if (!lof_ok(env))
        return false;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 3); i++)
        ends[segments[i] + 1] += !isnan(residuals[i]);
    for (int32_t s = 0; s < rule->segment_count; s++)
        ends[s + 1] += ends[s];
    for (int32_t i = 0; i < count && lof_ok(env) && lof_pace(env, &spent, 5); i++) {
        if (!isnan(residuals[i]))
            grouped[ends[segments[i]]++] = residuals[i];
    }
    for (int32_t s = 0, begin = 0; s < rule->segment_count && lof_ok(env); begin = ends[s++]) {
        int32_t size = ends[s] - begin;
        if (size > 0 && lof_pace(env, &spent, 20 * (int64_t) size)) {
            lof_auto_sort(grouped + begin, size);
            rule->segments[s] = summarise(grouped + begin, size, own);
        }
    }
    lof_free(env, grouped);
    lof_free(env, ends);
    return lof_ok(env);
}

/* The mean reach, in which a large segment counts little more than a middling one. */
static double typical_reach(const Rule *rule)
{
    double mean = 0;
    double total = 0;
    for (int32_t s = 0; s < rule->segment_count; s++) {
        const Segment *segment = &rule->segments[s];
        double weight = LOF_CLAMP(segment->count - 3, 0, 30);
        total += weight;
        if (weight > 0)
            mean += ((segment->reach[0] + segment->reach[1]) / 2 - mean) * (weight / total);
    }
    return total > 0 ? mean : HUGE_NUMBER;
}

/* The least change that matters, where a segment's value is fixed. */
static double least_reach(const Profile *profile, const Rule *rule, const Segment *segment)
{
    bool is_logged = takes_log(profile, rule->relation.is_logarithmic);
    if (rule->relation.term_count > 0)
        return is_logged ? IMMATERIAL : IMMATERIAL * profile->spread;
    double value = is_logged ? lof_profile_from_log(profile, segment->centre) : segment->centre;
    double change = 0.5 * LOF_MIN(profile->resolution, profile->spread);
    if (2 * segment->at_centre >= segment->count)
        change += 4 * IMMATERIAL * fabs(value);
    return scaled_step(profile, rule->relation.is_logarithmic, value, change);
}

/* A few rows say little about their spread, or their centre, so they borrow from all segments. */
static void temper_reaches(const Profile *profile, Rule *rule)
{
    double typical = typical_reach(rule);
    for (int32_t s = 0; s < rule->segment_count; s++) {
        Segment *segment = &rule->segments[s];
        double borrowed = PRIOR_ROWS / (PRIOR_ROWS + LOF_MAX(segment->count - 1, 0));
        double doubt = sqrt(1 + 2.0 / LOF_MAX(segment->count, 1));
        double least = LOF_MAX(least_reach(profile, rule, segment), TINY_NUMBER);
        for (int side = 0; side < 2; side++) {
            double reach =
                hypot(sqrt(1 - borrowed) * segment->reach[side], sqrt(borrowed) * typical);
            segment->reach[side] = LOF_CLAMP(reach * doubt, least, HUGE_NUMBER);
        }
    }
}

/* Whether nearly all of a segment is zero, the column's usual value, or one of its few. */
static bool is_resting(const Profile *profile, const Rule *rule, const Segment *segment)
{
    bool is_common =
        segment->centre == profile->tail.centre && profile->at_median > profile->count / 2;
    return rule->relation.term_count == 0 &&
           (segment->centre == 0 || is_common || profile->has_few_levels) &&
           segment->at_centre > RESTING_SHARE * segment->count;
}

/*
 * There, another number's size is for its column to judge. What counts is how much rarer any other
 * is than in the table as a whole.
 */
static void cap_surprises(const Profile *profile, Rule *rule, int32_t own)
{
    double rows = 1;
    double at_median = 0;
    for (const Segment *s = rule->segments; s < rule->segments + rule->segment_count; s++) {
        rows += s->count;
        at_median += s->centre == profile->tail.centre ? s->at_centre : 0;
    }
    for (Segment *s = rule->segments; s < rule->segments + rule->segment_count; s++) {
        double overall = 1 - (s->centre == profile->tail.centre ? at_median : s->at_centre) / rows;
        double here = (LOF_MAX(s->count - s->at_centre - own, 0) + 2.0) / (s->count + 1);
        double cap = RESTING_WEIGHT * quick_log(LOF_MAX(overall / here, 1));
        s->most_surprise = is_resting(profile, rule, s) ? cap : HUGE_NUMBER;
    }
}

/* Fits the segments that vary, and are large enough for a row to have little say in its own. */
static bool fit_tail(LofEnv *env, const double *residuals, const int32_t *segments, int32_t count,
                     Rule *rule)
{
    double *deviations = LOF_NEW(env, double, LOF_MIN(count, TAIL_ROWS));
    if (!deviations)
        return false;
    int32_t found = 0;
    for (int32_t i = 0; i < LOF_MIN(count, TAIL_ROWS); i++) {
        const Segment *segment = &rule->segments[segments[i]];
        if (!isnan(residuals[i]) && segment->count >= 5 &&
            segment->at_centre < 0.9 * segment->count)
            deviations[found++] = held_to(deviation_in(segment, residuals[i], 0), HUGE_NUMBER);
    }
    lof_auto_sort(deviations, found);
    rule->tail = lof_tail_fit(deviations, found, DOUBTED_DEVIATIONS, LEAST_TAIL_SCALE);
    lof_free(env, deviations);
    return true;
}

bool lof_segments_fit(LofEnv *env, const LofAutoModel *model, const double *residuals,
                      const int32_t *segments, int32_t count, Rule *rule)
{
    rule->segments = LOF_NEW_ZEROED(env, Segment, rule->segment_count);
    if (!summarise_all(env, own_count(model), residuals, segments, count, rule))
        return false;
    const Profile *profile = &model->features[rule->target].profile;
    double ends[2] = {
        LOF_MIN(profile->low, profile->median - profile->spread * (profile->low == profile->high)),
        profile->high};
    if (rule->relation.is_logarithmic)
        lof_profile_logs(profile, ends, 2, ends);
    rule->width = LOF_MAX((ends[1] - ends[0]) / 3.3, TINY_NUMBER);
    temper_reaches(profile, rule);
    cap_surprises(profile, rule, own_count(model));
    return fit_tail(env, residuals, segments, count, rule);
}
