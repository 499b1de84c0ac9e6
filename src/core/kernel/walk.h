/* Takes a group of queries down the tree together. Each bit of a mask is one query's lane. */
#ifndef LOF_KERNEL_WALK_H
#define LOF_KERNEL_WALK_H

#include "core/group.h"
#include "core/parallel.h"
#include "keys.h"
#include "threshold.h"

/* Drops the candidates that the best so far rule out. */
static void tighten(LofGroup *group, int number)
{
    LofLane *lane = &group->lanes[number];
    float *keys = lane->keys;
    int32_t *ids = lane->ids;
    int32_t count = lane->count;
    float high = lane->threshold < FLT_MAX ? lane->threshold : largest_key(keys, count);
    lane->threshold = lower_threshold(keys, count, group->needed, 0, high);
    float bound = lof_filter_bound(&group->filter, lane->threshold, lane->error);
    group->bounds[number] = bound;

    int32_t kept = 0;
    for (int32_t i = 0; i < count; i += FLOATS) {
        Floats key = load_floats(keys + i);
        unsigned present = (1U << LOF_MIN(count - i, FLOATS)) - 1;
        unsigned bits = bits_at_most(key, all_floats(bound)) & present;
        kept += store_chosen(keys + kept, ids + kept, key, load_ints(ids + i), bits);
    }
    lane->count = kept;
    lane->limit = lof_next_tightening(kept);
    group->cost += count;
    lof_pace(group->env, &group->unchecked_cost, count);
    if (lane->limit > lane->capacity)
        lof_group_make_room(group, number);
}

/* The keys of the lanes that found a candidate in a leaf. */
typedef struct Hits {
    Floats keys[LOF_LEAF + 1][LEAF_VECTORS];
    int numbers[LOF_LEAF + 1];
} Hits;

