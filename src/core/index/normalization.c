#include "core/index/normalization.h"

#include "core/base/order.h"
#include "core/base/parallel.h"

#define MAX_SAMPLES 63
#define LOST_SQUARES 0x1p-60 /* more than all the squares lost below float32's range add up to */

/* Distances that saturate at DBL_MAX all tie; this keeps them out of every filter's range. */
#define LEAST_SCALE 0x1p-890

/* How far the median sampled point is from the centre. */
static double typical_gap(LofEnv *env, const LofGeometry *geometry, const LofPoints *points,
                          const double *centre, int32_t samples)
{
    LofGeometry largest_gap = *geometry;
    largest_gap.norm = LOF_NORM_MAX;
    double gaps[MAX_SAMPLES];
    double room[lof_room(points->float4s, points->width)];
    for (int32_t i = 0; i < samples; i++) {
        int32_t id = lof_sample_position(i, samples, points->count);
        gaps[i] = lof_safe_norm(&largest_gap, lof_read_point(env, points, id, room), centre);
    }
    return lof_select(env, gaps, samples, samples / 2);
}

typedef struct MedianJob {
    LofEnv *env;
    LofPoints points;
    int32_t sample[MAX_SAMPLES];
    int32_t samples;
    double *medians;
} MedianJob;

static void find_medians(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const MedianJob *job = argument;
    for (int64_t j = begin; j < end; j++) {
        double values[MAX_SAMPLES];
        for (int32_t i = 0; i < job->samples; i++)
            values[i] = lof_coordinate(&job->points, job->sample[i], (int32_t) j);
        job->medians[j] = lof_select(job->env, values, job->samples, job->samples / 2);
    }
}

LofNormalization lof_normalization_around(const LofGeometry *geometry, const double *centre,
                                          double gap, double *factors)
{
    double scale = gap >= DBL_MIN ? LOF_MAX(ldexp(1, -ilogb(gap)), LEAST_SCALE) : 1;
    for (int32_t j = 0; j < geometry->dims; j++) {
        /* A factor that lost digits would distort the metric. */
        if (geometry->weights[j] > 0 && !isnormal(geometry->weights[j] * scale))
            scale = 1;
    }
    double total = 0;
    for (int32_t j = 0; j < geometry->dims; j++) {
        factors[j] = geometry->weights[j] * scale;
        total += factors[j];
    }
    /* Rounding a subnormal value or distance moves it by far less than DBL_MIN. */
    double slack = LOST_SQUARES + (total + scale) * DBL_MIN + geometry->slack * scale;
    return (LofNormalization){geometry->dims, centre, factors, scale, slack};
}

bool lof_normalization_fit(LofEnv *env, LofNormalization *normalization,
                           const LofGeometry *geometry, const LofPoints *points)
{
    int32_t dims = geometry->dims;
    double *factors = LOF_NEW(env, double, 2 * (size_t) dims);
    if (!factors)
        return false;
    double *centre = factors + dims;
    int32_t samples = LOF_CLAMP(points->count / 16, 5, MAX_SAMPLES);
    MedianJob job = {env, *points, .samples = samples, .medians = centre};
    for (int32_t i = 0; i < samples; i++)
        job.sample[i] = lof_sample_position(i, samples, points->count);
    if (!lof_parallel(env, dims, 8.0 * samples, find_medians, &job))
        return false;

    double gap = typical_gap(env, geometry, points, centre, samples);
    *normalization = lof_normalization_around(geometry, centre, gap, factors);
    return lof_ok(env);
}

void lof_normalization_free(LofEnv *env, LofNormalization *normalization)
{
    lof_free(env, normalization->factors);
}

LofFilter lof_filter_for(const LofGeometry *geometry)
{
    double relative = (geometry->dims + 8) * 0x1p-24 + (geometry->norm == LOF_NORM_P ? 3e-5 : 0);
    return (LofFilter){.squares = geometry->norm == LOF_NORM_2,
                       .p = (float) LOF_MIN(geometry->p, 1e30),
                       .widening = (float) (1 + 3 * relative)};
}
