/* Finds Euclidean neighbours by comparing all pairs, for data that a tree cannot prune. */
#ifndef LOF_DENSE_H
#define LOF_DENSE_H

#include "core/search/dense_plan.h"

/* Searches for every query. Those that it gives up are listed and counted. */
int32_t lof_dense_search(const LofSearch *search, LofEnv *env, const LofDensePlan *plan,
                         int32_t *given_up, LofSink *sink);

#endif
