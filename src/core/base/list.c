#include "core/base/list.h"

#include <string.h>

#include "core/base/kernel.h"
#include "core/base/numbers.h"
#include "core/base/options.h"
#include "core/base/order.h"
#include "core/base/parallel.h"

bool lof_list_reserve(LofEnv *env, LofList *list, int64_t capacity)
{
    if (capacity <= list->capacity && list->ids)
        return true;
    capacity = LOF_MAX(capacity, 2 * (int64_t) list->capacity);
    capacity = LOF_CLAMP(capacity, 64, INT32_MAX);
    list->ids = lof_resize(env, list->ids, capacity + LOF_PADDING, sizeof *list->ids);
    list->distances =
        lof_resize(env, list->distances, capacity + LOF_PADDING, sizeof *list->distances);
    list->capacity = lof_ok(env) ? (int32_t) capacity : 0;
    return lof_ok(env);
}

void lof_list_free(LofEnv *env, LofList *list)
{
    lof_free(env, list->ids);
    lof_free(env, list->distances);
    *list = (LofList){0};
}

void lof_list_copy(const LofList *from, int32_t count, LofList to)
{
    memcpy(to.ids, from->ids, count * sizeof *to.ids);
    memcpy(to.distances, from->distances, count * sizeof *to.distances);
}

void lof_list_all_but(LofList *list, const int32_t *ids, int32_t count, int32_t left_out)
{
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++) {
        list->ids[kept] = ids[i];
        kept += ids[i] != left_out;
    }
    list->count = kept;
}

void lof_list_keep_within(LofList *list, double distance)
{
    int32_t *ids = list->ids;
    double *distances = list->distances;
    int32_t kept = 0;
    for (int32_t i = 0, count = list->count; i < count; i++) {
        if (distances[i] > distance)
            continue;
        ids[kept] = ids[i];
        distances[kept++] = distances[i];
    }
    list->count = kept;
}

double lof_list_nth_distance(LofEnv *env, const LofList *list, int32_t n)
{
    double *distances = LOF_NEW(env, double, list->count);
    if (!distances)
        return 0;
    memcpy(distances, list->distances, list->count * sizeof *distances);
    double nth = lof_select(env, distances, list->count, n - 1);
    lof_free(env, distances);
    return nth;
}

bool lof_list_keep_nearest(LofEnv *env, LofList *list, int32_t wanted)
{
    if (list->count > wanted)
        lof_list_keep_within(list, lof_list_nth_distance(env, list, wanted) * LOF_TIE);
    return lof_ok(env);
}

bool lof_list_is_sorted(const LofList *list)
{
    const int32_t *ids = list->ids;
    const double *distances = list->distances;
    int32_t i = 1;
    while (i < list->count && lof_comes_before(distances[i - 1], ids[i - 1], distances[i], ids[i]))
        i++;
    return i >= list->count;
}

/* Merges the sorted runs [begin, middle) and [middle, end), by way of a copy of the first. */
static bool merge(LofEnv *env, LofList *list, int64_t begin, int64_t middle, int64_t end,
                  LofList *first)
{
    double *distances = list->distances;
    int32_t *ids = list->ids;
    if (lof_comes_before(distances[middle - 1], ids[middle - 1], distances[middle], ids[middle]))
        return true;
    int64_t count = middle - begin;
    if (!lof_list_reserve(env, first, count))
        return false;
    lof_list_copy(&(LofList){.ids = ids + begin, .distances = distances + begin}, (int32_t) count,
                  *first);

    int64_t spent = 0;
    for (int64_t left = 0, right = middle, to = begin; left < count; to++) {
        bool from_right = right < end && lof_comes_before(distances[right], ids[right],
                                                          first->distances[left], first->ids[left]);
        distances[to] = from_right ? distances[right] : first->distances[left];
        ids[to] = from_right ? ids[right] : first->ids[left];
        right += from_right;
        left += !from_right;
        if (!lof_pace(env, &spent, 3))
            return false;
    }
    return true;
}

static bool sort_range(LofEnv *env, LofList *list, int64_t begin, int64_t end, LofList *spare)
{
    if (end - begin <= LOF_SHORT_LIST) {
        env->kernel->sort(list->ids + begin, list->distances + begin, (int32_t) (end - begin));
        return true;
    }
    int64_t middle = begin + (end - begin) / 2;
    return sort_range(env, list, begin, middle, spare) &&
           sort_range(env, list, middle, end, spare) &&
           merge(env, list, begin, middle, end, spare) &&
           (end - begin < 2048 || lof_checkpoint(env));
}

bool lof_list_sort(LofEnv *env, LofList *list)
{
    if (list->count <= LOF_SHORT_LIST) {
        env->kernel->sort(list->ids, list->distances, list->count);
        return true;
    }
    LofList spare = {0};
    bool sorted = sort_range(env, list, 0, list->count, &spare);
    if (spare.ids)
        lof_list_free(env, &spare);
    return sorted;
}
