/*
 * Every query's neighbourhood, from one search of a source. Ties can make neighbourhoods as large
 * as the data; past a budget, such a one is searched again whenever it is needed.
 */
#ifndef LOF_KNN_GRAPH_H
#define LOF_KNN_GRAPH_H

#include "core/knn/neighborhood.h"

/* Different workers call it at once. The neighbourhood is valid during the call only. */
typedef void (*LofVisitor)(void *context, int worker, const LofNeighborhood *neighborhood);

typedef struct LofKnnGraph {
    LofSource *source;
    LofOptions options;
    double *k_distances; /* for each query and level; padded */
    int32_t *copies;

    struct LofStoredNeighborhood **stored; /* NULL for those to search again, or itself for all */
    struct LofArenaChunk *chunks;
    _Atomic int32_t unstored;
} LofKnnGraph;

bool lof_knn_build(LofEnv *env, LofKnnGraph *knn, LofSource *source, const LofOptions *options);

/*
 * The same in two steps. A visitor, if any, sees each neighbourhood as it is found, with its ties
 * as runs. A search that stores nothing may be followed by another.
 */
bool lof_knn_prepare(LofEnv *env, LofKnnGraph *knn, LofSource *source, const LofOptions *options);
bool lof_knn_search(LofEnv *env, LofKnnGraph *knn, bool stores, LofVisitor visitor, void *context);

void lof_knn_free(LofEnv *env, LofKnnGraph *knn);

/* Puts a query's candidates in order, and may drop those that cannot be neighbours. */
bool lof_knn_sort_candidates(LofEnv *env, const LofKnnGraph *knn, LofList *candidates);

#endif
