#include "core/index/split.h"

#include <string.h>

#include "core/base/numbers.h"
#include "core/base/order.h"
#include "core/base/parallel.h"

#define PACKED_NODE (4 * LOF_LEAF) /* up to here, splits aim at full leaves */
#define MAX_UNEVEN_DEPTH 40
#define CACHED_NODE 8192 /* a larger one is read from memory, so its points are prefetched */
#define LOOKAHEAD 48
#define STRETCH (1 << 18) /* points between checkpoints */

typedef struct Cut {
    int32_t axis;
    double value;
} Cut;

/* The mean of the axis along which a sample deviates most. Squares could overflow. */
static Cut choose_cut(const LofSplitter *splitter, const LofNode *node, double *moments)
{
    const LofGeometry *geometry = splitter->tree->geometry;
    int32_t dims = geometry->dims;
    LofPoints points =
        lof_points_in(&splitter->values, splitter->tree->rows + node->begin, node->count);
    double rooms[2][lof_room(points.float4s, dims)];
    /* A better axis is worth most where the tree prunes, but not by much. */
    int32_t samples = dims <= 3 || dims > 100 ? 16 : 64;
    double share = 1.0 / samples;
    /* Counted from one of the points, a constant column has no rounding error, however large. */
    const double *origin = lof_read_point(splitter->env, &points, 0, rooms[0]);
    double *restrict means = moments;
    double *restrict deviations = moments + dims;
    memset(moments, 0, 2 * sizeof *moments * dims);
    for (int32_t i = 0; i < samples; i++) {
        const double *point = lof_read_point(
            splitter->env, &points, lof_sample_position(i, samples, node->count), rooms[1]);
        for (int32_t j = 0; j < dims; j++)
            means[j] += point[j] * share - origin[j] * share;
    }
    for (int32_t j = 0; j < dims; j++)
        means[j] = lof_saturate(origin[j] + means[j]);
    for (int32_t i = 0; i < samples; i++) {
        const double *point = lof_read_point(
            splitter->env, &points, lof_sample_position(i, samples, node->count), rooms[1]);
        for (int32_t j = 0; j < dims; j++)
            deviations[j] += fabs(point[j] * share - means[j] * share);
    }
    int32_t axis = 0;
    for (int32_t j = 0; j < dims; j++) {
        deviations[j] *= geometry->weights[j];
        axis = deviations[j] > deviations[axis] ? j : axis;
    }
    return (Cut){axis, means[axis]};
}

/*
 * Moves the points below the cut to the front, with the first `ties` of those on it, and counts
 * them. Both sides keep their order, so they are read from memory in order.
 */
LOF_INLINE int32_t partition_rows(const LofSplitter *splitter, const LofNode *node, Cut cut,
                                  int32_t ties, bool is_float8)
{
    int32_t *rows = splitter->tree->rows + node->begin;
    int32_t *spare = splitter->spare + node->begin;
    const double *column = is_float8 ? splitter->values.values + cut.axis : NULL;
    size_t width = splitter->tree->geometry->width;
    int32_t count = node->count;
    int32_t left = 0;
    for (int32_t i = 0; i < count;) {
        if (i > 0 && !lof_checkpoint(splitter->env))
            return 0;
        for (int32_t end = i + LOF_MIN(count - i, STRETCH); i < end; i++) {
            int32_t row = rows[i];
            if (is_float8 && count > CACHED_NODE)
                __builtin_prefetch(&column[rows[LOF_MIN(i + LOOKAHEAD, count - 1)] * width]);
            double value =
                is_float8 ? column[row * width] : lof_value(&splitter->values, row, cut.axis);
            bool tie = (ties > 0) & (value == cut.value);
            rows[left] = row;
            spare[i - left] = row;
            left += (value < cut.value) | tie;
            ties -= tie;
        }
    }
    memcpy(rows + left, spare, (count - left) * sizeof *rows);
    return left;
}

LOF_INLINE int32_t partition(const LofSplitter *splitter, const LofNode *node, Cut cut,
                             int32_t ties)
{
    return splitter->values.values ? partition_rows(splitter, node, cut, ties, true)
                                   : partition_rows(splitter, node, cut, ties, false);
}

/* Cuts near `target` points. Equal values stay together if they can, so that the boxes part. */
static int32_t partition_by_count(const LofSplitter *splitter, const LofNode *node, int32_t axis,
                                  int32_t target, int32_t leeway)
{
    double few[PACKED_NODE];
    double *keys = node->count <= PACKED_NODE ? few : LOF_NEW(splitter->env, double, node->count);
    if (!keys)
        return 0;
    const int32_t *rows = splitter->tree->rows + node->begin;
    LofRows values = splitter->values;
    int64_t spent = 0;
    for (int32_t i = 0; i < node->count; i++) {
        keys[i] = lof_value(&values, rows[i], axis);
        if (!lof_pace(splitter->env, &spent, 4))
            return 0;
    }
    Cut cut = {axis, lof_select(splitter->env, keys, node->count, target)};
    int32_t below = 0;
    int32_t through = 0;
    for (int32_t i = 0; i < node->count; i++) {
        below += keys[i] < cut.value;
        through += keys[i] <= cut.value;
    }
    if (keys != few)
        lof_free(splitter->env, keys);

    int32_t nearest = target - below <= through - target ? below : through;
    int32_t other = below + through - nearest;
    int32_t low = LOF_MAX(LOF_LEAST_LEAF, target - leeway);
    int32_t high = LOF_MIN(node->count - LOF_LEAST_LEAF, (int64_t) target + leeway);
    if (nearest >= low && nearest <= high)
        target = nearest;
    else if (other >= low && other <= high)
        target = other;
    return partition(splitter, node, cut, target - below);
}

static size_t moments_size(const LofSplitter *splitter)
{
    return 2 * (size_t) splitter->tree->geometry->dims + 8;
}

int32_t lof_split(const LofSplitter *splitter, const LofNode *node, int depth, int worker)
{
    Cut cut = choose_cut(splitter, node, splitter->moments + worker * moments_size(splitter));
    int32_t count = node->count;
    if (count <= PACKED_NODE) {
        int32_t leaves = (int32_t) lof_divide_up(count, LOF_LEAF);
        return partition_by_count(splitter, node, cut.axis, count * (leaves / 2) / leaves, count);
    }
    if (depth > MAX_UNEVEN_DEPTH)
        return partition_by_count(splitter, node, cut.axis, count / 2, count / 4);
    int32_t left = partition(splitter, node, cut, 0);
    if (!lof_ok(splitter->env) || LOF_MIN(left, count - left) >= LOF_LEAST_LEAF)
        return left;
    int32_t target = left < LOF_LEAST_LEAF ? LOF_LEAF : count - LOF_LEAF;
    return partition_by_count(splitter, node, cut.axis, target, LOF_LEAF);
}

void lof_splitter_prepare(LofSplitter *splitter, int32_t count)
{
    LofEnv *env = splitter->env;
    splitter->spare = LOF_NEW(env, int32_t, count);
    splitter->moments = LOF_NEW(env, double, moments_size(splitter) * env->host.threads);
}

void lof_splitter_free(LofSplitter *splitter)
{
    lof_free(splitter->env, splitter->spare);
    lof_free(splitter->env, splitter->moments);
}
