/* Scores mapped to [0, 1], after Kriegel, Kroeger, Schubert and Zimek (2011). */
#ifndef LOF_UNIFY_H
#define LOF_UNIFY_H

#include "core/base/env.h"

/* How far a score is above the baseline; 0 if it ties with it. */
double lof_score_excess(double score, double baseline);

typedef enum LofUnification {
    LOF_UNIFY_GAUSSIAN,
    LOF_UNIFY_GAMMA,
    LOF_UNIFY_LINEAR
} LofUnification;

/* Replaces each score but NaN. Infinity becomes 1, and finite scores that all tie become 0. */
bool lof_unify_scores(LofEnv *env, double *scores, int32_t count, LofUnification scaling,
                      double baseline);

#endif
