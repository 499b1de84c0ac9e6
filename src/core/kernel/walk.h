/* Takes a group of queries down the tree together. Each bit of a mask is one query's lane. */
#ifndef LOF_KERNEL_WALK_H
#define LOF_KERNEL_WALK_H

#include "boxes.h"
#include "collect.h"
#include "rank.h"

LOF_INLINE uint64_t lanes_at_most(const Floats *keys, const float *bounds)
{
    uint64_t lanes = 0;
    UNROLLED
    for (size_t v = 0; v < LEAF_VECTORS; v++)
        lanes |= (uint64_t) bits_at_most(keys[v], load_floats(bounds + v * FLOATS)) << v * FLOATS;
    return lanes;
}

static void scan_leaf(LofGroup *group, const LofNode *node, uint64_t lanes)
{
    if (group->is_ranking)
        rank_leaf(group, node, lanes);
    else
        collect_leaf(group, node, lanes);
    int64_t cost = __builtin_popcountll(lanes) * group->scan_cost;
    group->cost += cost;
    if (!lof_pace(group->env, &group->unchecked_cost, cost) || group->cost > group->budget)
        group->live = 0;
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
    children_keys(group, node, lanes, keys);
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

/* Ranking serves most lanes if the group has room for it. The others go on to collect. */
static void walk_tree(LofGroup *group)
{
    const LofNode *root = &group->index->tree->nodes[group->root];
    uint64_t ranked = 0;
    if (group->ranks.depth > 0) {
        uint64_t lanes = group->live;
        begin_ranking(group);
        visit(group, root, lanes);
        ranked = finish_ranking(group, lanes);
        group->live = lof_ok(group->env) && group->cost <= group->budget ? lanes & ~ranked : 0;
    }
    if (group->live) {
        visit(group, root, group->live);
        finish_collecting(group);
    }
    group->live |= ranked;
    /* A key that overflowed is outside any finite bound, but nothing more is known of it. */
    for (int number = 0; number < LOF_LEAF; number++)
        group->live &= ~((uint64_t) (group->bounds[number] == FLT_MAX) << number);
}

#endif
