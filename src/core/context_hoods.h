/*
 * Neighbourhoods that an analysis of the context chose, with the distances between features. Their
 * points are members: rows that are copies in both.
 */
#ifndef LOF_CONTEXT_HOODS_H
#define LOF_CONTEXT_HOODS_H

#include "pipeline.h"

typedef struct LofFeatures {
    const LofGeometry *geometry;
    LofPoints points;
    const int32_t *point_of_row; /* copies share one */

    /* By point, the distance to the nearest other; NULL leaves piles at a k-distance of 0. */
    const double *gaps;
    int32_t pile_dimensions;
} LofFeatures;

typedef struct LofContextHoods {
    LofHoods hoods; /* it has the options and k-distances, and can be visited */
    LofSource source;
    const LofAnalysis *context;
    LofFeatures features;

    int32_t *member_of_row; /* -1 for a missing row */
    int32_t *starts;        /* by point of the context, its first member */
    int32_t *point_of_member;
    LofPoints members;
    int32_t *piled_levels;
} LofContextHoods;

bool lof_context_hoods_find(LofEnv *env, LofContextHoods *found, const LofAnalysis *context,
                            const LofFeatures *features, const LofOptions *options);

#endif
