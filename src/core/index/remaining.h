/* Points that are taken away one by one, and the search for the nearest that remain. */
#ifndef LOF_REMAINING_H
#define LOF_REMAINING_H

#include "core/index/distinct_points.h"

#define LOF_NEAREST_REMAINING 8

typedef struct LofRemaining LofRemaining;

/* The points must be indexed. At first, all remain. */
LofRemaining *lof_remaining_create(LofEnv *env, const LofDistinctPoints *distinct);

void lof_remaining_remove(LofRemaining *remaining, int32_t point);

/*
 * Writes the nearest few within `radius` of a point, nearest first, and then -1 for any not found.
 */
void lof_remaining_nearest(LofRemaining *remaining, int32_t point, double radius,
                           int32_t ids[LOF_NEAREST_REMAINING]);

#endif
