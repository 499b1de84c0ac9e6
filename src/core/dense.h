/*
 * Finds Euclidean neighbours by comparing all pairs, for data that a tree cannot prune. Costs are
 * in rough nanoseconds for one query.
 */
#ifndef LOF_DENSE_H
#define LOF_DENSE_H

#include "codes.h"
#include "search.h"

typedef struct LofDensePlan {
    LofCodes codes;
    int32_t capacity; /* of a shortlist */
    double cost;
} LofDensePlan;

/* The cost if the filter lets no point through in vain. */
double lof_dense_least_cost(const LofSearch *search, int bits);

/* Codes the points and tries a sample of the queries. Those it gives up will cost `tree_cost`. */
LofDensePlan lof_dense_probe(const LofSearch *search, LofEnv *env, int bits, double tree_cost);
void lof_dense_plan_free(LofEnv *env, LofDensePlan *plan);

/* Searches for every query, and frees the plan. */
bool lof_dense_search(const LofSearch *search, LofEnv *env, LofDensePlan *plan, LofSink *sink);

#endif
