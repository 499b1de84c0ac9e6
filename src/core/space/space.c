#include "core/space/space.h"

#include "core/base/parallel.h"

typedef struct RowJob {
    const LofEnv *env;
    const LofSpace *space;
    LofRows rows;
    uint8_t *status;
    double *output;
    LofDirections *directions;
} RowJob;

static void fill(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const RowJob *job = argument;
    for (int64_t row = begin; row < end; row++) {
        double *filled = job->output + row * job->rows.dims;
        const double *values = lof_read_row(job->env, &job->rows, row, filled);
        for (int32_t j = 0; j < job->rows.dims; j++)
            filled[j] = isnan(values[j]) ? job->space->medians[j] : values[j];
    }
}

/* Points the job at a filled copy of its rows, if any has a gap to fill, and returns the copy. */
static double *fill_gaps(LofEnv *env, RowJob *job)
{
    if (!lof_ok(env) || !memchr(job->status, LOF_ROW_FILLED, job->rows.count))
        return NULL;
    job->output = LOF_NEW(env, double, (size_t) job->rows.count * job->rows.dims);
    lof_parallel(env, job->rows.count, job->rows.dims, fill, job);
    job->rows = (LofRows){job->output, .count = job->rows.count, .dims = job->rows.dims};
    return job->output;
}

static void transform(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const RowJob *job = argument;
    const LofSpace *space = job->space;
    for (int64_t row = begin; row < end; row++) {
        const double *values = job->rows.values + row * job->rows.dims;
        double *point = job->output + row * space->geometry.width;
        if (job->status[row] == LOF_ROW_MISSING)
            memset(point, 0, space->geometry.width * sizeof *point);
        else if (!lof_metrics[space->metric].embed(job->env, space, values, point))
            job->status[row] = LOF_ROW_MISSING;
    }
}

static void find_lengths(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const RowJob *job = argument;
    double room[job->rows.dims];
    for (int64_t row = begin; row < end; row++) {
        LofLength *length = &job->directions->lengths[row];
        *length = job->env->kernel->direction(&job->space->scaling,
                                              lof_read_row(job->env, &job->rows, row, room),
                                              job->rows.dims, room);
        if (length->largest == 0)
            job->status[row] = LOF_ROW_MISSING;
    }
}

static LofRows direct_float4s(LofEnv *env, RowJob *job)
{
    LofRows rows = job->rows;
    job->directions = lof_alloc(env, 1, sizeof(LofDirections) + rows.count * sizeof(LofLength));
    if (!lof_parallel(env, rows.count, 20 + 1.5 * rows.dims, find_lengths, job))
        return (LofRows){0};
    job->directions->scaling = job->space->scaling;
    rows.float4s.directions = job->directions;
    return rows;
}

static LofRows embed_filled(LofEnv *env, RowJob *job, double *filled_copy, double *overwritable)
{
    const LofSpace *space = job->space;
    if (!lof_metrics[space->metric].embed)
        return lof_ok(env) ? job->rows : (LofRows){0};
    if (job->rows.float4s.values)
        return direct_float4s(env, job);
    double passes = space->metric == LOF_MAHALANOBIS ? 0.2 * space->whitening.rank : 1.5;
    double *room = filled_copy ? filled_copy : overwritable;
    job->output = space->metric == LOF_COSINE && room
                      ? room
                      : LOF_NEW(env, double, (size_t) job->rows.count * space->geometry.width);
    if (!lof_parallel(env, job->rows.count, 20 + passes * job->rows.dims, transform, job))
        return (LofRows){0};
    if (job->output != filled_copy)
        lof_free(env, filled_copy);
    return (LofRows){job->output, .count = job->rows.count, .dims = space->geometry.width};
}

static LofGeometry geometry_of(LofEnv *env, const LofSpace *space, int32_t columns,
                               const LofOptions *options)
{
    const LofMetricInfo *metric = &lof_metrics[space->metric];
    int32_t dims = space->metric == LOF_MAHALANOBIS ? space->whitening.width : columns;
    double p = metric->p > 0 ? metric->p : options->p;
    LofGeometry geometry = {.dims = metric->dims ? metric->dims : dims,
                            .width = metric->width ? metric->width : dims,
                            .p = p,
                            .form = metric->form,
                            .slack = metric->slack};
    geometry.norm = p == 2     ? LOF_NORM_2
                    : p == 1   ? LOF_NORM_1
                    : isinf(p) ? LOF_NORM_MAX
                               : LOF_NORM_P;
    geometry.weights =
        metric->embed ? lof_unit_weights(env, geometry.dims) : space->scaling.weights;
    return geometry;
}

bool lof_space_complete(LofEnv *env, LofSpace *space, int32_t dims, const LofOptions *options)
{
    if (space->metric == LOF_MAHALANOBIS)
        lof_whitening_add_constants(&space->whitening);
    lof_weigh_constants(&space->scaling, dims);
    space->geometry = geometry_of(env, space, dims, options);
    return lof_ok(env);
}

double lof_space_least_change(const LofSpace *space, const double *point)
{
    const LofGeometry *geometry = &space->geometry;
    if (space->metric == LOF_MAHALANOBIS)
        return 1;
    if (geometry->form != LOF_FORM_NORM)
        return lof_distance_of_norm(geometry, lof_least_change(1));
    double most = DBL_MIN;
    for (int32_t j = 0; j < geometry->dims; j++)
        most = LOF_MAX(lof_least_change(point[j]) * geometry->weights[j], most);
    return lof_saturate(most);
}

LofRows lof_space_fit(LofEnv *env, LofSpace *space, const LofRows *rows, uint8_t *status,
                      const LofOptions *options, double *overwritable)
{
    *space = (LofSpace){.metric = options->metric};
    RowJob job = {.env = env, .space = space, .rows = *rows, .status = status};
    if (options->missing == LOF_MISSING_MEDIAN)
        space->medians = lof_column_medians(env, &(LofColumns){*rows, status});
    double *filled_copy = fill_gaps(env, &job);

    LofColumns columns = {job.rows, status};
    space->varying = lof_varying_columns(env, &columns);
    if (!lof_column_scaling(env, &columns, options->scale, &space->scaling))
        return (LofRows){0};
    if (space->metric == LOF_MAHALANOBIS &&
        !lof_whitening_fit(env, &columns, space->scaling.weights, &space->whitening))
        return (LofRows){0};
    return lof_space_complete(env, space, rows->dims, options)
               ? embed_filled(env, &job, filled_copy, overwritable)
               : (LofRows){0};
}

LofRows lof_space_embed(LofEnv *env, const LofSpace *space, const LofRows *rows, uint8_t *status)
{
    RowJob job = {.env = env, .space = space, .rows = *rows, .status = status};
    return embed_filled(env, &job, fill_gaps(env, &job), NULL);
}
