#include "core/search/search.h"

#include "core/search/search_plan.h"
#include "core/search/tree_search.h"

/* Recomputing so few columns is quicker than storing the distance, and takes less memory. */
#define MEASURED_DIMS 7

static bool search_points(LofSource *source, LofEnv *env, const int32_t *queries, int32_t count,
                          LofSink *sink)
{
    const LofSearch *search = (const LofSearch *) source;
    return queries ? lof_tree_search(search, env, queries, count, sink)
                   : lof_search_all(search, env, sink);
}

static void measure_points(const LofSource *source, LofEnv *env, int32_t query, const int32_t *ids,
                           int32_t count, double *distances)
{
    const LofSearch *search = (const LofSearch *) source;
    const LofTree *tree = search->index->tree;
    lof_measure_from(env, tree->geometry, &search->queries->points, query, &tree->points, ids,
                     count, distances);
}

void lof_search_measure(const LofSearch *search, LofEnv *env, int32_t query, LofList *list,
                        int32_t first)
{
    measure_points(&search->source, env, query, list->ids + first, list->count - first,
                   list->distances + first);
}

LofSource lof_source_counts(const LofDistinctPoints *points, const LofDistinctPoints *queries,
                            int32_t varying)
{
    return (LofSource){.query_count = queries->points.count,
                       .queries_are_points = queries == points,
                       .weights = points->weights,
                       .point_count = points->points.count,
                       .largest_pile = points->largest_pile,
                       .pile_dimensions = lof_pile_dimensions(varying, points->points.count)};
}

LofSearch lof_search_for(const LofDistinctPoints *points, const LofDistinctPoints *queries,
                         int32_t k_max, int32_t varying)
{
    const LofGeometry *geometry = points->tree.geometry;
    LofSource source = lof_source_counts(points, queries, varying);
    source.search = search_points;
    source.measure = measure_points;
    source.points = &points->points;
    source.measures_slowly = geometry->dims > MEASURED_DIMS || geometry->norm == LOF_NORM_P;
    return (LofSearch){source, &points->index, &queries->tree,
                       LOF_MIN(k_max + 1, source.point_count)};
}
