/* Finds Euclidean neighbours by comparing all pairs, for data that a tree cannot prune. */
#ifndef LOF_DENSE_H
#define LOF_DENSE_H

#include "dense_plan.h"

/* Searches for every query, and frees the plan. */
bool lof_dense_search(const LofSearch *search, LofEnv *env, LofDensePlan *plan, LofSink *sink);

#endif
