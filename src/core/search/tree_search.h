/* Finds neighbours with the tree. Costs are in rough nanoseconds for one query. */
#ifndef LOF_TREE_SEARCH_H
#define LOF_TREE_SEARCH_H

#include "core/search/search.h"

/* As LofSource.search. With no list, the queries are all or the bulk, as `count` says. */
bool lof_tree_search(const LofSearch *search, LofEnv *env, const int32_t *queries, int32_t count,
                     LofSink *sink);

/* The cost if nothing is pruned. */
double lof_tree_full_cost(const LofSearch *search);

/* Whether boxes rule out so little that a trial, which is slow among wide points, is needless. */
bool lof_tree_is_hopeless(const LofSearch *search, LofEnv *env);

/* The cost on a sample of the queries; at least the full cost if it is clearly above `enough`. */
double lof_tree_probe(const LofSearch *search, LofEnv *env, const int32_t *queries, int32_t count,
                      double enough);

#endif
