/*
 * A source of neighbours for many wide points. Each query looks in the few cells that are nearest
 * to it, and those that decide the highest scores look in many more. Distances are exact, but a
 * neighbour may be missed, and a tie with the last one always is.
 *
 * Every choice is made by exact distances and by a hash of the rows, so that neither the order of
 * the rows, nor threads, nor the instruction set changes what is found.
 */
#ifndef LOF_APPROXIMATE_H
#define LOF_APPROXIMATE_H

#include "core/approximate/cells.h"
#include "core/knn/source.h"

typedef struct LofApproximate {
    LofSource source;
    LofCells *cells;
    const LofPoints *queries;
    int32_t needed; /* nearest points to find for each */
} LofApproximate;

/*
 * `counts` describes the points and the queries. The search among the points themselves builds the
 * cells, and must come before any for new rows.
 */
LofApproximate lof_approximate_for(LofSource counts, LofCells *cells, const LofPoints *queries,
                                   int32_t k_max);

#endif
