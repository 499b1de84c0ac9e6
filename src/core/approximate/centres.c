#include "core/approximate/centres.h"

#include "core/base/order.h"
#include "core/base/parallel.h"

#define STEPS 3    /* of moving two poles to the means of their halves */
#define FEW 64     /* points that are enough to place a pole */
#define ANCHORS 5  /* points whose medians a mean is taken from */
#define FARTHEST 3 /* a point counts in a mean as if within so many median distances */

typedef struct Halver {
    LofEnv *env;
    const LofGeometry *geometry;
    const LofPoints *points;
    double *poles;   /* two points */
    double *scratch; /* two more */
} Halver;

/* A mean that no sentinel drags away. `count` is from ANCHORS to FEW. */
static void find_mean(const Halver *halver, const int32_t *ids, int32_t count, double *mean)
{
    int32_t dims = halver->geometry->dims;
    double *anchor = halver->scratch;
    double *point = halver->scratch + dims;
    for (int32_t j = 0; j < dims; j++) {
        double values[ANCHORS];
        for (int i = 0; i < ANCHORS; i++)
            values[i] = lof_coordinate(halver->points, ids[i], j);
        mean[j] = anchor[j] = lof_select(halver->env, values, ANCHORS, ANCHORS / 2);
    }
    double norms[FEW + LOF_PADDING];
    double ordered[FEW];
    lof_measure_norms(halver->env, halver->geometry, anchor, halver->points, ids, count, norms);
    memcpy(ordered, norms, count * sizeof *norms);
    double farthest = FARTHEST * lof_select(halver->env, ordered, count, count / 2);
    for (int32_t i = 0; i < count; i++) {
        double share = (norms[i] > farthest ? farthest / norms[i] : 1) / count;
        lof_copy_point(halver->env, halver->points, ids[i], point);
        for (int32_t j = 0; j < dims; j++)
            mean[j] = lof_saturate(mean[j] + (point[j] * share - anchor[j] * share));
    }
}

/* Puts the `left` points that lean most to the first pole first. Each side is in order of id. */
static void divide(const Halver *halver, int32_t *ids, LofKey *keys, int32_t count, int32_t left)
{
    for (int32_t first = 0; first < count && lof_checkpoint(halver->env); first += FEW) {
        double norms[2][FEW + LOF_PADDING];
        int32_t size = LOF_MIN(count - first, FEW);
        for (size_t side = 0; side < 2; side++)
            lof_measure_norms(halver->env, halver->geometry,
                              halver->poles + side * halver->geometry->dims, halver->points,
                              ids + first, size, norms[side]);
        for (int32_t i = 0; i < size; i++)
            keys[first + i] = lof_key(norms[0][i] / LOF_MAX(norms[1][i], DBL_MIN), ids[first + i]);
    }
    if (!lof_ok(halver->env))
        return;
    lof_sort_keys(keys, count);
    for (int32_t i = 0; i < count; i++)
        keys[i] = lof_key(i >= left, lof_key_id(keys[i]));
    lof_sort_keys(keys, count);
    for (int32_t i = 0; i < count; i++)
        ids[i] = lof_key_id(keys[i]);
}

static void halve(const Halver *halver, int32_t *ids, LofKey *keys, int32_t count, double *centres)
{
    size_t dims = halver->geometry->dims;
    if (count == 1) {
        find_mean(halver, ids, LOF_POINTS_FOR_CENTRE, centres);
        return;
    }
    int32_t all = count * LOF_POINTS_FOR_CENTRE;
    int32_t left = count / 2 * LOF_POINTS_FOR_CENTRE;
    for (int step = 0; step < STEPS && lof_checkpoint(halver->env); step++) {
        find_mean(halver, ids, LOF_MIN(left, FEW), halver->poles);
        find_mean(halver, ids + left, LOF_MIN(all - left, FEW), halver->poles + dims);
        divide(halver, ids, keys, all, left);
    }
    if (!lof_ok(halver->env))
        return;
    halve(halver, ids, keys, count / 2, centres);
    halve(halver, ids + left, keys, count - count / 2, centres + count / 2 * dims);
}

bool lof_find_centres(LofEnv *env, const LofGeometry *geometry, const LofPoints *points,
                      LofIds listed, int32_t count, double *centres)
{
    size_t size = (size_t) count * LOF_POINTS_FOR_CENTRE;
    size_t dims = geometry->dims;
    double *room = LOF_NEW(env, double, 4 * dims);
    int32_t *sample = LOF_NEW(env, int32_t, size);
    LofKey *keys = LOF_NEW(env, LofKey, size);
    if (!lof_ok(env))
        return false;
    memcpy(sample, listed.ids, size * sizeof *sample);
    halve(&(Halver){env, geometry, points, room, room + 2 * dims}, sample, keys, count, centres);
    lof_free_since(env, room);
    return lof_ok(env);
}
