/*
 * A pivoted Cholesky factorisation of the correlation matrix. Where that is nearly singular, its
 * digits cannot tell a dependent column from one that a sentinel has dwarfed. The rows are then
 * reduced to their components first, and those are whitened.
 */
#include "core/space/whiten.h"

#include <string.h>

#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/space/pseudo_inverse.h"

/* Shares of a column's variance that the others leave unexplained. */
#define DOUBTFUL 1e-6
#define ROUNDING 1e-14

#define BLOCK_VALUES 32768

typedef struct ProductJob {
    int32_t dims;
    int32_t count;
    double *block; /* rows, standardised */
    double *sums;
    double *partial; /* summing by blocks keeps the rounding small */
} ProductJob;

static void add_products(void *argument, int worker, int64_t begin, int64_t end)
{
    const ProductJob *job = argument;
    size_t dims = job->dims;
    double *partial = job->partial + worker * (dims + 8);
    for (int32_t j = (int32_t) begin; j < end; j++) {
        memset(partial, 0, (j + 1) * sizeof *partial);
        for (int32_t i = 0; i < job->count; i++)
            lof_add_multiple(partial, job->block + i * dims, job->block[i * dims + j], j + 1);
        lof_add_multiple(job->sums + j * dims, partial, 1, j + 1);
    }
}

/* The lower triangle of the sample covariance of the standardised columns. */
static double *covariance(LofEnv *env, const LofColumns *columns, const LofScaling *standard)
{
    const LofRows *rows = &columns->rows;
    size_t dims = rows->dims;
    int32_t capacity = LOF_CLAMP(BLOCK_VALUES / LOF_MAX(rows->dims, 1), 64, 1024);
    /* One more column, of ones, gives the sums that correct the means' rounding. */
    ProductJob job = {.dims = rows->dims + 1};
    job.block = LOF_NEW(env, double, (dims + 1) * capacity);
    job.sums = LOF_NEW_ZEROED(env, double, (dims + 1) * (dims + 1));
    job.partial = LOF_NEW(env, double, (dims + 9) * env->host.threads);
    for (int32_t row = 0; row < rows->count && lof_ok(env);) {
        for (job.count = 0; job.count < capacity && row < rows->count; row++) {
            if (columns->status[row] == LOF_ROW_MISSING)
                continue;
            double *values = job.block + job.count++ * (dims + 1);
            for (int32_t j = 0; j < rows->dims; j++)
                values[j] = lof_scaled(standard, j, rows->values[row * dims + j]);
            values[dims] = 1;
        }
        lof_parallel(env, job.dims, 0.1 * job.count * job.dims, add_products, &job);
    }
    if (!lof_ok(env))
        return NULL;

    const double *totals = job.sums + dims * (dims + 1);
    double count = totals[dims];
    for (size_t i = 0; i < dims && lof_checkpoint(env); i++) {
        for (size_t j = 0; j <= i; j++) {
            double sum = job.sums[i * (dims + 1) + j] - totals[i] * totals[j] / count;
            job.sums[i * dims + j] = sum / (count - 1);
        }
    }
    lof_free(env, job.block);
    lof_free(env, job.partial);
    return job.sums;
}

/* Takes the part of column `pivot` that the components so far do not explain. */
static void add_component(LofFactors *factors, const double *matrix, int32_t pivot)
{
    size_t dims = factors->dims;
    double *loading = lof_next_loading(factors);
    for (int32_t j = 0; j < factors->dims; j++)
        loading[j] = matrix[LOF_MAX(j, pivot) * dims + LOF_MIN(j, pivot)];
    for (int32_t c = 0; c < factors->rank; c++)
        lof_add_multiple(loading, factors->loadings + c * dims,
                         -factors->loadings[c * dims + pivot], factors->dims);
    lof_multiply(loading, 1 / sqrt(loading[pivot]), factors->dims);
    lof_factors_add(factors, pivot);
}

/* Finds components of unit variance, as long as some column has more than `least` unexplained. */
static bool factorise(LofEnv *env, LofFactors *factors, const LofColumns *columns,
                      LofScaling *standard, double least)
{
    int32_t dims = columns->rows.dims;
    if (!lof_column_scaling(env, columns, LOF_SCALE_STANDARD, standard))
        return false;
    double *matrix = covariance(env, columns, standard);
    double *unexplained = LOF_NEW(env, double, dims);
    if (!lof_factors_begin(env, factors, standard, dims, dims))
        return false;
    for (size_t j = 0; j < (size_t) dims; j++)
        unexplained[j] = matrix[j * dims + j];
    while (lof_checkpoint(env)) {
        int32_t pivot = 0;
        for (int32_t j = 1; j < dims; j++)
            pivot = unexplained[j] > unexplained[pivot] ? j : pivot;
        if (unexplained[pivot] <= least)
            break;
        const double *loading = lof_next_loading(factors);
        add_component(factors, matrix, pivot);
        for (int32_t j = 0; j < dims; j++)
            unexplained[j] = factors->settled[j] ? 0 : unexplained[j] - loading[j] * loading[j];
    }
    lof_free(env, unexplained);
    lof_free(env, matrix);
    return lof_ok(env);
}

