/* Keys from a batch's queries to the boxes of a node's two children. */
#ifndef LOF_SIMD_BOXES_H
#define LOF_SIMD_BOXES_H

#include "core/simd/keys.h"

LOF_INLINE Floats join_keys(LofNorm norm, Floats a, Floats b)
{
    return norm == LOF_NORM_MAX ? max_floats(a, b) : a + b;
}

/* The keys from one query to two boxes, with the axes across the vector. It reads past each. */
LOF_INLINE void one_lane_keys(LofNorm norm, size_t dims, const float *query, const float *boxes,
                              float keys[2])
{
    Floats sums[2] = {0};
    for (size_t j = 0; j < dims; j += FLOATS) {
        Floats values = load_floats(query + j);
        Ints present = lane_numbers() < (int32_t) (dims - j);
        UNROLLED
        for (size_t side = 0; side < 2; side++) {
            const float *low = boxes + side * 2 * dims + j;
            Floats nearest =
                min_floats(max_floats(values, load_floats(low)), load_floats(low + dims));
            sums[side] =
                add_to_keys(norm, sums[side], (Floats) ((Ints) (values - nearest) & present));
        }
    }
    /* The two sides take alternate lanes, and each fold halves the lanes in use. */
    Ints halves[2];
    interleave((Ints) sums[0], (Ints) sums[1], halves);
    Floats both = join_keys(norm, (Floats) halves[0], (Floats) halves[1]);
    UNROLLED
    for (int half = FLOATS / 2; half > 1; half /= 2)
        both = join_keys(norm, both, swap_lanes(both, half));
    keys[0] = both[0];
    keys[1] = both[1];
}

LOF_INLINE void boxes_keys(LofNorm norm, LofQueryBatch *batch, const float *pulls,
                           const float *boxes, uint64_t lanes, Floats result[2][LEAF_VECTORS])
{
    int32_t dims = batch->normalization->dims;
    /* Deep in the tree few lanes remain, and taking them one by one needs fewer instructions. */
    int64_t one_by_one = __builtin_popcountll(lanes) * (10 * lof_divide_up(dims, FLOATS) + 30);
    int64_t all_at_once = (int64_t) 8 * LEAF_VECTORS * dims;
    if (norm != LOF_NORM_P && !pulls && one_by_one < all_at_once) {
        batch->cost += 20 + 5 * one_by_one / (8 * LEAF_VECTORS);
        memset(result, 0, 2 * sizeof *result);
        while (lanes) {
            int number = lof_pop_bit(&lanes);
            float keys[2];
            one_lane_keys(norm, dims, batch->rows + (size_t) number * dims, boxes, keys);
            ((float *) result[0])[number] = keys[0];
            ((float *) result[1])[number] = keys[1];
        }
        return;
    }
    batch->cost += 5 * batch->scan_cost;
    for (size_t first = 0; first < 2; first += TARGETS) {
        Targets targets = {.pulls = pulls};
        UNROLLED
        for (size_t t = 0; t < TARGETS; t++) {
            targets.low[t] = boxes + (first + t) * 2 * dims;
            targets.high[t] = targets.low[t] + dims;
        }
        TargetKeys keys;
        block_keys(norm, batch->filter.p, dims, batch->columns, targets, true, keys);
        UNROLLED
        for (int i = 0; i < TARGETS * LEAF_VECTORS; i++)
            result[first + i / LEAF_VECTORS][i % LEAF_VECTORS] =
                keys[i / LEAF_VECTORS][i % LEAF_VECTORS];
    }
}

/* Only the keys of `lanes` mean anything. */
static void children_keys(LofQueryBatch *batch, const LofNode *node, uint64_t lanes,
                          Floats keys[2][LEAF_VECTORS])
{
    LofNorm norm = batch->index->tree->geometry->norm;
    const float *boxes = lof_batch_boxes(batch, node->children);
    if (norm == LOF_NORM_2 && batch->is_anchored && batch->pull_columns)
        boxes_keys(LOF_NORM_2, batch, batch->pull_columns, boxes, lanes, keys);
    else if (norm == LOF_NORM_2)
        boxes_keys(LOF_NORM_2, batch, NULL, boxes, lanes, keys);
    else if (norm == LOF_NORM_1)
        boxes_keys(LOF_NORM_1, batch, NULL, boxes, lanes, keys);
    else if (norm == LOF_NORM_MAX)
        boxes_keys(LOF_NORM_MAX, batch, NULL, boxes, lanes, keys);
    else
        boxes_keys(LOF_NORM_P, batch, NULL, boxes, lanes, keys);
}

#endif
