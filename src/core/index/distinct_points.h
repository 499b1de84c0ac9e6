/* Rows collapsed into distinct points, each weighted by its copies, and numbered by a tree. */
#ifndef LOF_DISTINCT_POINTS_H
#define LOF_DISTINCT_POINTS_H

#include "core/index/tree.h"

typedef struct LofDistinctPoints {
    LofTree tree;
    int32_t *point_of_row; /* -1 for a missing row */
    int32_t *weights;      /* rows at each point; NULL if that is always one */
    int32_t largest_pile;  /* the most rows at one point */
} LofDistinctPoints;

/*
 * `representatives` gives, for each row of `values`, the row that stands for it (a representative
 * stands for itself), or -1. It is freed. At least one row must have a representative.
 */
bool lof_distinct_build(LofEnv *env, LofDistinctPoints *distinct, const LofGeometry *geometry,
                        const double *values, int32_t *representatives, int32_t row_count);
void lof_distinct_free(LofEnv *env, LofDistinctPoints *distinct);

#endif
