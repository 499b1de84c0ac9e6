/* Collects each lane's candidates from a leaf, in a list of its own that grows as ties need. */
#ifndef LOF_SIMD_COLLECT_H
#define LOF_SIMD_COLLECT_H

#include "core/search/query_batch.h"
#include "core/simd/keys.h"
#include "core/simd/threshold.h"

/* Drops the candidates that the best so far rule out. */
static void tighten(LofQueryBatch *batch, int number)
{
    LofLane *lane = &batch->lanes[number];
    float *keys = lane->keys;
    int32_t *ids = lane->ids;
    int32_t count = lane->count;
    float high = lane->threshold < FLT_MAX ? lane->threshold : largest_key(keys, count);
    lane->threshold = lower_threshold(keys, count, batch->needed, 0, high);
    float bound = lof_filter_bound(&batch->filter, lane->threshold + batch->margins[number],
                                   batch->errors[number]);
    batch->bounds[number] = bound;

    int32_t kept = 0;
    for (int32_t i = 0; i < count; i += FLOATS) {
        Floats key = load_floats(keys + i);
        unsigned present = (1U << LOF_MIN(count - i, FLOATS)) - 1;
        unsigned bits = bits_at_most(key, all_floats(bound)) & present;
        kept += store_chosen(keys + kept, ids + kept, key, load_ints(ids + i), bits);
    }
    lane->count = kept;
    lane->limit = lof_next_tightening(kept);
    batch->cost += count;
    lof_pace(batch->env, &batch->unchecked_cost, count);
    if (lane->limit > lane->capacity)
        lof_batch_make_room(batch, number);
}

/* The keys of the lanes that found a candidate in a leaf. */
typedef struct Hits {
    Floats keys[LOF_LEAF + 1][LEAF_VECTORS];
    int numbers[LOF_LEAF + 1];
} Hits;

/* Most scans find nothing, but a branch on that would often be mispredicted. */
LOF_INLINE int find_hits(LofNorm norm, int32_t dims, const LofQueryBatch *batch, const float *pulls,
                         const float *block, uint64_t lanes, Hits *restrict hits)
{
    int count = 0;
    while (lanes && lof_batch_may_go_on(batch)) {
        int numbers[TARGETS];
        TargetKeys keys;
        int taken = next_lanes_keys(norm, dims, batch, pulls, block, &lanes, numbers, keys);
        UNROLLED
        for (int t = 0; t < TARGETS; t++) {
            UNROLLED
            for (int v = 0; v < LEAF_VECTORS; v++)
                hits->keys[count][v] = keys[t][v];
            hits->numbers[count] = numbers[t];
            count += (t < taken) & any_within(keys[t], batch->bounds[numbers[t]]);
        }
    }
    return count;
}

/* Returns whether the lane is due for tightening. */
LOF_INLINE bool add_candidates(LofLane *lane, const Floats *keys, float bound, int32_t first_id)
{
    float *kept_keys = lane->keys;
    int32_t *kept_ids = lane->ids;
    int32_t count = lane->count;
    UNROLLED
    for (int v = 0; v < LEAF_VECTORS; v++)
        count += store_chosen(kept_keys + count, kept_ids + count, keys[v],
                              lane_numbers() + (first_id + v * FLOATS),
                              bits_at_most(keys[v], all_floats(bound)));
    lane->count = count;
    return count >= lane->limit;
}

/* Not inlined, so that the recursion does not carry its large stack frame. */
__attribute__((noinline)) static void collect_leaf(LofQueryBatch *batch, const LofNode *node,
                                                   uint64_t lanes)
{
    const LofGeometry *geometry = batch->index->tree->geometry;
    const float *block = lof_batch_block(batch, node);
    int32_t dims = geometry->dims;
    Hits hits;
    int count;
    if (geometry->norm == LOF_NORM_2 && batch->is_anchored && batch->pull_rows)
        count = find_hits(LOF_NORM_2, dims, batch, batch->pull_rows, block, lanes, &hits);
    else if (geometry->norm == LOF_NORM_2)
        count = find_hits(LOF_NORM_2, dims, batch, NULL, block, lanes, &hits);
    else if (geometry->norm == LOF_NORM_1)
        count = find_hits(LOF_NORM_1, dims, batch, NULL, block, lanes, &hits);
    else if (geometry->norm == LOF_NORM_MAX)
        count = find_hits(LOF_NORM_MAX, dims, batch, NULL, block, lanes, &hits);
    else
        count = find_hits(LOF_NORM_P, dims, batch, NULL, block, lanes, &hits);

    uint64_t due = 0;
    for (int i = 0; i < count; i++) {
        int number = hits.numbers[i];
        LofLane *lane = &batch->lanes[number];
        due |= (uint64_t) add_candidates(lane, hits.keys[i], batch->bounds[number], node->begin)
               << number;
    }
    while (due)
        tighten(batch, lof_pop_bit(&due));
}

/* Leaves each live lane with its neighbours and few others. */
static void finish_collecting(LofQueryBatch *batch)
{
    for (uint64_t lanes = batch->live; lanes;) {
        int number = lof_pop_bit(&lanes);
        const LofLane *lane = &batch->lanes[number];
        bool is_loose = lane->count > batch->needed + SPARE_KEYS || lane->threshold == FLT_MAX;
        if (is_loose && lane->count >= batch->needed)
            tighten(batch, number);
    }
}

#endif
