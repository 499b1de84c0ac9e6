/* A growing list of points with their distances from a query. */
#ifndef LOF_LIST_H
#define LOF_LIST_H

#include "core/base/env.h"

/* Spare places after an array, which a kernel may read or overwrite. */
#define LOF_PADDING 16

/* A new array of numbers, unset but for its padding. */
static inline double *lof_new_padded(LofEnv *env, size_t count)
{
    double *values = LOF_NEW(env, double, count + LOF_PADDING);
    for (size_t i = count; values && i < count + LOF_PADDING; i++)
        values[i] = 0;
    return values;
}

typedef struct LofList {
    int32_t *ids;
    double *distances;
    int32_t count;
    int32_t capacity;
} LofList;

/* Makes room for `capacity` entries and the padding, keeping those it has. */
bool lof_list_reserve(LofEnv *env, LofList *list, int64_t capacity);
void lof_list_free(LofEnv *env, LofList *list);

/* Copies the first entries over those of a list that has room for them. */
void lof_list_copy(const LofList *from, int32_t count, LofList to);

/* Sets the ids of a list that has room for them. */
void lof_list_all_but(LofList *list, const int32_t *ids, int32_t count, int32_t left_out);

/* Drops the entries beyond a distance, keeping the order of the others. */
void lof_list_keep_within(LofList *list, double distance);

/* The distance of the `n`th nearest entry, from 1. It means nothing if the environment fails. */
double lof_list_nth_distance(LofEnv *env, const LofList *list, int32_t n);

/* Keeps the `wanted` nearest entries, and those that tie with the last of them. */
bool lof_list_keep_nearest(LofEnv *env, LofList *list, int32_t wanted);

static inline bool lof_comes_before(double distance, int32_t id, double other, int32_t other_id)
{
    return (distance < other) | ((distance == other) & (id < other_id));
}

bool lof_list_is_sorted(const LofList *list);

/* Nearest first, then by id. Sums in this order have the same bits whatever found the points. */
bool lof_list_sort(LofEnv *env, LofList *list);

#endif
