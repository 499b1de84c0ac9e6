/* Clusters by density. A core row has at least `min_points` rows within `eps`, itself included. */
#ifndef LOF_CLUSTER_H
#define LOF_CLUSTER_H

#include "core/base/env.h"
#include "core/base/options.h"

typedef struct LofClustering {
    LofRows rows;       /* in float8 */
    LofOptions options; /* only those that describe a space count */
    int32_t min_points; /* at least 1 */
    double eps;         /* from 0 to Infinity; a distance that ties with it is within it */
} LofClustering;

/*
 * Writes each row's cluster, from 1 in order of first row, or 0 for noise and for a missing row. A
 * border row joins its nearest core row, and the first of those that tie.
 */
bool lof_dbscan(LofEnv *env, const LofClustering *input, int32_t *clusters, LofCounts *counts);

/* A distance that is undefined is Infinity. */
typedef struct LofOpticsRow {
    int32_t position; /* from 1; 0 for a missing row */
    double core_distance;
    double reachability;
} LofOpticsRow;

/* Where no row can be reached, the order goes on with the first that is left. */
bool lof_optics(LofEnv *env, const LofClustering *input, LofOpticsRow *rows, LofCounts *counts);

#endif
