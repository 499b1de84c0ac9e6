/* Columns as sums of fewer components, which shows the columns that depend on others. */
#ifndef LOF_FACTORS_H
#define LOF_FACTORS_H

#include "core/space/columns.h"

/* A column depends on others if they leave no row this much of its spread, as `real` can. */
#define LOF_DEPENDENT 3e-6

/* Vectors of `dims` values, one after another, in the units of scaled columns. */
typedef struct LofFactors {
    int32_t dims;
    int32_t rank;
    double *loadings; /* how much of each component each column holds */
    double *formulas; /* each component as a sum of columns */
    bool *settled;    /* columns that are constant, or gave a component */
} LofFactors;

/* Makes room for `most` components, and settles the constant columns. */
bool lof_factors_begin(LofEnv *env, LofFactors *factors, const LofScaling *scaling, int32_t dims,
                       int32_t most);
void lof_factors_free(LofEnv *env, const LofFactors *factors);

static inline double *lof_next_loading(const LofFactors *factors)
{
    return factors->loadings + (size_t) factors->rank * factors->dims;
}

/* Adds the component whose loading has been written, from what is left of column `pivot`. */
void lof_factors_add(LofFactors *factors, int32_t pivot);

/* Subtracts a multiple of a vector. Where that leaves only rounding, it leaves 0. */
void lof_take_multiple(double *restrict left, const double *restrict vector, double factor,
                       int32_t dims);

/*
 * Gaussian elimination with complete pivoting. It takes out a row with sentinels first, and
 * exactly, so such a row costs the others no digits. Returns a new matrix with every usable row's
 * components, which lie in [-1, 1].
 */
LofRows lof_factors_by_elimination(LofEnv *env, LofFactors *factors, const LofColumns *columns,
                                   const LofScaling *scaling);

#endif
