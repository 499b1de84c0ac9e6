/*
 * The prototypes form LANES small samples, and a row is measured against the nearest in each. The
 * mean of those distances is large even for a row among many copies, since few samples have one.
 * When a table judges itself, most lanes hold only its most ordinary rows.
 */
#include "core/auto_checks/cloud.h"

#include "core/auto_checks/points.h"
#include "core/auto_checks/whitening.h"
#include "core/base/parallel.h"

#define FITTED_ROWS 4096
#define LEAST_ROWS LANES
#define ORDINARY_LANES ((int) 24)
#define NEIGHBOURS 8
#define OWN_LAYERS 16
#define NEW_FLOATS 131072
#define POSITION_BITS 12 /* of a squared distance's float give way to the prototype's position */
#define FAR_AWAY 1e9F

typedef struct Nearest {
    float lanes[LANES];          /* the distance from the nearest prototype in each */
    float distances[NEIGHBOURS]; /* the least of those */
    int32_t prototypes[NEIGHBOURS];
} Nearest;

typedef struct Fitting {
    const LofAutoModel *model;
    Block sample;
    float *points;
    double *remoteness;
    double *isolation;
} Fitting;

static float distance_in(int32_t key)
{
    float square;
    key &= ~((1 << POSITION_BITS) - 1);
    memcpy(&square, &key, sizeof square);
    return sqrtf(square);
}

