/* The steps of a fit, in order. */
#ifndef LOF_AUTO_FIT_H
#define LOF_AUTO_FIT_H

#include "core/auto/auto.h"
#include "core/auto_features/facets.h"

LofAutoModel *lof_fit_rows(LofEnv *env, Rows rows, LofAutoPurpose purpose, bool is_pooled);

#endif
