/*
 * Neighbourhoods that the context chose, with the distances between features. Their
 * points are members: rows that are copies in both.
 */
#ifndef LOF_CONTEXT_GRAPH_H
#define LOF_CONTEXT_GRAPH_H

#include "core/analysis/dataset.h"
#include "core/score/scores.h"

typedef struct LofFeatures {
    const LofGeometry *geometry;
    LofPoints points;
    const int32_t *point_of_row; /* copies share one */

    /* By point, the distance to the nearest other; NULL leaves piles at a k-distance of 0. */
    const double *gaps;
    int32_t pile_dimensions;
} LofFeatures;

typedef struct LofContextGraph {
    const LofOptions *options;
    const LofDataset *context;
    const LofKnnGraph *chosen; /* among the context's points */
    LofFeatures features;      /* the caller sets the fields up to here */

    int32_t *member_of_row; /* -1 for a missing row */
    int32_t *starts;        /* by point of the context, its first member */
    int32_t *point_of_member;
    LofPoints members;
    const int32_t *weights; /* by member; NULL if all are 1 */
    double *k_distances;    /* by member and level */
    int32_t *piled_levels;
} LofContextGraph;

bool lof_context_graph_build(LofEnv *env, LofContextGraph *found);

/* Scores the members. */
bool lof_context_graph_scores(LofEnv *env, LofContextGraph *found, LofScores *scores);

#endif
