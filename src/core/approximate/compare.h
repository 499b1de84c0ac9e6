/*
 * Compares some queries with some points, and leaves their lists as if every pair had been measured
 * and offered. The dense filter (quantized.h) spares most of that, and so the result does not
 * depend on the instruction set.
 */
#ifndef LOF_COMPARE_H
#define LOF_COMPARE_H

#include "core/approximate/best_found.h"
#include "core/space/geometry.h"

typedef struct LofIds {
    const int32_t *ids;
    int32_t count;
} LofIds;

typedef struct LofComparison {
    const LofGeometry *geometry;
    const LofPoints *queries;
    const LofPoints *points; /* if these are the queries, none is offered to itself */
    const LofBestFound *best;
    bool is_mutual; /* they are the queries, and each pair is offered to both */
} LofComparison;

/* It runs on the calling thread, which may be a worker. */
bool lof_compare(LofEnv *env, const LofComparison *comparison, LofIds queries, LofIds points);

#endif