/* Passes over up to `skipped` prototypes that lie at the point itself. */
VECTORISED static void find_nearest(const Cloud *cloud, const float *point, int32_t skipped,
                                    Nearest *nearest)
{
    int32_t keys[LANES];
    for (int lane = 0; lane < LANES; lane++)
        keys[lane] = 0x7f000000;
    const Eight *prototypes = (const Eight *) cloud->prototypes;
    for (int32_t layer = 0; layer < cloud->layers; layer++) {
        Eight squares[LANES / 8] = {0};
        for (int32_t a = 0; a < cloud->axes; a++) {
#pragma GCC unroll 4
            for (int part = 0; part < LANES / 8; part++) {
                Eight difference = *prototypes++ - point[a];
                squares[part] += difference * difference;
            }
        }
        int32_t bits[LANES];
        memcpy(bits, squares, sizeof bits);
        int32_t itself = 0;
        for (int lane = 0; lane < LANES; lane++)
            itself |= bits[lane] == 0;
        for (int lane = 0; itself && skipped > 0 && lane < LANES; lane++) {
            if (bits[lane] == 0) {
                bits[lane] = INT32_MAX;
                skipped--;
            }
        }
        for (int lane = 0; lane < LANES; lane++) {
            int32_t key =
                (bits[lane] & INT32_MAX & ~((1 << POSITION_BITS) - 1)) | (layer * LANES + lane);
            keys[lane] = LOF_MIN(key, keys[lane]);
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        nearest->lanes[lane] = distance_in(keys[lane]);
    for (int32_t n = 0, last = -1; n < NEIGHBOURS; n++) {
        int32_t least = 0x7f000000;
        for (int lane = 0; lane < LANES; lane++) {
            int32_t key = keys[lane] > last ? keys[lane] : INT32_MAX;
            least = LOF_MIN(key, least);
        }
        nearest->distances[n] = distance_in(least);
        nearest->prototypes[n] = least & ((1 << POSITION_BITS) - 1);
        last = least;
    }
}

static double mean_of(const float *values, int32_t count)
{
    float sum = 0;
    for (int32_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (float) count;
}

static void measure_points(const LofAutoModel *model, const float *points, int32_t count,
                           int32_t skipped, double *remoteness, double *isolation)
{
    const Cloud *cloud = &model->cloud;
    for (int32_t i = 0; i < count; i++) {
        Nearest nearest;
        find_nearest(cloud, points + i * cloud->axes, skipped, &nearest);
        float radii[NEIGHBOURS];
        for (int n = 0; n < NEIGHBOURS; n++)
            radii[n] = cloud->radii[nearest.prototypes[n]];
        remoteness[i] = own_count(model)
                            ? mean_of(nearest.lanes, ORDINARY_LANES)
                            : mean_of(nearest.distances, 2) + 0.0 * mean_of(nearest.lanes, LANES);
        isolation[i] = mean_of(nearest.distances, NEIGHBOURS) / mean_of(radii, NEIGHBOURS);
    }
}

void lof_cloud_measure(const LofAutoModel *model, const Block *block, double *remoteness,
                       double *isolation)
{
    float points[BLOCK_ROWS * MOST_AXES];
    lof_points_embed(model, block, points);
    lof_cloud_whiten(&model->cloud, points, block->count, points);
    measure_points(model, points, block->count, own_count(model), remoteness, isolation);
}

static float *coordinate_of(const Cloud *cloud, int64_t prototype, int32_t axis)
{
    return &cloud->prototypes[(prototype / LANES * cloud->axes + axis) * LANES + prototype % LANES];
}

void lof_cloud_attribute(const LofAutoModel *model, const Block *block, double *shares)
{
    const Cloud *cloud = &model->cloud;
    Block row = block_from(block, 0, 1);
    float point[MOST_AXES];
    Nearest nearest;
    lof_points_embed(model, &row, point);
    lof_cloud_whiten(cloud, point, 1, point);
    find_nearest(cloud, point, own_count(model), &nearest);
    for (int32_t a = 0; a < cloud->axes; a++) {
        for (int n = 0; n < NEIGHBOURS; n++)
            point[a] -= *coordinate_of(cloud, nearest.prototypes[n], a) / NEIGHBOURS;
    }
    lof_points_attribute(model, &row, point, shares);
}

static void embed_blocks(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Fitting *fitting = job;
    for (int64_t at = begin * BLOCK_ROWS; at < end * BLOCK_ROWS; at += BLOCK_ROWS) {
        Block block = block_from(&fitting->sample, at, BLOCK_ROWS);
        lof_points_embed(fitting->model, &block, fitting->points + at * fitting->model->cloud.axes);
    }
}

static void measure_sample(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Fitting *fitting = job;
    measure_points(fitting->model, fitting->points + begin * fitting->model->cloud.axes,
                   (int32_t) (end - begin), 1, fitting->remoteness + begin,
                   fitting->isolation + begin);
}

/* The row of the sample that is the prototype at a position. */
static int32_t prototype_row(const int32_t *listed, int32_t ordinary, int32_t count,
                             int32_t position)
{
    int32_t layer = position / LANES;
    int32_t lane = position % LANES;
    if (ordinary == count)
        return listed[position];
    return lane < ORDINARY_LANES
               ? listed[layer * ORDINARY_LANES + lane]
               : listed[ordinary + layer * (LANES - ORDINARY_LANES) + lane - ORDINARY_LANES];
}

/* Copies of a prototype do not count, or a pile would make every row near it an outlier. */
static void measure_radii(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    Cloud *cloud = job;
    for (int64_t p = begin; p < end; p++) {
        float point[MOST_AXES];
        for (int32_t a = 0; a < cloud->axes; a++)
            point[a] = *coordinate_of(cloud, p, a);
        Nearest nearest;
        find_nearest(cloud, point, INT32_MAX, &nearest);
        cloud->radii[p] = (float) LOF_MIN(mean_of(nearest.distances, NEIGHBOURS), FAR_AWAY);
    }
}

/* A gap that is tiny beside those elsewhere in the table does not matter. */
static void floor_radii(Cloud *cloud, double *scratch)
{
    int32_t count = cloud->layers * LANES;
    for (int32_t p = 0; p < count; p++)
        scratch[p] = cloud->radii[p];
    float least = (float) (0.05 * lof_auto_quantile(scratch, count, 0.5)) + 1e-4F;
    for (int32_t p = 0; p < count; p++)
        cloud->radii[p] += least;
}

bool lof_cloud_fit(LofEnv *env, LofAutoModel *model, const Block *sample)
{
    Cloud *cloud = &model->cloud;
    int32_t count = LOF_MIN(sample->count, FITTED_ROWS);
    int32_t axes = cloud->axes = count >= 2 * LANES ? lof_points_axes(model) : 0;
    if (axes == 0)
        return true;
    cloud->layers =
        LOF_MIN(count / LANES, own_count(model) ? OWN_LAYERS : NEW_FLOATS / (axes * LANES));
    int32_t prototypes = cloud->layers * LANES;
    int32_t ordinary = own_count(model) ? count - count / LANES * (LANES - ORDINARY_LANES) : count;
    cloud->whitening = LOF_NEW(env, float, (size_t) axes *axes);
    cloud->prototypes = LOF_NEW(env, float, (size_t) prototypes *axes);
    cloud->radii = LOF_NEW(env, float, prototypes);
    int32_t *listed = LOF_NEW(env, int32_t, count);
    Fitting fitting = {model, block_from(sample, 0, count),
                       LOF_NEW(env, float, (size_t) count *axes), LOF_NEW(env, double, count),
                       LOF_NEW(env, double, count)};
    if (!lof_parallel(env, lof_divide_up(count, BLOCK_ROWS),
                      5.0 * BLOCK_ROWS * model->feature_count, embed_blocks, &fitting) ||
        !lof_cloud_fit_axes(env, cloud, fitting.points, count, ordinary, listed))
        return false;

    for (int32_t p = 0; p < prototypes; p++) {
        const float *point = fitting.points + prototype_row(listed, ordinary, count, p) * axes;
        for (int32_t a = 0; a < axes; a++)
            *coordinate_of(cloud, p, a) = point[a];
    }
    double cost = 100 + 0.05 * prototypes * axes;
    if (!lof_parallel(env, prototypes, cost, measure_radii, cloud))
        return false;
    floor_radii(cloud, fitting.remoteness);
    if (!lof_parallel(env, count, cost, measure_sample, &fitting))
        return false;
    cloud->remoteness = lof_tail_fit_upper(fitting.remoteness, count);
    cloud->isolation = lof_tail_fit_upper(fitting.isolation, count);
    lof_free(env, listed);
    lof_free(env, fitting.points);
    lof_free(env, fitting.remoteness);
    lof_free(env, fitting.isolation);
    return true;
}
