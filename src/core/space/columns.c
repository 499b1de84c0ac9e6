#include "core/space/columns.h"

#include "core/base/numbers.h"
#include "core/base/order.h"
#include "core/base/parallel.h"
#include "core/space/float4_rows.h"

#define VALUE_COST 12 /* nanoseconds to copy a value and select among them */

/* Half of a spread never overflows. */
typedef struct Summary {
    double centre;
    double half_spread;
} Summary;

/* It may overwrite the values, of which there is at least one. */
typedef Summary (*Summarise)(LofEnv *env, double *values, int32_t count);

static Summary summarise_median(LofEnv *env, double *values, int32_t count)
{
    return (Summary){.centre = lof_quantile(env, values, count, 0.5)};
}

static Summary summarise_range(LofEnv *env, double *values, int32_t count)
{
    double low = values[0];
    double high = values[0];
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 1); i++) {
        low = LOF_MIN(values[i], low);
        high = LOF_MAX(values[i], high);
    }
    return (Summary){low, high / 2 - low / 2};
}

/* Works on values mapped to [0, 1], whose squares neither overflow nor vanish. */
static Summary summarise_moments(LofEnv *env, double *values, int32_t count)
{
    Summary range = summarise_range(env, values, count);
    if (range.half_spread == 0)
        return range;
    double mean = 0;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 2); i++) {
        values[i] = (values[i] / 2 - range.centre / 2) / range.half_spread;
        mean += values[i];
    }
    mean /= count;
    double squares = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 1); i++)
        squares += (values[i] - mean) * (values[i] - mean);
    double half_offset = mean * range.half_spread;
    return (Summary){range.centre + half_offset + half_offset,
                     sqrt(squares / count) * range.half_spread};
}

static Summary summarise_quartiles(LofEnv *env, double *values, int32_t count)
{
    double low = lof_quantile(env, values, count, 0.25);
    return (Summary){.half_spread = lof_quantile(env, values, count, 0.75) / 2 - low / 2};
}

static Summary summarise_robustly(LofEnv *env, double *values, int32_t count)
{
    Summary summary = summarise_median(env, values, count);
    summary.half_spread = summarise_quartiles(env, values, count).half_spread;
    if (summary.half_spread > 0)
        return summary;

    int32_t deviating = 0;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 1); i++) {
        values[deviating] = fabs(values[i] / 2 - summary.centre / 2);
        deviating += values[deviating] > 0;
    }
    if (deviating > 0)
        summary.half_spread = lof_select(env, values, deviating, (deviating - 1) / 2);
    return summary;
}

static Summary summarise_column(LofEnv *env, const LofColumns *columns, int32_t column,
                                Summarise summarise, double *values)
{
    const LofRows *rows = &columns->rows;
    int32_t count = 0;
    int64_t spent = 0;
    for (int32_t row = 0; row < rows->count && lof_pace(env, &spent, 4); row++) {
        values[count] = lof_value(rows, row, column);
        count += !isnan(values[count]) && columns->status[row] != LOF_ROW_MISSING;
    }
    return count > 0 ? summarise(env, values, count) : (Summary){0, 0};
}

typedef struct ColumnJob {
    LofEnv *env;
    const LofColumns *columns;
    Summarise summarise;
    LofScaling *scaling;
    double **copies; /* one column's worth for each worker */
} ColumnJob;

static void summarise_columns(void *argument, int worker, int64_t begin, int64_t end)
{
    ColumnJob *job = argument;
    if (!job->copies[worker])
        job->copies[worker] = LOF_NEW(job->env, double, job->columns->rows.count);
    for (int32_t column = (int32_t) begin; column < end && lof_ok(job->env); column++) {
        Summary summary =
            summarise_column(job->env, job->columns, column, job->summarise, job->copies[worker]);
        job->scaling->centres[column] = summary.centre;
        job->scaling->weights[column] =
            summary.half_spread > 0 ? lof_saturate(0.5 / summary.half_spread) : 0;
    }
}

static bool summarise_all(LofEnv *env, const LofColumns *columns, Summarise summarise,
                          LofScaling *scaling)
{
    scaling->centres = LOF_NEW(env, double, columns->rows.dims);
    scaling->weights = LOF_NEW(env, double, columns->rows.dims);
    ColumnJob job = {env, columns, summarise, scaling,
                     LOF_NEW_ZEROED(env, double *, env->host.threads)};
    double column_cost = (double) columns->rows.count * VALUE_COST;
    if (!lof_parallel(env, columns->rows.dims, column_cost, summarise_columns, &job))
        return false;
    for (int worker = 0; worker < env->host.threads; worker++)
        lof_free(env, job.copies[worker]);
    lof_free(env, job.copies);
    return true;
}

double *lof_column_medians(LofEnv *env, const LofColumns *columns)
{
    LofScaling scaling;
    if (!summarise_all(env, columns, summarise_median, &scaling))
        return NULL;
    lof_free(env, scaling.weights);
    return scaling.centres;
}

bool lof_column_scaling(LofEnv *env, const LofColumns *columns, LofScale scale, LofScaling *scaling)
{
    static const Summarise summaries[] = {[LOF_SCALE_STANDARD] = summarise_moments,
                                          [LOF_SCALE_MINMAX] = summarise_range,
                                          [LOF_SCALE_ROBUST] = summarise_robustly};
    if (scale != LOF_SCALE_NONE)
        return summarise_all(env, columns, summaries[scale], scaling);
    scaling->centres = LOF_NEW_ZEROED(env, double, columns->rows.dims);
    scaling->weights = lof_unit_weights(env, columns->rows.dims);
    return lof_ok(env);
}

double *lof_unit_weights(LofEnv *env, int32_t count)
{
    double *weights = LOF_NEW(env, double, count);
    for (int32_t j = 0; weights && j < count; j++)
        weights[j] = 1;
    return weights;
}

void lof_weigh_constants(const LofScaling *scaling, int32_t dims)
{
    for (int32_t j = 0; j < dims; j++) {
        if (scaling->weights[j] == 0)
            scaling->weights[j] = lof_saturate(1 / lof_least_change(scaling->centres[j]));
    }
}

int32_t lof_varying_columns(LofEnv *env, const LofColumns *columns)
{
    const LofRows *rows = &columns->rows;
    int32_t *constant = LOF_NEW(env, int32_t, rows->dims);
    if (!constant)
        return 0;
    for (int32_t j = 0; j < rows->dims; j++)
        constant[j] = j;

    int32_t count = rows->dims;
    int32_t first = -1;
    int64_t spent = 0;
    for (int32_t row = 0; row < rows->count && count > 0 && lof_pace(env, &spent, count); row++) {
        if (columns->status[row] == LOF_ROW_MISSING)
            continue;
        first = first < 0 ? row : first;
        for (int32_t i = count - 1; i >= 0; i--) {
            if (lof_value(rows, row, constant[i]) != lof_value(rows, first, constant[i]))
                constant[i] = constant[--count];
        }
    }
    lof_free(env, constant);
    return rows->dims - count;
}
