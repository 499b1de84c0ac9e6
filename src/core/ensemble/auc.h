/* The area under the ROC curve. */
#ifndef LOF_AUC_H
#define LOF_AUC_H

#include "core/base/env.h"

/*
 * The share of (outlier, inlier) pairs in which the outlier scores higher. Equal scores count half.
 * No score may be NaN. The result is NaN if there are no pairs, or on failure.
 */
double lof_roc_auc(LofEnv *env, const double *outliers, int32_t outlier_count,
                   const double *inliers, int32_t inlier_count);

#endif
