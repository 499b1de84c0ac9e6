/* Takes a batch of queries down the tree together. Each bit of a mask is one query's lane. */
#ifndef LOF_SIMD_WALK_H
#define LOF_SIMD_WALK_H

#include "core/simd/boxes.h"
#include "core/simd/collect.h"
#include "core/simd/rank.h"

LOF_INLINE uint64_t lanes_at_most(const Floats *keys, const float *bounds)
{
    uint64_t lanes = 0;
    UNROLLED
    for (size_t v = 0; v < LEAF_VECTORS; v++)
        lanes |= (uint64_t) bits_at_most(keys[v], load_floats(bounds + v * FLOATS)) << v * FLOATS;
    return lanes;
}

static void scan_leaf(LofQueryBatch *batch, const LofNode *node, uint64_t lanes)
{
    if (batch->is_ranking)
        rank_leaf(batch, node, lanes);
    else
        collect_leaf(batch, node, lanes);
    int64_t cost = __builtin_popcountll(lanes) * batch->scan_cost;
    batch->cost += cost;
    if (!lof_pace(batch->env, &batch->unchecked_cost, cost) || batch->cost > batch->budget)
        batch->live = 0;
}

static void visit(LofQueryBatch *batch, const LofNode *node, uint64_t lanes)
{
    if (!node->children) {
        scan_leaf(batch, node, lanes);
        return;
    }
    if (!lof_batch_may_go_on(batch))
        return;
    Floats keys[2][LEAF_VECTORS];
    children_keys(batch, node, lanes, keys);
    int left_votes = __builtin_popcountll(lanes & lanes_at_most(keys[0], (const float *) keys[1]));
    int right_votes = __builtin_popcountll(lanes & lanes_at_most(keys[1], (const float *) keys[0]));
    int nearer = right_votes > left_votes;
    for (int turn = 0; turn < 2; turn++) {
        int side = nearer ^ turn;
        uint64_t reaching = lanes & batch->live & lanes_at_most(keys[side], batch->bounds);
        if (reaching)
            visit(batch, &batch->index->tree->nodes[node->children + side], reaching);
    }
}

/* Ranking serves most lanes if the batch has room for it. The others go on to collect. */
static void walk_tree(LofQueryBatch *batch)
{
    const LofNode *root = &batch->index->tree->nodes[batch->root];
    uint64_t ranked = 0;
    if (batch->ranks.depth > 0 && !batch->only_collects) {
        uint64_t lanes = batch->live;
        begin_ranking(batch);
        visit(batch, root, lanes);
        ranked = finish_ranking(batch, lanes);
        batch->live = lof_ok(batch->env) && batch->cost <= batch->budget ? lanes & ~ranked : 0;
    }
    if (batch->live) {
        visit(batch, root, batch->live);
        finish_collecting(batch);
    }
    batch->live |= ranked;
    /* A key that overflowed is outside any finite bound, but nothing more is known of it. */
    for (int number = 0; number < LOF_LEAF; number++)
        batch->live &= ~((uint64_t) (batch->bounds[number] == FLT_MAX) << number);
}

#endif
