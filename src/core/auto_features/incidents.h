/*
 * An incident is a crowd of far values, or of NULLs, within one short stretch of time. Spread over
 * all times, as many would be a second population.
 */
#ifndef LOF_AUTO_INCIDENTS_H
#define LOF_AUTO_INCIDENTS_H

#include "core/auto_features/block.h"

/*
 * Looks at the values of the sampled rows. It sets the `null_pattern` of a feature whose NULLs are
 * an incident. It moves the rows of other incidents to the end of the sample in `list`, and lowers
 * the model's `sampled` to leave them out. The block is then out of date.
 */
bool lof_incidents_set_aside(LofEnv *env, LofAutoModel *model, const Block *sample, int32_t *list);

#endif
