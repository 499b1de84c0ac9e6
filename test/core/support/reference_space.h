/* The brute force's geometry: gaps, scales and metrics, straight from their definitions. */
#ifndef TEST_REFERENCE_SPACE_H
#define TEST_REFERENCE_SPACE_H

#include <stdbool.h>

#include "core/analysis.h"

/* Wide enough that no square or ratio of doubles overflows. */
typedef long double Real;

typedef struct RefSpace {
    LofOptions options;
    int dims;
    int varying; /* input columns */
    double *fill;
    double *centre;
    double *weight;       /* 1 / scale; 0 for a constant column */
    Real *whitening;      /* mahalanobis: dims x dims */
    bool ill_conditioned; /* a covariance in float8 cannot settle ties */
} RefSpace;

typedef struct RefPoints {
    int count;
    int dims;
    double *values;
    LofRowStatus *status; /* never LOF_ROW_TOO_FEW */
} RefPoints;

RefSpace ref_space(const LofRows *rows, const LofOptions *options);
RefPoints ref_points(const RefSpace *space, const LofRows *rows);
Real ref_distance(const RefSpace *space, const double *a, const double *b);

/* Of one column, over the usable rows that have a value there; 0 if none has. */
double ref_quantile(const RefPoints *points, int column, double fraction);

static inline double *ref_point(const RefPoints *points, int row)
{
    return points->values + (size_t) row * points->dims;
}

static inline bool ref_usable(const RefPoints *points, int row)
{
    return points->status[row] != LOF_ROW_MISSING;
}

int compare_doubles(const void *a, const void *b);

#endif
