/* Serves one batch of queries from the tree, each by the quickest way that can. */
#ifndef LOF_SEARCHER_H
#define LOF_SEARCHER_H

#include "core/search/query_batch.h"
#include "core/search/search.h"

/* One worker's. */
typedef struct LofSearcher {
    _Alignas(64) const LofSearch *search;
    LofEnv *env;
    LofSink *sink;
    int worker;
    LofQueryBatch *batch;
    LofList list;
    double *rooms;   /* for a batch of queries that are held in float4 */
    double *scratch; /* a value for each axis */
} LofSearcher;

typedef struct LofPending {
    int32_t ids[LOF_LEAF];
    const double *points[LOF_LEAF];
    uint64_t lanes; /* those still to be served */
    int32_t node;   /* the leaf of the queries' tree that they are, or -1 */
} LofPending;

void lof_serve(LofSearcher *searcher, LofPending *pending);

#endif
