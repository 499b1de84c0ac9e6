/*
 * What a stream keeps from one row to the next: its window's distinct rows, as points in a space
 * that was learnt once, and the points nearest to each in that space.
 */
#ifndef LOF_INCREMENTAL_INDEX_H
#define LOF_INCREMENTAL_INDEX_H

#include "core/knn/nearest.h"
#include "core/space/space.h"

typedef struct LofIncrementalIndex {
    LofOptions options;
    int32_t dims;
    LofSpace space;
    double *values;
    LofPoints points; /* by id; their count is the most rows that the window may hold */
    LofNearest nearest;

    int32_t *ids; /* those in use, then the free ones */
    int32_t id_count;
    int32_t *weights;    /* by id: how many rows are there */
    int32_t *latest_row; /* by id: the last of them */

    int32_t row_count;
    int32_t usable_rows;
    int32_t *point_of_row; /* -1 for a missing row */
    LofList scan;
} LofIncrementalIndex;

/*
 * Learns a space from a window with at least two usable rows, and takes in no row yet. Everything
 * that it allocates comes after the index itself, so lof_free_since() frees it.
 */
LofIncrementalIndex *lof_incremental_create(LofEnv *env, const LofRows *window,
                                            const LofOptions *options, int32_t capacity);

/* Takes in the first row of the window that it does not have yet. */
bool lof_incremental_add(LofEnv *env, LofIncrementalIndex *index, const LofRows *window);

/* Lets the first row go, which renumbers the others. */
bool lof_incremental_drop_first(LofEnv *env, LofIncrementalIndex *index);

/* Searches again for a point whose list departures have thinned. */
bool lof_incremental_refill(LofEnv *env, LofIncrementalIndex *index, int32_t point);

#endif
