#include "core/stream/incremental_index.h"

#include <math.h>
#include <string.h>

#include "core/base/parallel.h"

LofIncrementalIndex *lof_incremental_create(LofEnv *env, const LofRows *window,
                                            const LofOptions *options, int32_t capacity)
{
    LofIncrementalIndex *index = LOF_NEW_ZEROED(env, LofIncrementalIndex, 1);
    uint8_t *status = lof_classify_rows(env, window, options);
    if (!status || !lof_space_fit(env, &index->space, window, status, options, NULL).values)
        return NULL;
    int32_t width = index->space.geometry.width;
    index->options = *options;
    index->dims = window->dims;
    index->values = LOF_NEW(env, double, ((size_t) capacity * width));
    index->points = (LofPoints){.values = index->values, .count = capacity, .width = width};
    index->ids = LOF_NEW(env, int32_t, capacity);
    index->weights = LOF_NEW_ZEROED(env, int32_t, capacity);
    index->latest_row = LOF_NEW_ZEROED(env, int32_t, capacity);
    index->point_of_row = LOF_NEW(env, int32_t, capacity);

    /* The spare points let neighbours leave, and the space rescaling, before a list falls short. */
    if (!lof_list_reserve(env, &index->scan, capacity) ||
        !lof_nearest_create(env, &index->nearest, capacity, 2 * (int64_t) options->k_max + 8))
        return NULL;
    for (int32_t id = 0; id < capacity; id++)
        index->ids[id] = id;
    return index;
}

static bool scan(LofEnv *env, LofIncrementalIndex *index, int32_t point)
{
    lof_list_all_but(&index->scan, index->ids, index->id_count, point);
    return lof_measure_list(env, &index->space.geometry, &index->points, point, &index->scan);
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
static int32_t find_copy(const LofIncrementalIndex *index, const LofRows *window, int32_t row)
{
    const LofList *found = &index->scan;
    for (int32_t i = 0; i < found->count; i++) {
        if (found->distances[i] == 0 && rows_match(window, row, index->latest_row[found->ids[i]]))
            return found->ids[i];
    }
    return -1;
}

/* Writes a row's coordinates at a point. False for a missing row, or on failure. */
static bool embed(LofEnv *env, LofIncrementalIndex *index, const double *values, int32_t point)
{
    LofRows row = {values, 1, .dims = index->dims};
    size_t width = index->points.width;
    uint8_t *status = lof_classify_rows(env, &row, &index->options);
    bool is_usable = status && *status != LOF_ROW_MISSING;
    const double *embedded =
        is_usable ? lof_space_embed(env, &index->space, &row, status).values : NULL;
    if (embedded)
        memcpy(index->values + point * width, embedded, width * sizeof *embedded);
    lof_free_since(env, status);
    return embedded != NULL;
}

bool lof_incremental_add(LofEnv *env, LofIncrementalIndex *index, const LofRows *window)
{
    int32_t row = index->row_count++;
    int32_t fresh = index->ids[index->id_count];
    index->point_of_row[row] = -1;
    if (!embed(env, index, window->values + (size_t) row * window->dims, fresh) ||
        !scan(env, index, fresh))
        return lof_ok(env);

    int32_t copy = find_copy(index, window, row);
    int32_t point = copy >= 0 ? copy : fresh;
    index->point_of_row[row] = point;
    index->latest_row[point] = row;
    index->weights[point]++;
    index->usable_rows++;
    if (copy >= 0)
        return true;
    index->id_count++;
    return lof_nearest_offer(env, &index->nearest, point, &index->scan) &&
           lof_nearest_fill(env, &index->nearest, point, &index->scan);
}

static bool remove_point(LofEnv *env, LofIncrementalIndex *index, int32_t point)
{
    if (!scan(env, index, point))
        return false;
    memcpy(index->ids, index->scan.ids, --index->id_count * sizeof *index->ids);
    index->ids[index->id_count] = point;
    return lof_nearest_withdraw(env, &index->nearest, point, &index->scan);
}

bool lof_incremental_drop_first(LofEnv *env, LofIncrementalIndex *index)
{
    int32_t point = index->point_of_row[0];
    memmove(index->point_of_row, index->point_of_row + 1,
            --index->row_count * sizeof *index->point_of_row);
    for (int32_t id = 0, count = index->points.count; id < count; id++)
        index->latest_row[id] -= index->latest_row[id] > 0;
    index->usable_rows -= point >= 0;
    return point < 0 || --index->weights[point] > 0 || remove_point(env, index, point);
}

bool lof_incremental_refill(LofEnv *env, LofIncrementalIndex *index, int32_t point)
{
    return scan(env, index, point) && lof_nearest_fill(env, &index->nearest, point, &index->scan);
}
