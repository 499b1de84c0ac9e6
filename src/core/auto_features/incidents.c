#include "core/auto_features/incidents.h"

#include <stdlib.h>

#include "core/auto_features/classes.h"
#include "core/auto_features/profile.h"
#include "core/base/parallel.h"

#define MOST_TIMELINES 3
#define SHORT_SHARE 0.1 /* of the rows: the most that a stretch holds, and the outer values */
#define INNER_COST 0.4  /* of any other row in a stretch, where an outer value gains 1 */
#define LEAST_CROWD 12
#define STRAY_NULLS 0.05 /* share at each end that may lie outside their stretch */
#define CLEAR_GAPS 10    /* mean gaps between NULLs, to show that they began, and ended */

typedef struct Moment {
    double time;
    int32_t row;
} Moment;

/* Positions in a timeline. */
typedef struct Stretch {
    int32_t begin;
    int32_t end;
} Stretch;

typedef struct Search {
    LofAutoModel *model;
    const Block *sample;
    Moment *timeline; /* the rows that have a time, earliest first */
    int32_t count;
    double *values;  /* of one feature, along the timeline */
    double *work;    /* room for three numbers for each row */
    bool *is_caught; /* in an incident, for each row of the sample */
} Search;

/* The values beyond a limit, above it if the sign is 1 and below it if it is -1. */
typedef struct Outer {
    double sign;
    double limit;
} Outer;

static int earliest_first(const void *left, const void *right)
{
    const Moment *a = left;
    const Moment *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->row - b->row;
}

static void order_by(Search *search, const double *times)
{
    search->count = 0;
    for (int32_t row = 0; row < search->sample->count; row++) {
        if (!isnan(times[row]))
            search->timeline[search->count++] = (Moment){times[row], row};
    }
    qsort(search->timeline, search->count, sizeof(Moment), earliest_first);
}

/* Rows of one time, such as a date, are in no order, so a stretch takes all of them or none. */
static Stretch with_ties(const Search *search, Stretch stretch)
{
    const Moment *timeline = search->timeline;
    while (stretch.begin > 0 && timeline[stretch.begin - 1].time == timeline[stretch.begin].time)
        stretch.begin--;
    while (stretch.end < search->count &&
           timeline[stretch.end].time == timeline[stretch.end - 1].time)
        stretch.end++;
    return stretch;
}

static bool is_short(const Search *search, Stretch stretch)
{
    int32_t length = stretch.end - stretch.begin;
    return length >= LEAST_CROWD && length <= SHORT_SHARE * search->count;
}

static bool is_within(Stretch stretch, int32_t position)
{
    return position >= stretch.begin && position < stretch.end;
}

static bool is_outer(Outer outer, double value)
{
    return outer.sign * (value - outer.limit) > 0;
}

/* The stretch that gains most, by Kadane's algorithm. Empty if chance could account for it. */
static Stretch densest_stretch(const Search *search, Outer outer)
{
    Stretch best = {0};
    double most = 0.5 * LEAST_CROWD;
    double gain = 0;
    for (int32_t i = 0, begin = 0; i < search->count; i++) {
        begin = gain > 0 ? begin : i;
        gain = LOF_MAX(gain, 0) + (is_outer(outer, search->values[i]) ? 1 : -INNER_COST);
        if (gain > most) {
            most = gain;
            best = (Stretch){begin, i + 1};
        }
    }
    return best.end > 0 ? with_ties(search, best) : best;
}

/* Each value's surprise, by what is usual outside a stretch. */
static const double *judge_by_rest(const Search *search, Feature feature, Stretch stretch)
{
    int32_t count = search->count;
    double *rest = search->work;
    double *spare = search->work + count;
    int32_t later = count - stretch.end;
    memcpy(rest, search->values, stretch.begin * sizeof *rest);
    memcpy(rest + stretch.begin, search->values + stretch.end, later * sizeof *rest);
    lof_profile_fit(search->model, &feature, rest, stretch.begin + later, spare);
    lof_profile_logs(&feature.profile, search->values, count, spare);
    lof_profile_judge(&feature, search->values, spare, count, search->work);
    return search->work;
}

