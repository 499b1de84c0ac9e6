/*
 * The prototypes form LANES small samples, and a row is measured against the nearest in each. The
 * mean of those distances is large even for a row among many copies, since few samples have one.
 * The least of them stand for its nearest neighbours.
 */
#include "core/auto_checks/cloud.h"

#include "core/auto_checks/points.h"
#include "core/auto_checks/whitening.h"
#include "core/base/parallel.h"

#define NEW_ROW_NEIGHBOURS 2
#define LEAST_RADIUS 0.02 /* as a share of the median */
#define WIDE_LAYERS 12
#define REFERENCE_WORK 4096 /* layers times axes */
#define LOCAL_WORK 256      /* the same, for a local cloud */
#define FITTED_ROWS 4096
#define LEAST_ROWS (2 * LANES)
#define NEIGHBOURS 8
#define ORDINARY_SHARE 0.72

/* A key is a squared distance's float, whose last bits give way to the prototype's position. */
#define POSITION_MASK (MOST_LAYERS * LANES - 1)
#define NO_KEY 0x7f000000

typedef struct Neighbours {
    float mean_distance;
    int32_t positions[NEIGHBOURS];
} Neighbours;

typedef struct Fitting {
    const LofAutoModel *model;
    Cloud *cloud;
    Block sample;
    float *points;
    double *measures;
} Fitting;

LOF_INLINE float distance_in(int32_t key)
{
    float square;
    key &= ~POSITION_MASK;
    memcpy(&square, &key, sizeof square);
    return sqrtf(square);
}

/* Finds the key of the nearest in each lane. It can pass over prototypes at the point itself. */
VECTORISED static void search_lanes(const Cloud *cloud, const float *point, bool skips_copies,
                                    int32_t *restrict keys)
{
    for (int lane = 0; lane < LANES; lane++)
        keys[lane] = NO_KEY;
    int32_t skipped = skips_copies ? 0 : -1;
    const EightFloats *prototypes = (const EightFloats *) cloud->prototypes;
    for (int32_t layer = 0; layer < cloud->layers; layer++) {
        EightFloats squares[LANES / 8] = {0};
        for (int32_t a = 0; a < cloud->axes; a++) {
#pragma GCC unroll 4
            for (int part = 0; part < LANES / 8; part++) {
                EightFloats difference = *prototypes++ - point[a];
                squares[part] += difference * difference;
            }
        }
        int32_t bits[LANES];
        memcpy(bits, squares, sizeof bits);
        for (int lane = 0; lane < LANES; lane++) {
            int32_t key = (bits[lane] & INT32_MAX & ~POSITION_MASK) | (layer * LANES + lane);
            key = bits[lane] == skipped ? NO_KEY : key;
            keys[lane] = LOF_MIN(key, keys[lane]);
        }
    }
}

/* The `count` nearest, after passing over `skipped` if they lie at the point itself. */
VECTORISED static Neighbours nearest_of(const int32_t *keys, int32_t count, int32_t skipped)
{
    int32_t ranks[LANES] = {0};
    for (int other = 0; other < LANES; other++) {
        for (int lane = 0; lane < LANES; lane++)
            ranks[lane] += keys[other] < keys[lane];
    }
    int32_t sorted[LANES] = {0};
    for (int lane = 0; lane < LANES; lane++)
        sorted[ranks[lane]] = keys[lane];
    const int32_t *first = sorted + (sorted[0] <= POSITION_MASK ? skipped : 0);
    Neighbours nearest = {0};
    for (int32_t n = 0; n < count; n++) {
        nearest.mean_distance += distance_in(first[n]) * (1 / (float) count);
        nearest.positions[n] = first[n] & POSITION_MASK;
    }
    return nearest;
}

VECTORISED static double mean_distance_in(const int32_t *keys)
{
    float sums[8] = {0};
    for (int lane = 0; lane < LANES; lane += 8) {
        for (int i = 0; i < 8; i++)
            sums[i] += distance_in(keys[lane + i]);
    }
    return (((sums[0] + sums[4]) + (sums[1] + sums[5])) +
            ((sums[2] + sums[6]) + (sums[3] + sums[7]))) /
           LANES;
}

/* A reference is trusted, so a new row need only be near some of its rows. */
static double measure_point(const LofAutoModel *model, const Cloud *cloud, const float *point,
                            int32_t own)
{
    int32_t keys[LANES];
    search_lanes(cloud, point, false, keys);
    if (!cloud->is_local)
        return own_count(model) ? mean_distance_in(keys)
                                : nearest_of(keys, NEW_ROW_NEIGHBOURS, own).mean_distance;
    Neighbours nearest = nearest_of(keys, NEIGHBOURS, own);
    float radii = 0;
    for (int n = 0; n < NEIGHBOURS; n++)
        radii += cloud->radii[nearest.positions[n]];
    return nearest.mean_distance * NEIGHBOURS / radii;
}

void lof_cloud_measure(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                       bool has_classes, double *measures)
{
    float points[BLOCK_ROWS * MOST_AXES];
    lof_points_embed(model, cloud, block, has_classes, points);
    lof_cloud_whiten(cloud, points, block->count, points);
    for (int32_t i = 0; i < block->count; i++)
        measures[i] = measure_point(model, cloud, points + i * cloud->axes, own_count(model));
}

