#include "tracker.h"

#include <math.h>
#include <string.h>

#include "parallel.h"

LofTracker *lof_tracker_create(LofEnv *env, const LofRows *window, const LofOptions *options,
                               int32_t capacity)
{
    LofTracker *tracker = LOF_NEW_ZEROED(env, LofTracker, 1);
    uint8_t *status = lof_classify_rows(env, window, options);
    if (!status || !lof_space_fit(env, &tracker->space, window, status, options, NULL))
        return NULL;
    int32_t width = tracker->space.geometry.width;
    tracker->options = *options;
    tracker->dims = window->dims;
    tracker->values = LOF_NEW(env, double, ((size_t) capacity * width));
    tracker->points = (LofPoints){.values = tracker->values, .count = capacity, .width = width};
    tracker->ids = LOF_NEW(env, int32_t, capacity);
    tracker->weights = LOF_NEW_ZEROED(env, int32_t, capacity);
    tracker->latest_row = LOF_NEW_ZEROED(env, int32_t, capacity);
    tracker->point_of_row = LOF_NEW(env, int32_t, capacity);

    /* The spare places let neighbours leave, and the space drift, before a list falls short. */
    if (!lof_list_reserve(env, &tracker->scan, capacity) ||
        !lof_nearest_create(env, &tracker->nearest, capacity, 2 * (int64_t) options->k_max + 8))
        return NULL;
    for (int32_t id = 0; id < capacity; id++)
        tracker->ids[id] = id;
    return tracker;
}

static bool scan(LofEnv *env, LofTracker *tracker, int32_t point)
{
    lof_list_all_but(&tracker->scan, tracker->ids, tracker->id_count, point);
    return lof_measure_list(env, &tracker->space.geometry, &tracker->points, point, &tracker->scan);
}

static bool rows_match(const LofRows *rows, int32_t a, int32_t b)
{
    const double *first = rows->values + (size_t) a * rows->dims;
    const double *second = rows->values + (size_t) b * rows->dims;
    int32_t j = 0;
    while (j < rows->dims && (first[j] == second[j] || (isnan(first[j]) && isnan(second[j]))))
        j++;
    return j == rows->dims;
}

/* Different rows can meet in this space and part in a later one, so the rows themselves decide. */
static int32_t find_copy(const LofTracker *tracker, const LofRows *window, int32_t row)
{
    const LofList *found = &tracker->scan;
    for (int32_t i = 0; i < found->count; i++) {
        if (found->distances[i] == 0 && rows_match(window, row, tracker->latest_row[found->ids[i]]))
            return found->ids[i];
    }
    return -1;
}

/* Writes a row's coordinates at a point. False for a missing row, or on failure. */
static bool embed(LofEnv *env, LofTracker *tracker, const double *values, int32_t point)
{
    LofRows row = {values, 1, tracker->dims};
    size_t width = tracker->points.width;
    uint8_t *status = lof_classify_rows(env, &row, &tracker->options);
    bool is_usable = status && *status != LOF_ROW_MISSING;
    const double *embedded = is_usable ? lof_space_embed(env, &tracker->space, &row, status) : NULL;
    if (embedded)
        memcpy(tracker->values + point * width, embedded, width * sizeof *embedded);
    lof_free_since(env, status);
    return embedded != NULL;
}

bool lof_tracker_add(LofEnv *env, LofTracker *tracker, const LofRows *window)
{
    int32_t row = tracker->row_count++;
    int32_t fresh = tracker->ids[tracker->id_count];
    tracker->point_of_row[row] = -1;
    if (!embed(env, tracker, window->values + (size_t) row * window->dims, fresh) ||
        !scan(env, tracker, fresh))
        return lof_ok(env);

    int32_t copy = find_copy(tracker, window, row);
    int32_t point = copy >= 0 ? copy : fresh;
    tracker->point_of_row[row] = point;
    tracker->latest_row[point] = row;
    tracker->weights[point]++;
    tracker->usable_rows++;
    if (copy >= 0)
        return true;
    tracker->id_count++;
    return lof_nearest_offer(env, &tracker->nearest, point, &tracker->scan) &&
           lof_nearest_fill(env, &tracker->nearest, point, &tracker->scan);
}

static bool remove_point(LofEnv *env, LofTracker *tracker, int32_t point)
{
    if (!scan(env, tracker, point))
        return false;
    memcpy(tracker->ids, tracker->scan.ids, --tracker->id_count * sizeof *tracker->ids);
    tracker->ids[tracker->id_count] = point;
    return lof_nearest_withdraw(env, &tracker->nearest, point, &tracker->scan);
}

bool lof_tracker_drop_first(LofEnv *env, LofTracker *tracker)
{
    int32_t point = tracker->point_of_row[0];
    memmove(tracker->point_of_row, tracker->point_of_row + 1,
            --tracker->row_count * sizeof *tracker->point_of_row);
    for (int32_t id = 0, count = tracker->points.count; id < count; id++)
        tracker->latest_row[id] -= tracker->latest_row[id] > 0;
    tracker->usable_rows -= point >= 0;
    return point < 0 || --tracker->weights[point] > 0 || remove_point(env, tracker, point);
}

bool lof_tracker_refill(LofEnv *env, LofTracker *tracker, int32_t point)
{
    return scan(env, tracker, point) &&
           lof_nearest_fill(env, &tracker->nearest, point, &tracker->scan);
}
