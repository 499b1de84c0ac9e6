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

/* Distances are not negative, so their bits are in their order. */
LOF_INLINE uint64_t key_of(const LofList *list, int32_t i, bool by_id)
{
    uint64_t bits;
    memcpy(&bits, &list->distances[i], sizeof bits);
    return by_id ? (uint64_t) list->ids[i] : bits;
}

/* Sorts by one byte of the keys, keeping the order of those that share it. */
LOF_INLINE void deal(LofEnv *env, LofList from, LofList to, bool by_id, int shift)
{
    int32_t starts[UINT8_MAX + 2] = {0};
    for (int32_t i = 0; i < from.count; i++)
        starts[(uint8_t) (key_of(&from, i, by_id) >> shift) + 1]++;
    for (int byte = 1; byte <= UINT8_MAX; byte++)
        starts[byte] += starts[byte - 1];
    int64_t spent = 0;
    for (int32_t i = 0; i < from.count && lof_pace(env, &spent, 2); i++) {
        int32_t at = starts[(uint8_t) (key_of(&from, i, by_id) >> shift)]++;
        to.ids[at] = from.ids[i];
        to.distances[at] = from.distances[i];
    }
}

/* A radix sort on the bits that vary, which among ties are few. The two lists may change places. */
LOF_INLINE void sort_by(LofEnv *env, LofList lists[2], bool by_id)
{
    uint64_t varying = 0;
    for (int32_t i = 1; i < lists[0].count; i++)
        varying |= key_of(lists, i, by_id) ^ key_of(lists, 0, by_id);
    while (varying && lof_ok(env)) {
        int shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t) UINT8_MAX << shift);
        LofList from = lists[0];
        deal(env, from, lists[1], by_id, shift);
        lists[0] = lists[1];
        lists[1] = from;
    }
}

static bool sort_long_list(LofEnv *env, LofList *list)
{
    LofList spare = {.count = list->count};
    if (!lof_list_reserve(env, &spare, list->count))
        return false;
    LofList lists[] = {*list, spare};
    sort_by(env, lists, true);
    sort_by(env, lists, false);
    if (lof_ok(env) && lists[0].ids == spare.ids)
        lof_list_copy(&spare, list->count, *list);
    lof_list_free(env, &spare);
    return lof_checkpoint(env);
}

bool lof_list_sort(LofEnv *env, LofList *list)
{
    if (list->count > LOF_SHORT_LIST)
        return lof_list_is_sorted(list) || sort_long_list(env, list);
    env->kernel->sort(list->ids, list->distances, list->count);
    return true;
}
