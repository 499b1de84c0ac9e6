/* Chooses how the dense search keeps its candidates. Costs are rough nanoseconds for one query. */
#ifndef LOF_DENSE_PLAN_H
#define LOF_DENSE_PLAN_H

#include "core/search/quantized.h"
#include "core/search/search.h"

typedef struct LofDensePlan {
    LofQuantized points;
    bool is_ranked;   /* rankings, in place of shortlists */
    int32_t capacity; /* of either */
    double cost;
} LofDensePlan;

/* The cost if the filter does as well as it ever does. */
double lof_dense_hoped_cost(const LofSearch *search, const LofEnv *env, int bits);

double lof_fallback_scan_cost(const LofSearch *search, int bits);

/*
 * Quantizes the points and tries a sample of the queries. Each that it gives up costs `hard_cost`.
 */
LofDensePlan lof_dense_probe(const LofSearch *search, LofEnv *env, int bits, double hard_cost);
void lof_dense_plan_free(LofEnv *env, LofDensePlan *plan);

#endif
