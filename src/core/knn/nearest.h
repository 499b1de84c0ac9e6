/*
 * For each point, a sorted list of bounded length of the points nearest to it, kept up to date as
 * distances become known. No listed point lies beyond a list's horizon, and no other within it.
 */
#ifndef LOF_NEAREST_H
#define LOF_NEAREST_H

#include "core/base/list.h"

typedef struct LofNearest {
    int32_t capacity; /* of each list */
    int32_t room;     /* for this many lists */
    int32_t *ids;
    double *distances;
    int32_t *counts;
    double *horizons; /* Infinity while a list has left nothing out */
} LofNearest;

/* The lists start unset: fill each before any other use. */
bool lof_nearest_create(LofEnv *env, LofNearest *nearest, int32_t points, int64_t capacity);

/* Makes room for another number of lists, and keeps those that there are. */
bool lof_nearest_resize(LofEnv *env, LofNearest *nearest, int32_t points);

/* Sets a point's list from its distances to all the others. It may shorten `all`. */
bool lof_nearest_fill(LofEnv *env, LofNearest *nearest, int32_t point, LofList *all);

/* Tells each of `others` of a point that has come, or gone, and is at the listed distance. */
bool lof_nearest_offer(LofEnv *env, LofNearest *nearest, int32_t point, const LofList *others);
bool lof_nearest_withdraw(LofEnv *env, LofNearest *nearest, int32_t point, const LofList *others);

/* A view of a point's list, valid until that changes. */
static inline LofList lof_nearest_list(const LofNearest *nearest, int32_t point)
{
    size_t start = (size_t) point * nearest->capacity;
    return (LofList){nearest->ids + start, nearest->distances + start, nearest->counts[point],
                     nearest->capacity};
}

#endif
