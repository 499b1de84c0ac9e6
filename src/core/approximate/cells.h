/* Points shared out among cells, each in that of its nearest centre. A query visits a few cells. */
#ifndef LOF_CELLS_H
#define LOF_CELLS_H

#include "core/approximate/compare.h"

/* Ids by cell, each cell's in order. */
typedef struct LofRoster {
    int64_t *starts;
    int32_t *ids;
} LofRoster;

typedef struct LofCells {
    /* lof_plan_cells() sets these three. */
    int32_t size; /* the usual number of points in one */
    const LofGeometry *geometry;
    LofPoints points; /* in no order of place, so that the first few of any set are a sample */

    LofPoints centres;
    LofRoster members;
} LofCells;

/*
 * Makes the cells. Each point then visits its `depth` nearest, which fills the
 * lists. At every visit from a point, the members also find the visitor.
 */
bool lof_cells_build(LofEnv *env, LofCells *cells, int32_t depth, const LofBestFound *best);

/*
 * The listed queries, which may be the points, visit their `depth` nearest cells but the `skipped`.
 */
bool lof_cells_visit(LofEnv *env, const LofCells *cells, const LofPoints *queries, LofIds listed,
                     int32_t skipped, int32_t depth, const LofBestFound *best);

void lof_cells_free(LofEnv *env, LofCells *cells);

/* A new array of the numbers from 0. */
int32_t *lof_first_ids(LofEnv *env, int32_t count);

#endif
