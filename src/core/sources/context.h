/* Scores for which one set of columns chooses the neighbours, and another measures them. */
#ifndef LOF_CONTEXT_H
#define LOF_CONTEXT_H

#include "core/base/env.h"
#include "core/base/options.h"

typedef struct LofContext {
    LofRows rows;
    LofMetric metric;
    double p;
    LofScale scale;
} LofContext;

/*
 * Writes each row's score, or NaN where it has none. The options' k and duplicates policy choose
 * neighbours in the context, where `auto` is `spread`. A row with a gap there is missing. A
 * k-distance is the distance, in features, to the most different neighbour; a row that equals them
 * all is in a pile.
 */
bool lof_context_scores(LofEnv *env, const LofContext *context, const LofRows *features,
                        const LofOptions *options, double *scores, LofCounts *counts);

#endif