/* Spreads in one weighted unit of each column, relative to the greatest such. */
static double *relative_units(LofEnv *env, const LofScaling *scaling, const double *weights,
                              int32_t dims)
{
    double *units = LOF_NEW(env, double, dims);
    if (!units)
        return NULL;
    double greatest = DBL_MIN;
    for (int32_t j = 0; j < dims; j++) {
        units[j] = weights[j] > 0 ? lof_saturate(scaling->weights[j] / weights[j]) : 0;
        greatest = LOF_MAX(units[j], greatest);
    }
    for (int32_t j = 0; j < dims; j++)
        units[j] = LOF_MAX(units[j] / greatest, 1e-100);
    return units;
}

/* Replaces the formulas with mixtures of them, under which the rows' components are white. */
static bool whiten_components(LofEnv *env, LofFactors *factors, LofRows components)
{
    size_t dims = factors->dims;
    LofColumns columns = {components, LOF_NEW_ZEROED(env, uint8_t, components.count)};
    double *formulas = LOF_NEW_ZEROED(env, double, (factors->rank * dims));
    LofScaling standard;
    LofFactors mixtures;
    if (!lof_ok(env) || !factorise(env, &mixtures, &columns, &standard, ROUNDING))
        return false;
    for (size_t i = 0; i < (size_t) mixtures.rank && lof_checkpoint(env); i++) {
        for (size_t c = 0; c < (size_t) factors->rank; c++)
            lof_add_multiple(formulas + i * dims, factors->formulas + c * dims,
                             mixtures.formulas[i * factors->rank + c] * standard.weights[c],
                             factors->dims);
    }
    lof_factors_free(env, &mixtures);
    lof_free(env, (void *) columns.status);
    lof_free(env, factors->formulas);
    factors->formulas = formulas;
    factors->rank = mixtures.rank;
    return lof_ok(env);
}

static bool factorise_carefully(LofEnv *env, LofFactors *factors, const LofColumns *columns,
                                LofScaling *scaling, const double *weights)
{
    if (!lof_column_scaling(env, columns, LOF_SCALE_ROBUST, scaling))
        return false;
    LofRows components = lof_factors_by_elimination(env, factors, columns, scaling);
    double *units = relative_units(env, scaling, weights, columns->rows.dims);
    if (!lof_ok(env) || !lof_project_formulas(env, factors, units) ||
        (factors->rank > 0 && !whiten_components(env, factors, components)))
        return false;
    lof_free(env, units);
    lof_free(env, (void *) components.values);
    return true;
}

bool lof_whitening_fit(LofEnv *env, const LofColumns *columns, const double *weights,
                       LofWhitening *whitening)
{
    int32_t dims = columns->rows.dims;
    LofScaling *scaling = &whitening->scaling;
    LofFactors factors = {0};
    int32_t usable = 0;
    for (int32_t row = 0; row < columns->rows.count && usable <= dims; row++)
        usable += columns->status[row] != LOF_ROW_MISSING;
    bool may_be_regular = usable > dims;
    if (may_be_regular && !factorise(env, &factors, columns, scaling, DOUBTFUL))
        return false;
    if (!may_be_regular || memchr(factors.settled, false, dims)) {
        lof_factors_free(env, &factors);
        if (!factorise_carefully(env, &factors, columns, scaling, weights))
            return false;
    }

    /* A sentinel drags the mean away from the other rows, which would lose their digits. */
    lof_free(env, scaling->centres);
    scaling->centres = lof_column_medians(env, columns);
    whitening->dims = dims;
    whitening->rank = LOF_MAX(factors.rank, 1);
    whitening->matrix = LOF_NEW_ZEROED(env, double, (size_t) dims * whitening->rank);
    for (int32_t c = 0; c < factors.rank && lof_checkpoint(env); c++) {
        for (size_t j = 0; j < (size_t) dims; j++)
            whitening->matrix[j * whitening->rank + c] = factors.formulas[(size_t) c * dims + j];
    }
    lof_factors_free(env, &factors);
    return lof_ok(env);
}

void lof_whitening_add_constants(LofWhitening *whitening)
{
    int32_t constants = 0;
    for (int32_t j = 0; j < whitening->dims; j++)
        constants += lof_whitening_is_constant(whitening, j);
    whitening->mixed = LOF_MIN(whitening->rank, whitening->dims - constants);
    whitening->width = whitening->mixed + constants;
}

static double scaled_constant(const LofWhitening *whitening, int32_t column, double value)
{
    double centre = whitening->scaling.centres[column];
    double weight = lof_saturate(1 / lof_least_change(centre));
    return lof_bounded_scaled(&(LofScaling){&centre, &weight}, 0, value);
}

void lof_whiten(const LofWhitening *whitening, const double *row, double *point)
{
    int32_t mixed = whitening->mixed;
    memset(point, 0, mixed * sizeof *point);
    for (int32_t j = 0, own = mixed; j < whitening->dims; j++) {
        if (lof_whitening_is_constant(whitening, j))
            point[own++] = scaled_constant(whitening, j, row[j]);
        else
            lof_add_multiple(point, whitening->matrix + (size_t) j * whitening->rank,
                             lof_bounded_scaled(&whitening->scaling, j, row[j]), mixed);
    }
    /* A stored model's matrix may hold any finite numbers. */
    for (int32_t c = 0; c < mixed; c++)
        point[c] = lof_saturate(point[c]);
}
