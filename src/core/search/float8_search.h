/*
 * One query's search in float8, for magnitudes and precisions that no filter can serve.
 *
 * A node of the tree is a speck to a query if its diagonal is below LOF_SPECK of its distance, a
 * thousandth of the width of a tie. Its points then count as all being at the distance of its box,
 * and are given as a run. So that the path changes no bit, a filter that serves a query with a
 * speck among its candidates leaves it to this search.
 */
#ifndef LOF_FLOAT8_SEARCH_H
#define LOF_FLOAT8_SEARCH_H

#include "core/search/search.h"

#define LOF_SPECK 1e-13

/* Whether a speck may lie at about this distance from a query. */
static inline bool lof_may_meet_speck(const LofIndex *index, double distance)
{
    return distance * (2 * LOF_SPECK) >= index->least_diagonal;
}

/* Gives the sink a query's candidates, as LofSource.search would. `list` is scratch space. */
void lof_float8_search(const LofSearch *search, LofEnv *env, int32_t query, LofList *list,
                       LofSink *sink, int worker);

/* How far one of the points is from the bulk, if that is a speck to it; otherwise 0. */
double lof_distance_to_speck_of_bulk(const LofSearch *search, LofEnv *env, const double *query,
                                     double *scratch);

/* As the search, for such a point. `list` has all its neighbours outside the bulk, and no speck. */
void lof_deliver_with_bulk(const LofSearch *search, LofEnv *env, int32_t query, LofList *list,
                           LofSink *sink, int worker);

/* For a filter's candidates, of which there are more than a leaf's. */
void lof_deliver_many(const LofSearch *search, LofEnv *env, int32_t query, LofList *candidates,
                      LofSink *sink, int worker);

/* Hands on the measured candidates that a filter has left. */
static inline void lof_deliver(const LofSearch *search, LofEnv *env, int32_t query,
                               LofList *candidates, LofSink *sink, int worker)
{
    if (candidates->count > LOF_LEAF)
        lof_deliver_many(search, env, query, candidates, sink, worker);
    else if (lof_ok(env))
        sink->take(sink, worker, query, candidates);
}

#endif
