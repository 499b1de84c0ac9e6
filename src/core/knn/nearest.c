#include "core/knn/nearest.h"

#include <string.h>

#include "core/base/numbers.h"
#include "core/base/parallel.h"

bool lof_nearest_create(LofEnv *env, LofNearest *nearest, int32_t points, int64_t capacity)
{
    *nearest = (LofNearest){.capacity = (int32_t) LOF_MIN(capacity, points)};
    return lof_nearest_resize(env, nearest, points);
}

bool lof_nearest_resize(LofEnv *env, LofNearest *nearest, int32_t points)
{
    size_t entries = (size_t) points * nearest->capacity;
    nearest->ids = lof_resize(env, nearest->ids, entries, sizeof *nearest->ids);
    nearest->distances = lof_resize(env, nearest->distances, entries, sizeof *nearest->distances);
    nearest->counts = lof_resize(env, nearest->counts, points, sizeof *nearest->counts);
    nearest->horizons = lof_resize(env, nearest->horizons, points, sizeof *nearest->horizons);
    nearest->room = points;
    return lof_ok(env);
}

bool lof_nearest_fill(LofEnv *env, LofNearest *nearest, int32_t point, LofList *all)
{
    bool is_complete = all->count <= nearest->capacity;
    if (!lof_list_keep_nearest(env, all, nearest->capacity + 1) || !lof_list_sort(env, all))
        return false;
    nearest->counts[point] = LOF_MIN(all->count, nearest->capacity);
    nearest->horizons[point] = is_complete ? INFINITY : all->distances[nearest->capacity];
    lof_list_copy(all, nearest->counts[point], lof_nearest_list(nearest, point));
    return true;
}

static void insert(LofNearest *nearest, int32_t owner, int32_t id, double distance)
{
    LofList list = lof_nearest_list(nearest, owner);
    if (list.count == nearest->capacity) {
        double last = list.distances[--list.count];
        nearest->horizons[owner] = LOF_MAX(distance, last);
        if (distance >= last)
            return;
    }
    int32_t at = list.count;
    for (; at > 0 && list.distances[at - 1] > distance; at--) {
        list.ids[at] = list.ids[at - 1];
        list.distances[at] = list.distances[at - 1];
    }
    list.ids[at] = id;
    list.distances[at] = distance;
    nearest->counts[owner] = list.count + 1;
}

bool lof_nearest_offer(LofEnv *env, LofNearest *nearest, int32_t point, const LofList *others)
{
    int64_t spent = 0;
    for (int32_t i = 0; i < others->count; i++) {
        if (others->distances[i] >= nearest->horizons[others->ids[i]])
            continue;
        insert(nearest, others->ids[i], point, others->distances[i]);
        if (!lof_pace(env, &spent, nearest->capacity))
            return false;
    }
    return true;
}

static void erase(LofNearest *nearest, int32_t owner, int32_t id)
{
    LofList list = lof_nearest_list(nearest, owner);
    int32_t at = 0;
    while (at < list.count && list.ids[at] != id)
        at++;
    if (at == list.count)
        return;
    size_t after = --nearest->counts[owner] - at;
    memmove(list.ids + at, list.ids + at + 1, after * sizeof *list.ids);
    memmove(list.distances + at, list.distances + at + 1, after * sizeof *list.distances);
}

bool lof_nearest_withdraw(LofEnv *env, LofNearest *nearest, int32_t point, const LofList *others)
{
    int64_t spent = 0;
    for (int32_t i = 0; i < others->count; i++) {
        if (others->distances[i] > nearest->horizons[others->ids[i]])
            continue;
        erase(nearest, others->ids[i], point);
        if (!lof_pace(env, &spent, nearest->capacity))
            return false;
    }
    return true;
}
