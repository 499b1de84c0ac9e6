/*
 * Neighbourhoods that an analysis of the context chose, with the distances between features. Their
 * points are members: rows that are copies in both.
 */
#ifndef LOF_CONTEXT_GRAPH_H
#define LOF_CONTEXT_GRAPH_H

#include "core/analysis/pipeline.h"

typedef struct LofFeatures {
    const LofGeometry *geometry;
    LofPoints points;
    const int32_t *point_of_row; /* copies share one */

    /* By point, the distance to the nearest other; NULL leaves piles at a k-distance of 0. */
    const double *gaps;
    int32_t pile_dimensions;
} LofFeatures;

typedef struct LofContextGraph {
    LofKnnGraph knn; /* it has the options and k-distances, and can be visited */
    LofSource source;
    const LofAnalysis *context;
    LofFeatures features;

    int32_t *member_of_row; /* -1 for a missing row */
    int32_t *starts;        /* by point of the context, its first member */
    int32_t *point_of_member;
    LofPoints members;
    int32_t *piled_levels;
} LofContextGraph;

bool lof_context_graph_build(LofEnv *env, LofContextGraph *found, const LofAnalysis *context,
                             const LofFeatures *features, const LofOptions *options);

#endif
