/*
 * A pivoted Cholesky factorisation of the correlation matrix, so that neither the columns' units
 * nor their order decides the rank.
 */
#include "whiten.h"

#include <string.h>

#include "analysis.h"
#include "numbers.h"
#include "parallel.h"

/* A column depends on others when they leave less than this share of its variance unexplained. */
#define DEPENDENT 1e-12
#define BLOCK_VALUES 32768

/* Vectors of `dims` values, one after another. */
typedef struct Factors {
    int32_t dims;
    int32_t rank;
    double *loadings; /* how much of each component each column holds */
    double *formulas; /* each component as a sum of columns */
    bool *settled;    /* columns that are constant, or gave a component */
} Factors;

static void multiply(double *vector, double factor, int32_t count)
{
    for (int32_t j = 0; j < count; j++)
        vector[j] *= factor;
}

typedef struct ProductJob {
    int32_t dims;
    int32_t count;
    double *block; /* rows, standardised */
    double *sums;
    double *partial; /* summing by blocks keeps the rounding far below DEPENDENT */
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
    int32_t capacity = LOF_CLAMP(BLOCK_VALUES / rows->dims, 64, 1024);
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
static void add_component(Factors *factors, const double *matrix, int32_t pivot, double variance)
{
    size_t dims = factors->dims;
    double *loading = factors->loadings + factors->rank * dims;
    double *formula = factors->formulas + factors->rank * dims;
    for (int32_t j = 0; j < factors->dims; j++) {
        loading[j] = matrix[LOF_MAX(j, pivot) * dims + LOF_MIN(j, pivot)];
        formula[j] = j == pivot;
    }
    for (int32_t c = 0; c < factors->rank; c++) {
        double held = factors->loadings[c * dims + pivot];
        lof_add_multiple(loading, factors->loadings + c * dims, -held, factors->dims);
        lof_add_multiple(formula, factors->formulas + c * dims, -held, factors->dims);
    }
    multiply(loading, 1 / sqrt(variance), factors->dims);
    multiply(formula, 1 / sqrt(variance), factors->dims);
    factors->settled[pivot] = true;
    factors->rank++;
}

static bool factorise(LofEnv *env, const double *matrix, int32_t max_rank, Factors *factors)
{
    size_t dims = factors->dims;
    double *unexplained = LOF_NEW(env, double, dims);
    factors->loadings = LOF_NEW(env, double, (max_rank * dims));
    factors->formulas = LOF_NEW(env, double, (max_rank * dims));
    factors->settled = LOF_NEW(env, bool, dims);
    if (!lof_ok(env))
        return false;
    for (size_t j = 0; j < dims; j++) {
        unexplained[j] = matrix[j * dims + j];
        factors->settled[j] = unexplained[j] == 0;
    }
    while (factors->rank < max_rank && lof_checkpoint(env)) {
        int32_t pivot = 0;
        for (int32_t j = 1; j < factors->dims; j++)
            pivot = unexplained[j] > unexplained[pivot] ? j : pivot;
        if (unexplained[pivot] <= DEPENDENT)
            break;
        const double *loading = factors->loadings + factors->rank * dims;
        add_component(factors, matrix, pivot, unexplained[pivot]);
        for (size_t j = 0; j < dims; j++)
            unexplained[j] = factors->settled[j] ? 0 : unexplained[j] - loading[j] * loading[j];
    }
    lof_free(env, unexplained);
    return lof_ok(env);
}

/*
 * Each dependent column gives a constraint that the fitted rows obey. A new row may break it; the
 * pseudo-inverse measures its orthogonal projection onto them. `units` turn standard deviations
 * into the units in which it is orthogonal.
 */
static bool project_formulas(LofEnv *env, Factors *factors, const double *units, double *basis)
{
    size_t dims = factors->dims;
    double *dual = LOF_NEW(env, double, dims);
    double *next = basis;
    for (int32_t column = 0; column < factors->dims && lof_checkpoint(env); column++) {
        if (factors->settled[column])
            continue;
        for (int32_t j = 0; j < factors->dims; j++)
            next[j] = j == column;
        for (int32_t c = 0; c < factors->rank; c++)
            lof_add_multiple(next, factors->formulas + c * dims,
                             -factors->loadings[c * dims + column], factors->dims);
        for (size_t j = 0; j < dims; j++)
            next[j] *= units[j];
        for (const double *earlier = basis; earlier < next; earlier += dims)
            lof_add_multiple(next, earlier, -lof_dot(next, earlier, factors->dims), factors->dims);
        double length = sqrt(lof_dot(next, next, factors->dims));
        if (!isnormal(length))
            continue;
        multiply(next, 1 / length, factors->dims);
        next += dims;
    }
    for (int32_t c = 0; c < factors->rank && next > basis && lof_checkpoint(env); c++) {
        double *formula = factors->formulas + c * dims;
        for (size_t j = 0; j < dims; j++)
            dual[j] = formula[j] * units[j];
        for (const double *constraint = basis; constraint < next; constraint += dims) {
            double overlap = lof_dot(dual, constraint, factors->dims);
            for (size_t j = 0; j < dims; j++)
                formula[j] -= overlap * constraint[j] / units[j];
        }
    }
    lof_free(env, dual);
    return lof_ok(env);
}

/* Standard deviations in one weighted unit of each column, relative to the greatest such. */
static double *relative_units(LofEnv *env, const LofScaling *standard, const double *weights,
                              int32_t dims)
{
    double *units = LOF_NEW(env, double, dims);
    if (!units)
        return NULL;
    double greatest = DBL_MIN;
    for (int32_t j = 0; j < dims; j++) {
        units[j] = weights[j] > 0 ? lof_saturate(standard->weights[j] / weights[j]) : 0;
        greatest = LOF_MAX(units[j], greatest);
    }
    for (int32_t j = 0; j < dims; j++)
        units[j] = LOF_MAX(units[j] / greatest, 1e-100);
    return units;
}

bool lof_whitening_fit(LofEnv *env, const LofColumns *columns, const double *weights,
                       LofWhitening *whitening)
{
    int32_t dims = columns->rows.dims;
    LofScaling *scaling = &whitening->scaling;
    if (!lof_column_scaling(env, columns, LOF_SCALE_STANDARD, scaling))
        return false;
    Factors factors = {.dims = dims};
    double *matrix = covariance(env, columns, scaling);
    double *units = relative_units(env, scaling, weights, dims);
    if (!lof_ok(env) || !factorise(env, matrix, LOF_MIN(dims, columns->rows.count), &factors) ||
        !project_formulas(env, &factors, units, matrix))
        return false;
    lof_free(env, matrix);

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
    lof_free(env, units);
    lof_free(env, factors.loadings);
    lof_free(env, factors.formulas);
    lof_free(env, factors.settled);
    return lof_ok(env);
}

void lof_whiten(const LofWhitening *whitening, const double *row, double *point)
{
    memset(point, 0, whitening->rank * sizeof *point);
    for (int32_t j = 0; j < whitening->dims; j++) {
        /* Only a new row can be this many standard deviations out; the sum must stay finite. */
        double value = lof_scaled(&whitening->scaling, j, row[j]);
        lof_add_multiple(point, whitening->matrix + (size_t) j * whitening->rank,
                         LOF_CLAMP(value, -1e280, 1e280), whitening->rank);
    }
    /* A stored model's matrix may hold any finite numbers. */
    for (int32_t c = 0; c < whitening->rank; c++)
        point[c] = lof_saturate(point[c]);
}
