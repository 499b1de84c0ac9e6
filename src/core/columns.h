/* Statistics of the columns of rows. Each leaves out missing rows, and missing values. */
#ifndef LOF_COLUMNS_H
#define LOF_COLUMNS_H

#include "env.h"
#include "options.h"

typedef struct LofColumns {
    LofRows rows;
    const uint8_t *status; /* a LofRowStatus for each row */
} LofColumns;

/* A value is scaled as (value - centre) * weight. A constant column has weight 0. */
typedef struct LofScaling {
    double *centres;
    double *weights;
} LofScaling;

/* Each column's median, or 0 if it has no value. */
double *lof_column_medians(LofEnv *env, const LofColumns *columns);

bool lof_column_scaling(LofEnv *env, const LofColumns *columns, LofScale scale,
                        LofScaling *scaling);

double *lof_unit_weights(LofEnv *env, int32_t count);

/* Half the interquartile range, which cannot overflow. */
double lof_column_half_iqr(LofEnv *env, const LofColumns *columns, int32_t column);

/* How many columns hold more than one value. No value may be missing. */
int32_t lof_varying_columns(LofEnv *env, const LofColumns *columns);

/* A value's scaled form, with no overflow on the way. */
static inline double lof_scaled(const LofScaling *scaling, int32_t column, double value)
{
    return (value / 2 - scaling->centres[column] / 2) * scaling->weights[column] * 2;
}

#endif
