/* Holds ranks, probabilities and flags to their definitions. */
#ifndef TEST_VERIFY_RANKING_H
#define TEST_VERIFY_RANKING_H

#include "core/analysis/analysis.h"

/*
 * They are worked out from the core's own scores, since rounding in a score may tip a rank.
 * `fitted` sets the cut and the probability scale: it is the analysis, or its reference.
 */
void verify_ranking(const LofAnalysis *analysis, const LofAnalysis *fitted,
                    const LofOptions *options);

#endif
