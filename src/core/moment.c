#include "moment.h"

#include <string.h>

#include "copies.h"
#include "methods.h"
#include "noise.h"
#include "parallel.h"

static double *k_distances_of(const LofMoment *moment, int32_t place)
{
    return moment->k_distances + (size_t) place * lof_levels(&moment->tracker->options);
}

static bool measure(LofMoment *moment, int32_t place, LofList *entries)
{
    return lof_measure_list(moment->env, &moment->space.geometry, &moment->points, place, entries);
}

/* The places on a tracked list that are not beyond `bound`, nearest first; none on failure. */
static LofList recall(LofMoment *moment, int32_t place, double bound, LofList entries)
{
    LofList listed = lof_nearest_list(&moment->tracker->nearest, place);
    if (moment->drift.is_none && moment->place_count == moment->tracker->id_count)
        return listed;
    int32_t count = 0;
    for (int32_t i = 0; i < listed.count; i++) {
        entries.ids[count] = listed.ids[i];
        entries.distances[count] = listed.distances[i];
        count += moment->weights[listed.ids[i]] > 0;
    }
    entries.count = count;
    if (moment->drift.is_none)
        return entries;
    if (!measure(moment, place, &entries))
        return (LofList){0};
    lof_list_keep_within(&entries, bound);
    return lof_list_sort(moment->env, &entries) ? entries : (LofList){0};
}

static void settle_entries(LofMoment *moment, int32_t place, const LofList *entries,
                           LofHoodRoom *room)
{
    LofHood *hood = &room->hood;
    double *k_distances = k_distances_of(moment, place);
    LofExtent extent =
        lof_hood_settle(&moment->source, &moment->tracker->options, place, entries, k_distances);
    hood->query = place;
    hood->copies = extent.copies;
    hood->count = extent.count;
    hood->ids = entries->ids;
    hood->distances = entries->distances;
    hood->levels = lof_levels(&moment->tracker->options);
    hood->k_distances = k_distances;
}

/* Whether the tracked list gives the k-distances and, if they are wanted, all that ties too. */
static bool settle_from_list(LofMoment *moment, int32_t place, bool with_ties, LofHoodRoom *room)
{
    const LofOptions *options = &moment->tracker->options;
    double horizon = moment->tracker->nearest.horizons[place];
    bool is_complete = isinf(horizon);
    double bound = is_complete ? INFINITY : lof_drift_floor(&moment->drift, horizon);
    LofList entries = recall(moment, place, bound, room->entries);
    if (!lof_ok(moment->env) || (!is_complete && entries.count < options->k_max))
        return false;
    settle_entries(moment, place, &entries, room);
    return is_complete || !with_ties ||
           lof_largest_magnitude(room->hood.k_distances, lof_levels(options)) * LOF_TIE < bound;
}

static bool settle_by_search(LofMoment *moment, int32_t place, LofHoodRoom *room)
{
    LofEnv *env = moment->env;
    LofList *entries = &room->entries;
    moment->misses += !moment->drift.is_none;
    if (!lof_checkpoint(env) || !lof_list_reserve(env, entries, moment->place_count))
        return false;
    lof_list_all_but(entries, moment->places, moment->place_count, place);
    if (!measure(moment, place, entries) ||
        !lof_list_keep_nearest(env, entries, moment->tracker->options.k_max) ||
        !lof_list_sort(env, entries))
        return false;
    settle_entries(moment, place, entries, room);
    return true;
}

static bool settle_in_room(LofMoment *moment, int32_t place, bool with_ties, LofHoodRoom *room)
{
    LofEnv *env = moment->env;
    LofTracker *tracker = moment->tracker;
    int32_t capacity = tracker->nearest.capacity;
    if (!lof_pace(env, &moment->spent, (int64_t) capacity * (8 + moment->points.width)) ||
        !lof_list_reserve(env, &room->entries, capacity))
        return false;
    bool found = settle_from_list(moment, place, with_ties, room);
    if (!found && tracker->nearest.counts[place] < capacity)
        found = lof_checkpoint(env) && lof_tracker_refill(env, tracker, place) &&
                settle_from_list(moment, place, with_ties, room);
    if (!found && !settle_by_search(moment, place, room))
        return false;
    moment->is_settled[place] = true;
    moment->unit = LOF_MIN(lof_model_unit(room->hood.k_distances[0]), moment->unit);
    return true;
}

bool lof_moment_settle(LofMoment *moment, int32_t place)
{
    return moment->is_settled[place] || settle_in_room(moment, place, false, &moment->spare);
}

const LofHood *lof_moment_hood(LofMoment *moment, int32_t place, LofHoodRoom *room)
{
    const LofOptions *options = &moment->tracker->options;
    if (!room->hood.ends && !lof_hood_make_room(moment->env, options, &room->hood))
        return NULL;
    if (!settle_in_room(moment, place, true, room))
        return NULL;
    lof_hood_describe(&moment->source, options, &room->hood);
    return &room->hood;
}

