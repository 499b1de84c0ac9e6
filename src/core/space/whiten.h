/* The linear map under which Mahalanobis distance is Euclidean. */
#ifndef LOF_WHITEN_H
#define LOF_WHITEN_H

#include "core/space/columns.h"

typedef struct LofWhitening {
    int32_t dims;
    int32_t rank;       /* at least 1 */
    LofScaling scaling; /* comes first: the median, and a spread */
    double *matrix;     /* dims rows of `rank` */

    /* A whitened point has `mixed` coordinates from the matrix, then one for each constant. */
    int32_t mixed;
    int32_t width;
} LofWhitening;

/*
 * Inverts the sample covariance of rows with no missing value. Where it is singular, this is the
 * pseudo-inverse in the units that `weights` give the columns.
 */
bool lof_whitening_fit(LofEnv *env, const LofColumns *columns, const double *weights,
                       LofWhitening *whitening);

/* Gives each constant column a coordinate of its own, in which only new rows can differ. */
void lof_whitening_add_constants(LofWhitening *whitening);

static inline bool lof_whitening_is_constant(const LofWhitening *whitening, int32_t column)
{
    return whitening->scaling.weights[column] == 0;
}

void lof_whiten(const LofWhitening *whitening, const double *row, double *point);

#endif
