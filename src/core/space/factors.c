#include "core/space/factors.h"

#include "core/base/parallel.h"

/* A difference this far below its terms is their rounding. */
#define CANCELLED 1e-13

bool lof_factors_begin(LofEnv *env, LofFactors *factors, const LofScaling *scaling, int32_t dims,
                       int32_t most)
{
    *factors = (LofFactors){.dims = dims,
                            .loadings = LOF_NEW(env, double, ((size_t) most * dims)),
                            .formulas = LOF_NEW(env, double, ((size_t) most * dims)),
                            .settled = LOF_NEW(env, bool, dims)};
    for (int32_t j = 0; lof_ok(env) && j < dims; j++)
        factors->settled[j] = scaling->weights[j] == 0;
    return lof_ok(env);
}

void lof_factors_free(LofEnv *env, const LofFactors *factors)
{
    lof_free(env, factors->loadings);
    lof_free(env, factors->formulas);
    lof_free(env, factors->settled);
}

void lof_factors_add(LofFactors *factors, int32_t pivot)
{
    size_t dims = factors->dims;
    double *formula = factors->formulas + factors->rank * dims;
    for (int32_t j = 0; j < factors->dims; j++)
        formula[j] = j == pivot;
    for (int32_t c = 0; c < factors->rank; c++)
        lof_add_multiple(formula, factors->formulas + c * dims,
                         -factors->loadings[c * dims + pivot], factors->dims);
    lof_multiply(formula, 1 / lof_next_loading(factors)[pivot], factors->dims);
    factors->settled[pivot] = true;
    factors->rank++;
}

void lof_take_multiple(double *restrict left, const double *restrict vector, double factor,
                       int32_t dims)
{
    for (int32_t j = 0; j < dims; j++) {
        double rest = left[j] - factor * vector[j];
        left[j] = fabs(rest) > CANCELLED * fabs(left[j]) ? rest : 0;
    }
}

typedef struct Elimination {
    const LofFactors *factors;
    int32_t count;
    double *left;    /* of each usable row, by the components so far */
    double *largest; /* the greatest magnitude in each row of that */
    double *components;
    int32_t most; /* room for each row in `components` */
    int32_t pivot;
} Elimination;

/* Measures rows from the most central one, since medians need not obey the rows' constraints. */
static void gather_rows(LofEnv *env, Elimination *job, const LofColumns *columns,
                        const LofScaling *scaling)
{
    const LofRows *rows = &columns->rows;
    LofScaling from_row = *scaling;
    double least = INFINITY;
    int64_t spent = 0;
    for (int pass = 0; pass < 2; pass++) {
        job->count = 0;
        for (int32_t row = 0; row < rows->count && lof_pace(env, &spent, rows->dims); row++) {
            if (columns->status[row] == LOF_ROW_MISSING)
                continue;
            const double *values = rows->values + (size_t) row * rows->dims;
            double *left = job->left + (size_t) job->count * rows->dims;
            for (int32_t j = 0; j < rows->dims; j++)
                left[j] = lof_bounded_scaled(pass == 0 ? scaling : &from_row, j, values[j]);
            double largest = job->largest[job->count++] = lof_largest_magnitude(left, rows->dims);
            if (pass == 0 && largest < least) {
                least = largest;
                from_row.centres = (double *) values;
            }
        }
    }
}

static void eliminate(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Elimination *job = argument;
    int32_t dims = job->factors->dims;
    const double *loading = lof_next_loading(job->factors);
    for (int64_t row = begin; row < end; row++) {
        double *left = job->left + row * dims;
        double held = left[job->pivot] / loading[job->pivot];
        job->components[row * job->most + job->factors->rank] = held;
        lof_take_multiple(left, loading, held, dims);
        job->largest[row] = lof_largest_magnitude(left, dims);
    }
}

/* Returns false if no row has enough left to be a component. */
static bool choose_pivot(Elimination *job)
{
    int32_t dims = job->factors->dims;
    int32_t best = 0;
    for (int32_t row = 1; row < job->count; row++)
        best = job->largest[row] > job->largest[best] ? row : best;
    if (job->largest[best] <= LOF_DEPENDENT)
        return false;
    const double *left = job->left + (size_t) best * dims;
    memcpy(lof_next_loading(job->factors), left, dims * sizeof *left);
    for (job->pivot = 0; fabs(left[job->pivot]) != job->largest[best];)
        job->pivot++;
    return true;
}

LofRows lof_factors_by_elimination(LofEnv *env, LofFactors *factors, const LofColumns *columns,
                                   const LofScaling *scaling)
{
    const LofRows *rows = &columns->rows;
    Elimination job = {factors, .most = LOF_MIN(rows->dims, rows->count)};
    job.left = LOF_NEW(env, double, (size_t) rows->count * rows->dims);
    job.largest = LOF_NEW(env, double, rows->count);
    job.components = LOF_NEW(env, double, (size_t) rows->count *job.most);
    if (!lof_factors_begin(env, factors, scaling, rows->dims, job.most))
        return (LofRows){0};
    gather_rows(env, &job, columns, scaling);
    while (lof_ok(env) && factors->rank < job.most && choose_pivot(&job) &&
           lof_parallel(env, job.count, 5 + rows->dims, eliminate, &job))
        lof_factors_add(factors, job.pivot);

    size_t rank = factors->rank;
    int64_t spent = 0;
    for (size_t row = 0; row < (size_t) job.count && lof_pace(env, &spent, 5 + job.most); row++)
        memmove(job.components + row * rank, job.components + row * job.most,
                rank * sizeof(double));
    lof_free(env, job.left);
    lof_free(env, job.largest);
    return (LofRows){job.components, job.count, .dims = factors->rank};
}
