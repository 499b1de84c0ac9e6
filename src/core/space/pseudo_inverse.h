/* How a singular covariance is inverted, for new rows that break the fitted rows' constraints. */
#ifndef LOF_PSEUDO_INVERSE_H
#define LOF_PSEUDO_INVERSE_H

#include "core/space/factors.h"

/*
 * Changes the formulas so that they give the components of a row's orthogonal projection onto the
 * span of the loadings, which it overwrites. It is orthogonal once each scaled column is divided by
 * its `units`, which lie in [1e-100, 1]. The time is that of dims * rank^2 products.
 */
bool lof_project_formulas(LofEnv *env, LofFactors *factors, const double *units);

#endif
