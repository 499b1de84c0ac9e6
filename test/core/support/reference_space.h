/* The brute force's geometry: gaps, scales and metrics, straight from their definitions. */
#ifndef TEST_REFERENCE_SPACE_H
#define TEST_REFERENCE_SPACE_H

#include <stdbool.h>

#include "core/analysis/analysis.h"

/* Wide enough that no square or ratio of doubles overflows. */
typedef long double Real;

typedef struct RefSpace {
    LofOptions options;
    int dims;
    int varying; /* input columns */
    double *fill;
    bool *is_constant;
    double *centre;
    double *weight;       /* 1 / scale */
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

/* The interquartile range of a column's different values, to the nearest one outward. */
double ref_range_of_different(const RefPoints *points, int column);

/* The distance by which a new row is judged, where all the rows are the same. */
Real ref_least_change(const RefSpace *space);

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
