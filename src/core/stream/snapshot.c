#include "core/stream/snapshot.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/score/scorer.h"
#include "core/space/copies.h"
#include "core/space/near_duplicates.h"

static double *k_distances_of(const LofSnapshot *snapshot, int32_t point)
{
    return snapshot->k_distances + (size_t) point * lof_levels(&snapshot->index->options);
}

static bool measure(LofSnapshot *snapshot, int32_t point, LofList *entries)
{
    return lof_measure_list(snapshot->env, &snapshot->space.geometry, &snapshot->points, point,
                            entries);
}

/* The index's list for a point, as far as `bound` and nearest first; empty on failure. */
static LofList recall(LofSnapshot *snapshot, int32_t point, double bound, LofList entries)
{
    LofList listed = lof_nearest_list(&snapshot->index->nearest, point);
    if (snapshot->rescaling.is_none && snapshot->distinct_count == snapshot->index->id_count)
        return listed;
    int32_t count = 0;
    for (int32_t i = 0; i < listed.count; i++) {
        entries.ids[count] = listed.ids[i];
        entries.distances[count] = listed.distances[i];
        count += snapshot->weights[listed.ids[i]] > 0;
    }
    entries.count = count;
    if (snapshot->rescaling.is_none)
        return entries;
    if (!measure(snapshot, point, &entries))
        return (LofList){0};
    lof_list_keep_within(&entries, bound);
    return lof_list_sort(snapshot->env, &entries) ? entries : (LofList){0};
}

static void take_entries(LofSnapshot *snapshot, int32_t point, const LofList *entries,
                         LofNeighborhoodRoom *room)
{
    LofNeighborhood *neighborhood = &room->neighborhood;
    double *k_distances = k_distances_of(snapshot, point);
    LofExtent extent = lof_find_k_distances(&snapshot->source, &snapshot->index->options, point,
                                            entries, k_distances);
    neighborhood->query = point;
    neighborhood->copies = extent.copies;
    neighborhood->count = extent.count;
    neighborhood->ids = entries->ids;
    neighborhood->distances = entries->distances;
    neighborhood->levels = lof_levels(&snapshot->index->options);
    neighborhood->k_distances = k_distances;
}

/* Whether the index's list gives the k-distances and, if they are wanted, all that ties too. */
static bool find_from_list(LofSnapshot *snapshot, int32_t point, bool with_ties,
                           LofNeighborhoodRoom *room)
{
    const LofOptions *options = &snapshot->index->options;
    double horizon = snapshot->index->nearest.horizons[point];
    bool is_complete = isinf(horizon);
    double bound = is_complete ? INFINITY : lof_rescaling_floor(&snapshot->rescaling, horizon);
    LofList entries = recall(snapshot, point, bound, room->entries);
    if (!lof_ok(snapshot->env) || (!is_complete && entries.count < options->k_max))
        return false;
    take_entries(snapshot, point, &entries, room);
    return is_complete || !with_ties ||
           lof_largest_magnitude(room->neighborhood.k_distances, lof_levels(options)) * LOF_TIE <
               bound;
}

static bool find_by_search(LofSnapshot *snapshot, int32_t point, LofNeighborhoodRoom *room)
{
    LofEnv *env = snapshot->env;
    LofList *entries = &room->entries;
    snapshot->misses += !snapshot->rescaling.is_none;
    if (!lof_checkpoint(env) || !lof_list_reserve(env, entries, snapshot->distinct_count))
        return false;
    lof_list_all_but(entries, snapshot->distinct, snapshot->distinct_count, point);
    if (!measure(snapshot, point, entries) ||
        !lof_list_keep_nearest(env, entries, snapshot->index->options.k_max) ||
        !lof_list_sort(env, entries))
        return false;
    take_entries(snapshot, point, entries, room);
    return true;
}

static bool find_in_room(LofSnapshot *snapshot, int32_t point, bool with_ties,
                         LofNeighborhoodRoom *room)
{
    LofEnv *env = snapshot->env;
    LofIncrementalIndex *index = snapshot->index;
    int32_t capacity = index->nearest.capacity;
    if (!lof_pace(env, &snapshot->spent, (int64_t) capacity * (8 + snapshot->points.width)) ||
        !lof_list_reserve(env, &room->entries, capacity))
        return false;
    bool found = find_from_list(snapshot, point, with_ties, room);
    if (!found && index->nearest.counts[point] < capacity)
        found = lof_checkpoint(env) && lof_incremental_refill(env, index, point) &&
                find_from_list(snapshot, point, with_ties, room);
    if (!found && !find_by_search(snapshot, point, room))
        return false;
    snapshot->has_k_distances[point] = true;
    snapshot->unit =
        LOF_MIN(lof_density_unit(room->neighborhood.k_distances, 1, 1), snapshot->unit);
    return true;
}

bool lof_snapshot_find_k_distances(LofSnapshot *snapshot, int32_t point)
{
    return snapshot->has_k_distances[point] ||
           find_in_room(snapshot, point, false, &snapshot->spare);
}

const LofNeighborhood *lof_snapshot_neighborhood(LofSnapshot *snapshot, int32_t point,
                                                 LofNeighborhoodRoom *room)
{
    const LofOptions *options = &snapshot->index->options;
    if (!room->neighborhood.ends &&
        !lof_neighborhood_make_room(snapshot->env, options, &room->neighborhood))
        return NULL;
    if (!find_in_room(snapshot, point, true, room))
        return NULL;
    lof_neighborhood_describe(&snapshot->source, options, &room->neighborhood);
    return &room->neighborhood;
}

