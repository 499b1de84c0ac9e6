/*
 * Finds detectors that agree with no other. The greedy rule alone tends to keep noise: noise puts
 * its own top rows among the presumed outliers, and is then the only one to score them high.
 */
#ifndef LOF_LONERS_H
#define LOF_LONERS_H

#include "detectors.h"

/*
 * Marks each detector that correlates with some other by more than chance, or every detector if
 * none does. The scores must be unified.
 */
bool *lof_without_loners(LofEnv *env, const LofDetectors *detectors);

#endif