/* Most scans find nothing, but a branch on that would often be mispredicted. */
LOF_INLINE int find_hits(LofNorm norm, int32_t dims, const LofGroup *group, const float *block,
                         uint64_t lanes, Hits *restrict hits)
{
    int count = 0;
    while (lanes && lof_group_may_go_on(group)) {
        int numbers[TARGETS];
        bool is_real[TARGETS];
        Targets targets = {0};
        UNROLLED
        for (int t = 0; t < TARGETS; t++) {
            is_real[t] = lanes != 0;
            numbers[t] = __builtin_ctzll(lanes | (t > 0 && !lanes));
            lanes &= lanes - 1;
            targets.low[t] = group->rows + (size_t) numbers[t] * dims;
        }
        TargetKeys keys;
        block_keys(norm, group->filter.p, dims, block, targets, false, keys);
        UNROLLED
        for (int t = 0; t < TARGETS; t++) {
            Floats least = all_floats(INFINITY);
            UNROLLED
            for (int v = 0; v < LEAF_VECTORS; v++) {
                hits->keys[count][v] = keys[t][v];
                least = min_floats(keys[t][v], least);
            }
            hits->numbers[count] = numbers[t];
            count += is_real[t] & (bits_at_most(least, all_floats(group->bounds[numbers[t]])) != 0);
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

/* Not inlined, so that the recursion does not carry its large frame. */
__attribute__((noinline)) static void scan_leaf(LofGroup *group, const LofNode *node,
                                                uint64_t lanes)
{
    const LofGeometry *geometry = group->index->tree->geometry;
    const float *block = lof_group_block(group, node);
    int32_t dims = geometry->dims;
    Hits hits;
    int count;
    if (geometry->norm == LOF_NORM_2)
        count = find_hits(LOF_NORM_2, dims, group, block, lanes, &hits);
    else if (geometry->norm == LOF_NORM_1)
        count = find_hits(LOF_NORM_1, dims, group, block, lanes, &hits);
    else if (geometry->norm == LOF_NORM_MAX)
        count = find_hits(LOF_NORM_MAX, dims, group, block, lanes, &hits);
    else
        count = find_hits(LOF_NORM_P, dims, group, block, lanes, &hits);

    uint64_t due = 0;
    for (int i = 0; i < count; i++) {
        int number = hits.numbers[i];
        LofLane *lane = &group->lanes[number];
        due |= (uint64_t) add_candidates(lane, hits.keys[i], group->bounds[number], node->begin)
               << number;
    }
    while (due)
        tighten(group, lof_pop_bit(&due));

    int64_t cost = __builtin_popcountll(lanes) * group->scan_cost;
    group->cost += cost;
    if (!lof_pace(group->env, &group->unchecked_cost, cost) || group->cost > group->budget)
        group->live = 0;
}

LOF_INLINE void boxes_keys(LofNorm norm, const LofGroup *group, const float *boxes,
                           Floats result[2][LEAF_VECTORS])
{
    int32_t dims = group->frame->dims;
    for (size_t first = 0; first < 2; first += TARGETS) {
        Targets targets;
        UNROLLED
        for (size_t t = 0; t < TARGETS; t++) {
            targets.low[t] = boxes + (first + t) * 2 * dims;
            targets.high[t] = targets.low[t] + dims;
        }
        TargetKeys keys;
        block_keys(norm, group->filter.p, dims, group->columns, targets, true, keys);
        UNROLLED
        for (int i = 0; i < TARGETS * LEAF_VECTORS; i++)
            result[first + i / LEAF_VECTORS][i % LEAF_VECTORS] =
                keys[i / LEAF_VECTORS][i % LEAF_VECTORS];
    }
}

/* Keys from every lane to the boxes of a node's two children. */
static void children_keys(LofGroup *group, const LofNode *node, Floats keys[2][LEAF_VECTORS])
{
    LofNorm norm = group->index->tree->geometry->norm;
    const float *boxes = lof_group_boxes(group, node->children);
    if (norm == LOF_NORM_2)
        boxes_keys(LOF_NORM_2, group, boxes, keys);
    else if (norm == LOF_NORM_1)
        boxes_keys(LOF_NORM_1, group, boxes, keys);
    else if (norm == LOF_NORM_MAX)
        boxes_keys(LOF_NORM_MAX, group, boxes, keys);
    else
        boxes_keys(LOF_NORM_P, group, boxes, keys);
    group->cost += 5 * group->scan_cost;
}

LOF_INLINE uint64_t lanes_at_most(const Floats *keys, const float *bounds)
{
    uint64_t lanes = 0;
    UNROLLED
    for (size_t v = 0; v < LEAF_VECTORS; v++)
        lanes |= (uint64_t) bits_at_most(keys[v], load_floats(bounds + v * FLOATS)) << v * FLOATS;
    return lanes;
}

static void visit(LofGroup *group, const LofNode *node, uint64_t lanes)
{
    if (!node->children) {
        scan_leaf(group, node, lanes);
        return;
    }
    if (!lof_group_may_go_on(group))
        return;
    Floats keys[2][LEAF_VECTORS];
    children_keys(group, node, keys);
    int left_votes = __builtin_popcountll(lanes & lanes_at_most(keys[0], (const float *) keys[1]));
    int right_votes = __builtin_popcountll(lanes & lanes_at_most(keys[1], (const float *) keys[0]));
    int nearer = right_votes > left_votes;
    for (int turn = 0; turn < 2; turn++) {
        int side = nearer ^ turn;
        uint64_t reaching = lanes & group->live & lanes_at_most(keys[side], group->bounds);
        if (reaching)
            visit(group, &group->index->tree->nodes[node->children + side], reaching);
    }
}

static void walk_tree(LofGroup *group)
{
    visit(group, group->index->tree->nodes, group->live);
    for (uint64_t lanes = group->live; lanes;) {
        int number = lof_pop_bit(&lanes);
        const LofLane *lane = &group->lanes[number];
        bool is_loose = lane->count > group->needed + SPARE_KEYS || lane->threshold == FLT_MAX;
        if (is_loose && lane->count >= group->needed)
            tighten(group, number);
        /* A key that overflowed is outside any finite bound, but nothing more is known of it. */
        if (group->bounds[number] == FLT_MAX)
            group->live &= ~(UINT64_C(1) << number);
    }
}

#endif
