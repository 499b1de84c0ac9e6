/* The source of neighbours among points with coordinates. */
#ifndef LOF_SEARCH_H
#define LOF_SEARCH_H

#include "core/index/distinct_points.h"
#include "core/knn/source.h"

typedef struct LofSearch {
    LofSource source;
    const LofIndex *index;
    const LofTree *queries; /* the index's own tree, unless they are new rows */
    int32_t needed;         /* nearest points to find, counting one at distance 0 */
} LofSearch;

/* `varying` is the number of input columns that are not constant. */
LofSearch lof_search_for(const LofDistinctPoints *points, const LofDistinctPoints *queries,
                         int32_t k_max, int32_t varying);

/* What any source says of these points and queries. It has no functions yet. */
LofSource lof_source_counts(const LofDistinctPoints *points, const LofDistinctPoints *queries,
                            int32_t varying);

/* Fills in the exact distances of a list's entries from `first` on. */
void lof_search_measure(const LofSearch *search, LofEnv *env, int32_t query, LofList *list,
                        int32_t first);

/* Rough nanoseconds to measure and sort one query's candidates. */
static inline double lof_search_finishing_cost(const LofSearch *search, double candidates)
{
    return candidates * (6 + 0.3 * search->index->normalization.dims);
}

#endif
