#include "core/stream/rescaling_bound.h"

#include <string.h>

#include "core/base/list.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"

#define MARGIN 1e-6 /* far more than rounding takes from any distance */

static double least_stretch(const LofGeometry *then, const LofGeometry *now)
{
    double least = DBL_MAX;
    for (int32_t j = 0; j < now->dims; j++)
        least = LOF_MIN(now->weights[j] / then->weights[j], least);
    return least;
}

/* In the old space's units; -1 if no point has moved. */
static double longest_move(LofEnv *env, LofLayout then, LofLayout now, const int32_t *ids,
                           int32_t count)
{
    size_t width = now.points->width;
    double longest = -1;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 20 + (int64_t) width); i++) {
        const double *point = lof_point(now.points, ids[i]);
        if (memcmp(point, lof_point(then.points, ids[i]), width * sizeof *point) == 0)
            continue;
        double moved[1 + LOF_PADDING];
        lof_measure(env, &then.space->geometry, point, then.points, ids + i, 1, moved);
        longest = LOF_MAX(moved[0], longest);
    }
    return longest;
}

/* An affine map from new coordinates to old ones. Its last row is the offset. */
typedef struct Map {
    size_t from;
    size_t to;
    double *matrix;
    double *scratch;
} Map;

static void apply(const Map *map, const double *point, double *image)
{
    memcpy(image, map->matrix + map->from * map->to, map->to * sizeof *image);
    for (size_t j = 0; j < map->from; j++)
        lof_add_multiple(image, map->matrix + j * map->to, point[j], (int32_t) map->to);
}

/* Least squares, which is a plain sum here: the rows' new coordinates have unit covariance. */
static void fit_map(LofEnv *env, const Map *map, LofLayout then, LofLayout now, const int32_t *ids,
                    int32_t count)
{
    int32_t to = (int32_t) map->to;
    double *mean = map->scratch;
    double *offset = map->matrix + map->from * map->to;
    double rows = 0;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, (int64_t) map->from * to); i++) {
        const double *old = lof_point(then.points, ids[i]);
        const double *point = lof_point(now.points, ids[i]);
        double weight = now.weights[ids[i]];
        rows += weight;
        lof_add_multiple(mean, point, weight, (int32_t) map->from);
        lof_add_multiple(offset, old, weight, to);
        for (size_t j = 0; j < map->from; j++)
            lof_add_multiple(map->matrix + j * to, old, weight * point[j], to);
    }
    for (size_t j = 0; j < map->from; j++) {
        for (int32_t c = 0; c < to; c++)
            map->matrix[j * to + c] =
                (map->matrix[j * to + c] - mean[j] / rows * offset[c]) / (rows - 1);
    }
    for (size_t j = 0; j < map->from; j++)
        lof_add_multiple(offset, map->matrix + j * to, -mean[j], to);
    for (int32_t c = 0; c < to; c++)
        offset[c] /= rows;
}

/* No eigenvalue of the matrix times its transpose exceeds that product's largest row sum. */
static double greatest_stretch(LofEnv *env, const Map *map)
{
    double greatest = 0;
    for (size_t i = 0; i < map->from && lof_checkpoint(env); i++) {
        double sum = 0;
        for (size_t j = 0; j < map->from; j++)
            sum += fabs(
                lof_dot(map->matrix + i * map->to, map->matrix + j * map->to, (int32_t) map->to));
        greatest = isnan(sum) ? INFINITY : LOF_MAX(sum, greatest);
    }
    return sqrt(greatest);
}

/*
 * Whitening turns the axes as well. Whatever the map, an old distance is at most the new one,
 * stretched, plus the map's error at both ends.
 */
static LofRescaling whitening_rescaling(LofEnv *env, LofLayout then, LofLayout now,
                                        const int32_t *ids, int32_t count)
{
    Map map = {.from = now.points->width, .to = then.points->width};
    /* Constant columns can make points so wide that measuring every pair again is quicker. */
    if (now.points->width > count)
        return (LofRescaling){0};
    map.matrix = LOF_NEW_ZEROED(env, double, (map.from + 1) * map.to);
    map.scratch = LOF_NEW_ZEROED(env, double, LOF_MAX(map.from, map.to));
    if (!lof_ok(env))
        return (LofRescaling){0};
    fit_map(env, &map, then, now, ids, count);

    double worst = 0;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, (int64_t) (map.from * map.to)); i++) {
        const double *old = lof_point(then.points, ids[i]);
        apply(&map, lof_point(now.points, ids[i]), map.scratch);
        double rounding = 1e-12 * lof_largest_magnitude(old, (int32_t) map.to);
        lof_add_multiple(map.scratch, old, -1, (int32_t) map.to);
        double error = sqrt(lof_sum_of_squares(map.scratch, (int32_t) map.to)) + rounding;
        worst = isnan(error) ? INFINITY : LOF_MAX(error, worst);
    }
    LofRescaling rescaling = {.factor = lof_saturate(1 / greatest_stretch(env, &map)),
                              .slack = 2 * worst};
    lof_free_since(env, map.matrix);
    return rescaling;
}

LofRescaling lof_rescaling_between(LofEnv *env, LofLayout then, LofLayout now, const int32_t *ids,
                                   int32_t count, bool may_move)
{
    if (now.space->metric == LOF_MAHALANOBIS)
        return whitening_rescaling(env, then, now, ids, count);

    const LofGeometry *old = &then.space->geometry;
    const LofGeometry *geometry = &now.space->geometry;
    double moved = may_move ? longest_move(env, then, now, ids, count) : -1;
    LofRescaling rescaling = {.of_roots = geometry->form == LOF_FORM_HALF_SQUARE,
                              .factor = least_stretch(old, geometry)};
    if (moved >= 0)
        rescaling.slack = 2 * (rescaling.of_roots ? sqrt(moved) : moved);
    else
        rescaling.is_none =
            memcmp(old->weights, geometry->weights, old->dims * sizeof(double)) == 0;
    return rescaling;
}

double lof_rescaling_floor(const LofRescaling *rescaling, double distance)
{
    if (rescaling->is_none)
        return distance;
    double left =
        (rescaling->of_roots ? sqrt(distance) : distance) * (1 - MARGIN) - rescaling->slack;

    /* Subnormal numbers have no margin to give. */
    if (left < DBL_MIN || rescaling->factor < DBL_MIN)
        return 0;
    double floor = rescaling->of_roots ? left * left : lof_saturate(left * rescaling->factor);
    return floor < DBL_MIN ? 0 : floor;
}
