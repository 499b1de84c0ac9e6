#include "core/index/bulk.h"

#include "core/base/numbers.h"
#include "core/base/parallel.h"

#define FEWEST_POINTS 256
#define CENTRES_TRIED 8
#define MOST_SAMPLES 1024
#define AT_ONCE 64
#define GAP 3 /* octaves */
#define OCTAVES 2048
#define NO_GAP (-1)

/* How far evenly spread points are from a centre, as float8's biased exponents. */
typedef struct Survey {
    LofEnv *env;
    const LofGeometry *geometry;
    LofPoints points;
    const double *centre;
    int32_t samples;
    int32_t *octaves;
} Survey;

static void measure_samples(const Survey *survey, const double *from, int32_t first, int32_t count,
                            double *norms)
{
    int32_t ids[AT_ONCE];
    for (int32_t i = 0; i < count; i++)
        ids[i] = lof_sample_position(first + i, survey->samples, survey->points.count);
    lof_measure_norms(survey->env, survey->geometry, from, &survey->points, ids, count, norms);
}

/* The most central of a few points. */
static int32_t choose_centre(Survey survey, double *room)
{
    survey.samples = CENTRES_TRIED;
    int32_t centre = 0;
    double least = INFINITY;
    for (int32_t i = 0; i < CENTRES_TRIED; i++) {
        int32_t id = lof_sample_position(i, CENTRES_TRIED, survey.points.count);
        double norms[CENTRES_TRIED + LOF_PADDING];
        measure_samples(&survey, lof_read_point(survey.env, &survey.points, id, room), 0,
                        CENTRES_TRIED, norms);
        double mean = 0;
        for (int32_t j = 0; j < CENTRES_TRIED; j++)
            mean += norms[j] / CENTRES_TRIED;
        centre = mean < least ? id : centre;
        least = LOF_MIN(mean, least);
    }
    return centre;
}

static void find_octaves(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Survey *survey = argument;
    /* Below the slack, a greater norm need not be a greater distance. */
    double least = survey->geometry->slack + DBL_MIN;
    for (int64_t first = begin; first < end; first += AT_ONCE) {
        int32_t count = (int32_t) LOF_MIN(end - first, AT_ONCE);
        double norms[AT_ONCE + LOF_PADDING];
        measure_samples(survey, survey->centre, (int32_t) first, count, norms);
        for (int32_t i = 0; i < count; i++)
            survey->octaves[first + i] = ilogb(LOF_MAX(norms[i], least)) + DBL_MAX_EXP - 1;
    }
}

/* The last octave before the first gap that has half of the points below it, and some above. */
static int32_t find_gap(Survey *survey, int32_t samples)
{
    survey->samples = samples;
    if (!lof_parallel(survey->env, samples, 10 + survey->geometry->dims, find_octaves, survey))
        return NO_GAP;
    int32_t counts[OCTAVES] = {0};
    int32_t lowest = OCTAVES;
    int64_t spent = 0;
    for (int32_t i = 0; i < samples && lof_pace(survey->env, &spent, 2); i++) {
        counts[survey->octaves[i]]++;
        lowest = LOF_MIN(survey->octaves[i], lowest);
    }
    for (int32_t octave = lowest, below = 0, empty = 0; below < samples && lof_ok(survey->env);
         octave++) {
        below += counts[octave];
        empty = counts[octave] ? 0 : empty + 1;
        if (empty == GAP && below >= samples - below)
            return octave - GAP;
    }
    return NO_GAP;
}

LofBulk lof_bulk_find(LofEnv *env, const LofGeometry *geometry, const LofRows *values,
                      int32_t *rows, int32_t count, int32_t *spare)
{
    LofBulk bulk = {.count = count};
    if (count < FEWEST_POINTS || !lof_ok(env))
        return bulk;
    Survey survey = {env, geometry, lof_points_in(values, rows, count), .octaves = spare};
    double room[lof_room(values->float4s, values->dims)];
    survey.centre = lof_read_point(env, &survey.points, choose_centre(survey, room), room);
    if (find_gap(&survey, LOF_CLAMP(count / 32, AT_ONCE, MOST_SAMPLES)) == NO_GAP)
        return bulk;
    int32_t last = find_gap(&survey, count);
    bulk.centre = last == NO_GAP ? NULL : LOF_NEW(env, double, geometry->width);
    if (!bulk.centre)
        return bulk;
    memcpy(bulk.centre, survey.centre, geometry->width * sizeof *bulk.centre);
    bulk.radius = ldexp(2, last - DBL_MAX_EXP + 1);

    bulk.count = 0;
    int32_t remote = 0;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 2); i++) {
        if (survey.octaves[i] <= last)
            rows[bulk.count++] = rows[i];
        else
            spare[remote++] = rows[i];
    }
    memcpy(rows + bulk.count, spare, remote * sizeof *rows);
    return bulk;
}

bool lof_bulk_holds(LofEnv *env, const LofBulk *bulk, const LofGeometry *geometry,
                    const double *point)
{
    return bulk->centre && lof_norm_between(env, geometry, point, bulk->centre) <= bulk->radius;
}