/* The peak of a season or a trend is not far from the rest, and one that recurs is not alone. */
static void catch_crowd(const Search *search, const Feature *feature, Outer outer)
{
    Stretch stretch = densest_stretch(search, outer);
    if (!is_short(search, stretch))
        return;
    const double *surprises = judge_by_rest(search, *feature, stretch);
    int32_t crowd = 0;
    int32_t far[2] = {0}; /* elsewhere, and in the stretch */
    for (int32_t i = 0; i < search->count; i++) {
        if (is_outer(outer, search->values[i])) {
            crowd += is_within(stretch, i);
            far[is_within(stretch, i)] += surprises[i] > FLAGGED;
        }
    }
    if (2 * far[1] <= crowd || 2 * far[0] >= far[1])
        return;
    for (int32_t i = stretch.begin; i < stretch.end; i++)
        search->is_caught[search->timeline[i].row] |= is_outer(outer, search->values[i]);
}

static void catch_crowds(const Search *search, const Feature *feature)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        int32_t present = lof_auto_copy_present(search->work, search->values, search->count);
        double limit = lof_auto_quantile(search->work, present, 0.5 + sign * (0.5 - SHORT_SHARE));
        catch_crowd(search, feature, (Outer){sign, limit});
    }
}

/* NULLs at the start are of a column that came later, and those at the end are yet to be filled. */
static bool has_null_incident(const Search *search, const Feature *feature)
{
    double *positions = search->work;
    int32_t nulls = 0;
    for (int32_t i = 0; i < search->count; i++) {
        double value = search->values[i];
        if (feature->is_category ? value == feature->classes.count + NULL_CLASS : isnan(value))
            positions[nulls++] = i;
    }
    if (nulls < LEAST_CROWD)
        return false;
    Stretch stretch = with_ties(
        search, (Stretch){(int32_t) sorted_quantile(positions, nulls, STRAY_NULLS),
                          (int32_t) sorted_quantile(positions, nulls, 1 - STRAY_NULLS) + 1});
    double length = stretch.end - stretch.begin;
    double margin = length * (STRAY_NULLS + (double) CLEAR_GAPS / nulls);
    return is_short(search, stretch) && stretch.begin > margin &&
           search->count - stretch.end > margin;
}

static void search_feature(const Search *search, int32_t f)
{
    Feature *feature = &search->model->features[f];
    bool is_amount = is_quantity(search->model, feature);
    bool has_nulls = feature->nulls >= LEAST_CROWD && feature->facet.aspect == LOF_AUTO_VALUE &&
                     !is_group(feature);
    if (!is_amount && !has_nulls)
        return;
    const double *values = values_of(search->sample, f);
    for (int32_t i = 0; i < search->count; i++)
        search->values[i] = values[search->timeline[i].row];
    if (is_amount)
        catch_crowds(search, feature);
    if (has_nulls && has_null_incident(search, feature))
        lof_set_null_pattern(search->model, feature, NULLS_IN_INCIDENT);
}

/* Keeps the order of the others. If most rows are caught, none is the exception. */
static void move_caught(const Search *search, int32_t *list)
{
    int32_t count = search->sample->count;
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++)
        kept += !search->is_caught[i];
    if (2 * kept < count)
        return;
    search->model->sampled = kept;
    for (int32_t i = 0, front = 0; i < count; i++) {
        if (search->is_caught[i])
            continue;
        int32_t row = list[i];
        list[i] = list[front];
        list[front++] = row;
    }
}

bool lof_incidents_set_aside(LofEnv *env, LofAutoModel *model, const Block *sample, int32_t *list)
{
    int32_t times[MOST_TIMELINES];
    int32_t time_count = 0;
    for (int32_t f = 0; f < model->feature_count && time_count < MOST_TIMELINES; f++) {
        if (is_moment(model, &model->features[f]))
            times[time_count++] = f;
    }
    size_t count = sample->count;
    if (time_count == 0 || SHORT_SHARE * sample->count < LEAST_CROWD)
        return true;
    Search search = {model,
                     sample,
                     LOF_NEW(env, Moment, count),
                     .values = LOF_NEW(env, double, count),
                     .work = LOF_NEW(env, double, 3 * count),
                     .is_caught = LOF_NEW_ZEROED(env, bool, count)};
    if (!lof_ok(env))
        return false;
    int64_t spent = 0;
    for (int32_t t = 0; t < time_count; t++) {
        order_by(&search, values_of(sample, times[t]));
        for (int32_t f = 0; f < model->feature_count; f++) {
            if (!lof_pace(env, &spent, 30 * (int64_t) count))
                return false;
            search_feature(&search, f);
        }
    }
    move_caught(&search, list);
    lof_free(env, search.timeline);
    lof_free(env, search.values);
    lof_free(env, search.work);
    lof_free(env, search.is_caught);
    return true;
}
