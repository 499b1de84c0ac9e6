/* Feature bagging, after Lazarevic and Kumar (2005): the pipeline on subsets of the columns. */
#ifndef LOF_BAGGING_H
#define LOF_BAGGING_H

#include "core/analysis/analysis.h"

#define LOF_MAX_ROUNDS 1000

typedef enum LofBaggingRule {
    LOF_BAGGING_SUM,
    LOF_BAGGING_MEAN,
    LOF_BAGGING_BREADTH_FIRST
} LofBaggingRule;

typedef struct LofBagging {
    const bool *subspaces; /* round after round, a mark for each column; at least one is set */
    int32_t rounds;
    LofBaggingRule rule;
} LofBagging;

/*
 * Each round takes from half of the columns to all but one, and at least one. The draw depends on
 * nothing but the arguments, and more rounds extend fewer.
 */
bool *lof_draw_subspaces(LofEnv *env, int32_t dims, int32_t rounds, uint64_t seed);

/*
 * Writes each row's score, or NaN where it has none. Rows are skipped or filled by all their
 * columns, so the same rows take part in every round. The exception is a row with no direction in
 * a subspace under cosine, which is scored by its other rounds. The metric must not be haversine.
 */
bool lof_bagging_scores(LofEnv *env, const LofRows *rows, const LofOptions *options,
                        const LofBagging *bagging, double *scores, LofCounts *counts);

#endif
