#include "core/ensemble/auc.h"

#include <math.h>

#include "core/base/order.h"
#include "core/base/parallel.h"

double lof_roc_auc(LofEnv *env, const double *outliers, int32_t outlier_count,
                   const double *inliers, int32_t inlier_count)
{
    if (outlier_count == 0 || inlier_count == 0)
        return NAN;
    lof_begin_phase(env, "ranking");
    int32_t *outlier_order = lof_order_descending(env, outliers, outlier_count);
    int32_t *inlier_order = lof_order_descending(env, inliers, inlier_count);
    if (!lof_ok(env))
        return NAN;

    int64_t half_wins = 0;
    int32_t above = 0;
    int32_t not_below = 0;
    int64_t spent = 0;
    for (int32_t i = 0; i < inlier_count && lof_pace(env, &spent, 10); i++) {
        double score = inliers[inlier_order[i]];
        while (above < outlier_count && outliers[outlier_order[above]] > score &&
               lof_pace(env, &spent, 10))
            above++;
        while (not_below < outlier_count && outliers[outlier_order[not_below]] >= score &&
               lof_pace(env, &spent, 10))
            not_below++;
        half_wins += (int64_t) above + not_below;
    }
    lof_free(env, outlier_order);
    lof_free(env, inlier_order);
    return lof_ok(env) ? (double) half_wins / (2.0 * outlier_count * inlier_count) : NAN;
}
