/*
 * Finds detectors that agree with no other. The greedy rule alone tends to keep noise: noise puts
 * its own top rows among the presumed outliers, and is then the only one to score them high.
 */
#ifndef LOF_UNCORRELATED_H
#define LOF_UNCORRELATED_H

#include "core/ensemble/scorings.h"

/*
 * Marks each detector that correlates with some other by more than chance, or every detector if
 * none does. The scores must be unified.
 */
bool *lof_correlated_scorings(LofEnv *env, const LofScorings *detectors);

#endif
