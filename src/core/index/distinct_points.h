/* Rows collapsed into distinct points, weighted by copies. */
#ifndef LOF_DISTINCT_POINTS_H
#define LOF_DISTINCT_POINTS_H

#include "core/index/index.h"

typedef struct LofDistinctPoints {
    LofPoints points;
    const double *box;           /* their lowest coordinates, then their highest */
    const int32_t *row_of_point; /* the row that stands for each */
    int32_t *point_of_row;       /* -1 for a missing row */
    int32_t *weights;            /* rows at each point; NULL if that is always one */
    int32_t largest_pile;        /* the most rows at one point */

    /* For index/ and search/ alone. */
    LofTree tree;
    LofIndex index;
} LofDistinctPoints;

/*
 * `representatives` gives, for each row of `values`, the row that stands for it (a representative
 * stands for itself), or -1. It is freed. At least one row must have a representative. Near points
 * get near numbers.
 */
bool lof_distinct_build(LofEnv *env, LofDistinctPoints *distinct, const LofGeometry *geometry,
                        const LofRows *values, int32_t *representatives);

/* The same, in the order of `rows`, which it takes over. These points cannot be indexed. */
bool lof_distinct_in_order(LofEnv *env, LofDistinctPoints *distinct, const LofRows *values,
                           int32_t *representatives, int32_t *rows, int32_t count);

/* Lets the points be searched. Queries need no index. */
bool lof_distinct_index(LofEnv *env, LofDistinctPoints *distinct);

void lof_distinct_free(LofEnv *env, LofDistinctPoints *distinct);

#endif
