/* A sample of rows that depends on what they hold, and not on their order. */
#ifndef LOF_AUTO_SAMPLE_H
#define LOF_AUTO_SAMPLE_H

#include "core/auto_features/facets.h"

/*
 * Returns a new list of `wanted` of the rows, of which every first part is a fair sample too. Only
 * the columns that the model uses have a say. As a table grows, most of its sample stays.
 */
int32_t *lof_sample_rows(LofEnv *env, const LofAutoModel *model, Rows rows, int32_t wanted);

#endif
