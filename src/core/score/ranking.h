/* The ranks of any scores, and the calibration that their order gives. */
#ifndef LOF_RANKING_H
#define LOF_RANKING_H

#include "core/base/env.h"
#include "core/score/calibration.h"

typedef struct LofRanking {
    int32_t *ranks; /* from 1 for the highest score; ties share one */
    LofCalibration calibration;
} LofRanking;

/*
 * Takes at least one score, none of them negative or NaN. `weights` gives the rows that have each,
 * or is NULL. Without a rule, the calibration stays as it is.
 */
bool lof_ranking_compute(LofEnv *env, LofRanking *ranking, const double *scores,
                         const int32_t *weights, int32_t count, const LofCutRule *rule);

#endif
