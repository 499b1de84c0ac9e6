/* Several detectors' scores combined into one, in [0, 1]. */
#ifndef LOF_ENSEMBLE_H
#define LOF_ENSEMBLE_H

#include "core/base/env.h"
#include "core/base/options.h"

/* The greedy rule may compare every pair of detectors. */
#define LOF_MAX_GREEDY_DETECTORS 1000

typedef enum LofEnsembleRule {
    LOF_ENSEMBLE_MEAN,
    LOF_ENSEMBLE_MAX,
    LOF_ENSEMBLE_GREEDY /* the mean of those chosen as by Schubert et al. (2012) */
} LofEnsembleRule;

/*
 * Each column of `scores` is a detector, which is put through Gaussian unification first. A row
 * that holds a NaN is left out, and gets NaN.
 */
bool lof_ensemble_scores(LofEnv *env, const LofRows *scores, LofEnsembleRule rule,
                         double *combined);

#endif