static float *coordinate_of(const Cloud *cloud, int64_t prototype, int32_t axis)
{
    return &cloud->prototypes[(prototype / LANES * cloud->axes + axis) * LANES + prototype % LANES];
}

void lof_cloud_attribute(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                         double *shares)
{
    Block row = block_from(block, 0, 1);
    float point[MOST_AXES];
    int32_t keys[LANES];
    lof_points_embed(model, cloud, &row, true, point);
    lof_cloud_whiten(cloud, point, 1, point);
    search_lanes(cloud, point, false, keys);
    Neighbours nearest = nearest_of(keys, NEIGHBOURS, own_count(model));
    for (int32_t a = 0; a < cloud->axes; a++) {
        for (int n = 0; n < NEIGHBOURS; n++)
            point[a] -= *coordinate_of(cloud, nearest.positions[n], a) / NEIGHBOURS;
    }
    lof_points_attribute(model, cloud, &row, point, shares);
}

static void embed_blocks(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Fitting *fitting = job;
    for (int64_t at = begin * BLOCK_ROWS; at < end * BLOCK_ROWS; at += BLOCK_ROWS) {
        Block block = block_from(&fitting->sample, at, BLOCK_ROWS);
        lof_points_embed(fitting->model, fitting->cloud, &block, true,
                         fitting->points + at * fitting->cloud->axes);
    }
}

static void measure_sample(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Fitting *fitting = job;
    const Cloud *cloud = fitting->cloud;
    for (int64_t i = begin; i < end; i++)
        fitting->measures[i] =
            measure_point(fitting->model, cloud, fitting->points + i * cloud->axes, 1);
}

/* Copies of a prototype do not count, or a pile would make every row near it an outlier. */
static void measure_radii(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Fitting *fitting = job;
    const Cloud *cloud = fitting->cloud;
    for (int64_t p = begin; p < end; p++) {
        int32_t keys[LANES];
        search_lanes(cloud, fitting->points + p * cloud->axes, true, keys);
        float radius = nearest_of(keys, NEIGHBOURS, 0).mean_distance;
        fitting->measures[p] = cloud->radii[p] = LOF_MIN(radius, 1e9F);
    }
}

static bool fit_radii(LofEnv *env, Fitting *fitting)
{
    Cloud *cloud = fitting->cloud;
    int32_t count = cloud->layers * LANES;
    cloud->radii = LOF_NEW(env, float, count);
    if (!lof_parallel(env, count, cloud_cost(cloud), measure_radii, fitting))
        return false;

    /* A gap that is tiny beside those elsewhere in the table does not matter. */
    float least = (float) (LEAST_RADIUS * lof_auto_quantile(fitting->measures, count, 0.5)) + 1e-4F;
    for (int32_t p = 0; p < count; p++)
        cloud->radii[p] += least;
    return true;
}

static int32_t most_layers(const LofAutoModel *model, const Cloud *cloud)
{
    if (cloud->is_local)
        return LOF_CLAMP(LOCAL_WORK / cloud->axes, 16, 32);
    return own_count(model) ? WIDE_LAYERS : LOF_MIN(REFERENCE_WORK / cloud->axes, MOST_LAYERS);
}

/* A table that judges itself measures remoteness from its more ordinary rows alone. */
static bool choose_prototypes(LofEnv *env, Fitting *fitting)
{
    Cloud *cloud = fitting->cloud;
    int32_t count = fitting->sample.count;
    int32_t trusted =
        own_count(fitting->model) && !cloud->is_local ? (int32_t) (ORDINARY_SHARE * count) : count;
    int32_t *listed = LOF_NEW(env, int32_t, count);
    cloud->layers = LOF_MIN(trusted / LANES, most_layers(fitting->model, cloud));
    cloud->whitening = LOF_NEW(env, float, (size_t) cloud->axes * cloud->axes);
    cloud->prototypes = LOF_NEW(env, float, (size_t) cloud->layers *LANES * cloud->axes);
    if (!lof_cloud_fit_axes(env, cloud, fitting->points, count, trusted, listed))
        return false;
    for (int32_t p = 0; p < cloud->layers * LANES; p++) {
        for (int32_t a = 0; a < cloud->axes; a++)
            *coordinate_of(cloud, p, a) = fitting->points[listed[p] * cloud->axes + a];
    }
    lof_free(env, listed);
    return true;
}

bool lof_cloud_fit(LofEnv *env, const LofAutoModel *model, const Block *sample, Cloud *cloud)
{
    int32_t count = LOF_MIN(sample->count, FITTED_ROWS);
    cloud->axes = count >= LEAST_ROWS ? lof_points_axes(model, cloud) : 0;
    if (cloud->axes == 0)
        return true;
    Fitting fitting = {model, cloud, block_from(sample, 0, count),
                       LOF_NEW(env, float, (size_t) count * cloud->axes),
                       LOF_NEW(env, double, count)};
    double block_cost = 5.0 * BLOCK_ROWS * model->feature_count;
    if (!lof_parallel(env, lof_divide_up(count, BLOCK_ROWS), block_cost, embed_blocks, &fitting) ||
        !choose_prototypes(env, &fitting) || (cloud->is_local && !fit_radii(env, &fitting)) ||
        !lof_parallel(env, count, cloud_cost(cloud), measure_sample, &fitting))
        return false;
    cloud->tail = lof_tail_fit_upper(fitting.measures, count);
    lof_free(env, fitting.points);
    lof_free(env, fitting.measures);
    return true;
}
