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
    lane->threshold = lower_threshold(keys, count, group->needed, high);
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
    if (lane->limit > lane->capacity)
        lof_group_make_room(group, number);
}

/* Returns the lanes that are due for tightening. */
LOF_INLINE uint64_t scan_block(LofNorm norm, int32_t dims, LofGroup *group, const float *block,
                               int32_t first_id, uint64_t lanes)
{
    uint64_t due = 0;
    float p = group->filter.p;
    while (lanes) {
        int number = lof_pop_bit(&lanes);
        LofLane *lane = &group->lanes[number];
        Floats keys[LEAF_VECTORS];
        block_keys(norm, p, dims, block, group->rows + (size_t) number * dims, NULL, false, keys);
        Floats bound = all_floats(group->bounds[number]);
        float *kept_keys = lane->keys;
        int32_t *kept_ids = lane->ids;
        int32_t count = lane->count;
        UNROLLED
        for (int v = 0; v < LEAF_VECTORS; v++)
            count += store_chosen(kept_keys + count, kept_ids + count, keys[v],
                                  lane_numbers() + (first_id + v * FLOATS),
                                  bits_at_most(keys[v], bound));
        lane->count = count;
        due |= (uint64_t) (count >= lane->limit) << number;
    }
    return due;
}

static void scan_leaf(LofGroup *group, const LofNode *node, uint64_t lanes)
{
    const LofGeometry *geometry = group->index->tree->geometry;
    const float *block = lof_group_block(group, node);
    int32_t dims = geometry->dims;
    int64_t cost = __builtin_popcountll(lanes) * group->scan_cost;
    uint64_t due;
    if (geometry->norm == LOF_NORM_2 && dims == 2)
        due = scan_block(LOF_NORM_2, 2, group, block, node->begin, lanes);
    else if (geometry->norm == LOF_NORM_2)
        due = scan_block(LOF_NORM_2, dims, group, block, node->begin, lanes);
    else if (geometry->norm == LOF_NORM_1)
        due = scan_block(LOF_NORM_1, dims, group, block, node->begin, lanes);
    else if (geometry->norm == LOF_NORM_MAX)
        due = scan_block(LOF_NORM_MAX, dims, group, block, node->begin, lanes);
    else
        due = scan_block(LOF_NORM_P, dims, group, block, node->begin, lanes);
    while (due)
        tighten(group, lof_pop_bit(&due));
    group->cost += cost;
    if (!lof_pace(group->env, &group->unchecked_cost, cost) || group->cost > group->budget)
        group->live = 0;
}

static void box_keys(LofGroup *group, int32_t node, Floats *result)
{
    const LofGeometry *geometry = group->index->tree->geometry;
    int32_t dims = geometry->dims;
    float *low = group->box;
    float *high = group->box + dims;
    lof_frame_convert(group->frame, lof_tree_box(group->index->tree, node), low, 1);
    lof_frame_convert(group->frame, lof_tree_box(group->index->tree, node) + dims, high, 1);
    Floats keys[LEAF_VECTORS];
    if (geometry->norm == LOF_NORM_2)
        block_keys(LOF_NORM_2, 2, dims, group->columns, low, high, true, keys);
    else if (geometry->norm == LOF_NORM_1)
        block_keys(LOF_NORM_1, 1, dims, group->columns, low, high, true, keys);
    else if (geometry->norm == LOF_NORM_MAX)
        block_keys(LOF_NORM_MAX, 1, dims, group->columns, low, high, true, keys);
    else
        block_keys(LOF_NORM_P, group->filter.p, dims, group->columns, low, high, true, keys);
    UNROLLED
    for (int v = 0; v < LEAF_VECTORS; v++)
        result[v] = keys[v];
    group->cost += 3 * group->scan_cost;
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
    Floats keys[2][LEAF_VECTORS];
    box_keys(group, node->children, keys[0]);
    box_keys(group, node->children + 1, keys[1]);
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
