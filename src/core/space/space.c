#include "core/space/space.h"

#include <string.h>

#include "core/base/kernel.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/space/globe.h"

typedef struct RowJob {
    const LofKernel *kernel;
    const LofOptions *options;
    const LofSpace *space;
    LofRows rows;
    uint8_t *status;
    double *output;
} RowJob;

static const double *row_values(const RowJob *job, int64_t row)
{
    return job->rows.values + (size_t) row * job->rows.dims;
}

static bool is_zero(const double *values, int32_t dims)
{
    int32_t j = 0;
    while (j < dims && values[j] == 0)
        j++;
    return j == dims;
}

static int64_t count_gaps(const double *values, int64_t count)
{
    uint64_t gaps = 0;
    for (int64_t i = 0; i < count; i++)
        gaps += lof_exponent_carry(&values[i]) >> 63;
    return (int64_t) gaps;
}

static void classify(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const RowJob *job = argument;
    int32_t dims = job->rows.dims;
    bool fills = job->options->missing == LOF_MISSING_MEDIAN;
    bool needs_direction =
        job->options->metric == LOF_COSINE && job->options->scale == LOF_SCALE_NONE;
    bool has_gaps = count_gaps(row_values(job, begin), (end - begin) * dims) > 0;

    memset(job->status + begin, LOF_ROW_OK, end - begin);
    for (int64_t row = begin; row < end && (has_gaps || needs_direction); row++) {
        int64_t gaps = has_gaps ? count_gaps(row_values(job, row), dims) : 0;
        if (gaps > 0)
            job->status[row] = fills && gaps < dims ? LOF_ROW_FILLED : LOF_ROW_MISSING;
        else if (needs_direction && is_zero(row_values(job, row), dims))
            job->status[row] = LOF_ROW_MISSING;
    }
}

uint8_t *lof_classify_rows(LofEnv *env, const LofRows *rows, const LofOptions *options)
{
    RowJob job = {.options = options, .rows = *rows, .status = LOF_NEW(env, uint8_t, rows->count)};
    return lof_parallel(env, rows->count, 0.4 * rows->dims, classify, &job) ? job.status : NULL;
}

LofCounts lof_count_rows(const uint8_t *status, int32_t count, const LofOptions *options)
{
    LofCounts counts = {0};
    for (int32_t row = 0; row < count; row++) {
        counts.filled += status[row] == LOF_ROW_FILLED;
        counts.missing += status[row] == LOF_ROW_MISSING;
    }
    counts.usable = count - counts.missing;
    counts.too_few = counts.usable < lof_fewest_rows(options);
    return counts;
}

static void fill(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const RowJob *job = argument;
    for (int64_t row = begin; row < end; row++) {
        const double *values = row_values(job, row);
        double *filled = job->output + row * job->rows.dims;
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
    job->rows.values = job->output;
    return job->output;
}

static void transform(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const RowJob *job = argument;
    const LofSpace *space = job->space;
    for (int64_t row = begin; row < end; row++) {
        const double *values = row_values(job, row);
        double *point = job->output + row * space->geometry.width;
        if (job->status[row] == LOF_ROW_MISSING)
            memset(point, 0, space->geometry.width * sizeof *point);
        else if (space->metric == LOF_HAVERSINE)
            lof_globe_point(values[0], values[1], point);
        else if (space->metric == LOF_MAHALANOBIS)
            lof_whiten(&space->whitening, values, point);
        else if (!job->kernel->direction(&space->scaling, values, job->rows.dims, point))
            job->status[row] = LOF_ROW_MISSING;
    }
}

static bool is_transformed(LofMetric metric)
{
    return metric == LOF_COSINE || metric == LOF_MAHALANOBIS || metric == LOF_HAVERSINE;
}

static const double *embed_filled(LofEnv *env, RowJob *job, double *filled_copy, double *spent)
{
    const LofSpace *space = job->space;
    if (!is_transformed(space->metric))
        return lof_ok(env) ? job->rows.values : NULL;
    double passes = space->metric == LOF_MAHALANOBIS ? 0.2 * space->whitening.rank : 1.5;
    double *room = filled_copy ? filled_copy : spent;
    job->kernel = env->kernel;
    job->output = space->metric == LOF_COSINE && room
                      ? room
                      : LOF_NEW(env, double, (size_t) job->rows.count * space->geometry.width);
    if (!lof_parallel(env, job->rows.count, 20 + passes * job->rows.dims, transform, job))
        return NULL;
    if (job->output != filled_copy)
        lof_free(env, filled_copy);
    return job->output;
}

static double exponent(const LofOptions *options)
{
    switch (options->metric) {
    case LOF_MANHATTAN:
        return 1;
    case LOF_CHEBYSHEV:
        return INFINITY;
    case LOF_MINKOWSKI:
        return options->p;
    default:
        return 2;
    }
}

static LofGeometry geometry_of(LofEnv *env, const LofSpace *space, int32_t dims,
                               const LofOptions *options)
{
    double p = exponent(options);
    LofGeometry geometry = {.dims = dims, .width = dims, .p = p};
    geometry.norm = p == 2     ? LOF_NORM_2
                    : p == 1   ? LOF_NORM_1
                    : isinf(p) ? LOF_NORM_MAX
                               : LOF_NORM_P;
    if (space->metric == LOF_COSINE) {
        geometry.form = LOF_FORM_HALF_SQUARE;
        geometry.slack = 1e-161; /* norms this close may have the same subnormal square */
    } else if (space->metric == LOF_MAHALANOBIS) {
        geometry.dims = geometry.width = space->whitening.rank;
    } else if (space->metric == LOF_HAVERSINE) {
        geometry.form = LOF_FORM_ARC;
        geometry.dims = LOF_GLOBE_DIMS;
        geometry.width = LOF_GLOBE_WIDTH;
        geometry.slack = LOF_GLOBE_SLACK;
    }
    geometry.weights = is_transformed(space->metric) ? lof_unit_weights(env, geometry.dims)
                                                     : space->scaling.weights;
    return geometry;
}

bool lof_space_complete(LofEnv *env, LofSpace *space, int32_t dims, const LofOptions *options)
{
    if (space->metric == LOF_MAHALANOBIS && !lof_whitening_add_constants(env, &space->whitening))
        return false;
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

const double *lof_space_fit(LofEnv *env, LofSpace *space, const LofRows *rows, uint8_t *status,
                            const LofOptions *options, double *spent)
{
    *space = (LofSpace){.metric = options->metric};
    RowJob job = {.space = space, .rows = *rows, .status = status};
    if (options->missing == LOF_MISSING_MEDIAN)
        space->medians = lof_column_medians(env, &(LofColumns){*rows, status});
    double *filled_copy = fill_gaps(env, &job);

    LofColumns columns = {job.rows, status};
    space->varying = lof_varying_columns(env, &columns);
    if (!lof_column_scaling(env, &columns, options->scale, &space->scaling))
        return NULL;
    if (space->metric == LOF_MAHALANOBIS &&
        !lof_whitening_fit(env, &columns, space->scaling.weights, &space->whitening))
        return NULL;
    return lof_space_complete(env, space, rows->dims, options)
               ? embed_filled(env, &job, filled_copy, spent)
               : NULL;
}

const double *lof_space_embed(LofEnv *env, const LofSpace *space, const LofRows *rows,
                              uint8_t *status)
{
    RowJob job = {.space = space, .rows = *rows, .status = status};
    return embed_filled(env, &job, fill_gaps(env, &job), NULL);
}