/* Moves a point's rows to another, or with -1 leaves them out. */
static void merge(LofSnapshot *snapshot, int32_t point, int32_t representative)
{
    if (point == representative)
        return;
    if (representative >= 0)
        snapshot->weights[representative] += snapshot->weights[point];
    snapshot->weights[point] = 0;
    snapshot->newest = snapshot->newest == point ? representative : snapshot->newest;
}

static void list_distinct(LofSnapshot *snapshot)
{
    const LofIncrementalIndex *index = snapshot->index;
    int32_t count = 0;
    int32_t largest_pile = 0;
    for (int32_t i = 0; i < index->id_count; i++) {
        snapshot->distinct[count] = index->ids[i];
        count += snapshot->weights[index->ids[i]] > 0;
        largest_pile = LOF_MAX(snapshot->weights[index->ids[i]], largest_pile);
    }
    snapshot->distinct_count = snapshot->source.point_count = count;
    snapshot->source.largest_pile = largest_pile;
    bool has_copies = count < index->id_count || count < index->usable_rows;
    snapshot->source.weights = has_copies ? snapshot->weights : NULL;
    snapshot->source.pile_dimensions = lof_pile_dimensions(snapshot->space.varying, count);
    memset(snapshot->has_k_distances, false, snapshot->points.count);
    snapshot->unit = 1;
}

/* Filling, or a metric's own coordinates, can bring different rows to one point. */
static bool merge_equal_points(LofSnapshot *snapshot)
{
    const LofIncrementalIndex *index = snapshot->index;
    int32_t *firsts = lof_first_copies(snapshot->env, &snapshot->embedded);
    for (int32_t i = 0; firsts && i < index->id_count; i++) {
        int32_t first = firsts[index->latest_row[index->ids[i]]];
        merge(snapshot, index->ids[i], first < 0 ? -1 : index->point_of_row[first]);
    }
    return firsts != NULL;
}

/* Clean data has no point that is near enough to another to be its copy, and needs no search. */
static bool near_duplicates_matter(LofSnapshot *snapshot)
{
    const LofNearest *nearest = &snapshot->index->nearest;
    bool always =
        lof_near_duplicates_always_matter(&snapshot->index->options, snapshot->source.largest_pile);
    for (int32_t i = 0; i < snapshot->distinct_count; i++) {
        int32_t point = snapshot->distinct[i];
        LofList listed = lof_nearest_list(nearest, point);
        double gap = listed.count > 0 ? listed.distances[0] : nearest->horizons[point];
        double reach =
            lof_rounding_reach(&snapshot->space.geometry, lof_point(&snapshot->points, point));
        if (lof_rescaling_floor(&snapshot->rescaling, lof_saturate(gap)) > reach)
            continue;
        if (always || !lof_snapshot_find_k_distances(snapshot, point) ||
            *k_distances_of(snapshot, point) <= reach)
            return true;
    }
    return false;
}

static bool merge_near_duplicates(LofSnapshot *snapshot)
{
    const int32_t *representatives = lof_near_duplicate_representatives(
        snapshot->env, &snapshot->space.geometry, &snapshot->points, snapshot->distinct,
        snapshot->distinct_count);
    for (int32_t i = 0; representatives && i < snapshot->distinct_count; i++)
        merge(snapshot, snapshot->distinct[i], representatives[i]);
    if (representatives)
        list_distinct(snapshot);
    return lof_ok(snapshot->env);
}

bool lof_snapshot_begin(LofEnv *env, LofSnapshot *snapshot, LofIncrementalIndex *index,
                        const LofRows *window, uint8_t *status)
{
    int32_t ids = index->points.count;
    size_t levels = lof_levels(&index->options);
    *snapshot = (LofSnapshot){.env = env,
                              .index = index,
                              .distinct = LOF_NEW(env, int32_t, ids),
                              .weights = LOF_NEW(env, int32_t, ids),
                              .newest = index->point_of_row[window->count - 1],
                              .k_distances = LOF_NEW(env, double, (ids * levels) + LOF_PADDING),
                              .has_k_distances = LOF_NEW(env, bool, ids)};
    const double *values =
        lof_space_fit(env, &snapshot->space, window, status, &index->options, NULL).values;
    if (!values)
        return false;
    int32_t width = snapshot->space.geometry.width;
    snapshot->embedded = (LofColumns){{values, window->count, .dims = width}, status};
    snapshot->points = (LofPoints){values, index->latest_row, ids, .width = width};
    snapshot->source = (LofSource){.queries_are_points = true};
    memcpy(snapshot->weights, index->weights, ids * sizeof *snapshot->weights);

    bool is_copy = values != window->values;
    snapshot->rescaling =
        lof_rescaling_between(env, (LofLayout){&index->space, &index->points, index->weights},
                              (LofLayout){&snapshot->space, &snapshot->points, index->weights},
                              index->ids, index->id_count, is_copy);
    if (is_copy && !merge_equal_points(snapshot))
        return false;
    list_distinct(snapshot);
    return near_duplicates_matter(snapshot) ? merge_near_duplicates(snapshot) : lof_ok(env);
}