/* Moves a place's rows to another, or with -1 leaves them out. */
static void merge(LofMoment *moment, int32_t place, int32_t leader)
{
    if (place == leader)
        return;
    if (leader >= 0)
        moment->weights[leader] += moment->weights[place];
    moment->weights[place] = 0;
    moment->newest = moment->newest == place ? leader : moment->newest;
}

static void list_places(LofMoment *moment)
{
    const LofTracker *tracker = moment->tracker;
    int32_t count = 0;
    int32_t largest_pile = 0;
    for (int32_t i = 0; i < tracker->id_count; i++) {
        moment->places[count] = tracker->ids[i];
        count += moment->weights[tracker->ids[i]] > 0;
        largest_pile = LOF_MAX(moment->weights[tracker->ids[i]], largest_pile);
    }
    moment->place_count = moment->source.point_count = count;
    moment->source.largest_pile = largest_pile;
    bool has_copies = count < tracker->id_count || count < tracker->usable_rows;
    moment->source.weights = has_copies ? moment->weights : NULL;
    moment->source.pile_dimensions = lof_pile_dimensions(moment->space.varying, count);
    memset(moment->is_settled, false, moment->points.count);
    moment->unit = 1;
}

/* Filling, or a metric's own coordinates, can bring different rows to one place. */
static bool merge_equal_points(LofMoment *moment)
{
    const LofTracker *tracker = moment->tracker;
    int32_t *firsts = lof_first_copies(moment->env, &moment->embedded);
    for (int32_t i = 0; firsts && i < tracker->id_count; i++) {
        int32_t first = firsts[tracker->latest_row[tracker->ids[i]]];
        merge(moment, tracker->ids[i], first < 0 ? -1 : tracker->point_of_row[first]);
    }
    return firsts != NULL;
}

/* Clean data has no place that is near enough to another to be its copy, and needs no search. */
static bool noise_matters(LofMoment *moment)
{
    const LofNearest *nearest = &moment->tracker->nearest;
    bool always = lof_noise_always_matters(&moment->tracker->options, moment->source.largest_pile);
    for (int32_t i = 0; i < moment->place_count; i++) {
        int32_t place = moment->places[i];
        LofList listed = lof_nearest_list(nearest, place);
        double gap = listed.count > 0 ? listed.distances[0] : nearest->horizons[place];
        double reach = lof_noise_reach(&moment->space.geometry, lof_point(&moment->points, place));
        if (lof_drift_floor(&moment->drift, lof_saturate(gap)) > reach)
            continue;
        if (always || !lof_moment_settle(moment, place) || *k_distances_of(moment, place) <= reach)
            return true;
    }
    return false;
}

static bool merge_noise(LofMoment *moment)
{
    const int32_t *leaders = lof_noise_leaders(
        moment->env, &moment->space.geometry, &moment->points, moment->places, moment->place_count);
    for (int32_t i = 0; leaders && i < moment->place_count; i++)
        merge(moment, moment->places[i], leaders[i]);
    if (leaders)
        list_places(moment);
    return lof_ok(moment->env);
}

bool lof_moment_begin(LofEnv *env, LofMoment *moment, LofTracker *tracker, const LofRows *window,
                      uint8_t *status)
{
    int32_t ids = tracker->points.count;
    size_t levels = lof_levels(&tracker->options);
    *moment = (LofMoment){.env = env,
                          .tracker = tracker,
                          .places = LOF_NEW(env, int32_t, ids),
                          .weights = LOF_NEW(env, int32_t, ids),
                          .newest = tracker->point_of_row[window->count - 1],
                          .k_distances = LOF_NEW(env, double, (ids * levels) + LOF_PADDING),
                          .is_settled = LOF_NEW(env, bool, ids)};
    const double *values =
        lof_space_fit(env, &moment->space, window, status, &tracker->options, NULL);
    if (!values)
        return false;
    int32_t width = moment->space.geometry.width;
    moment->embedded = (LofColumns){{values, window->count, width}, status};
    moment->points = (LofPoints){values, tracker->latest_row, ids, width};
    moment->source = (LofSource){.queries_are_points = true};
    memcpy(moment->weights, tracker->weights, ids * sizeof *moment->weights);

    bool is_copy = values != window->values;
    moment->drift =
        lof_drift_between(env, (LofLayout){&tracker->space, &tracker->points, tracker->weights},
                          (LofLayout){&moment->space, &moment->points, tracker->weights},
                          tracker->ids, tracker->id_count, is_copy);
    if (is_copy && !merge_equal_points(moment))
        return false;
    list_places(moment);
    return noise_matters(moment) ? merge_noise(moment) : lof_ok(env);
}
