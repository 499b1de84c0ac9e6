/* Statistics of the columns of rows. Each leaves out missing rows, and missing values. */
#ifndef LOF_COLUMNS_H
#define LOF_COLUMNS_H

#include "core/base/env.h"
#include "core/base/numbers.h"
#include "core/base/options.h"

typedef struct LofColumns {
    LofRows rows;
    const uint8_t *status; /* a LofRowStatus for each row */
} LofColumns;

/* A value is scaled as (value - centre) * weight. A constant column starts with weight 0. */
typedef struct LofScaling {
    double *centres;
    double *weights;
} LofScaling;

/* Each column's median, or 0 if it has no value. */
double *lof_column_medians(LofEnv *env, const LofColumns *columns);

bool lof_column_scaling(LofEnv *env, const LofColumns *columns, LofScale scale,
                        LofScaling *scaling);

double *lof_unit_weights(LofEnv *env, int32_t count);

/* The change to a constant that counts as much as one spread of a column that varies. */
static inline double lof_least_change(double constant)
{
    return constant == 0 ? 1e-3 : LOF_MAX(1e-3 * fabs(constant), DBL_MIN);
}

/* Gives the constant columns a weight. It parts no two of the rows, but new rows may differ. */
void lof_weigh_constants(const LofScaling *scaling, int32_t dims);

/* How many columns hold more than one value. No value may be missing. */
int32_t lof_varying_columns(LofEnv *env, const LofColumns *columns);

/* A value's scaled form, with no overflow on the way. */
static inline double lof_scaled(const LofScaling *scaling, int32_t column, double value)
{
    return (value / 2 - scaling->centres[column] / 2) * scaling->weights[column] * 2;
}

/* The same, but so that sums of many stay finite. */
static inline double lof_bounded_scaled(const LofScaling *scaling, int32_t column, double value)
{
    double scaled = lof_scaled(scaling, column, value);
    return LOF_CLAMP(scaled, -1e280, 1e280);
}

#endif
