#include "index.h"

#include "parallel.h"

#define AXES_AT_ONCE 64 /* so that the part of a block being written stays in the cache */

void lof_fill_block(const LofTree *tree, const LofNode *leaf, const LofFrame *frame, float *block)
{
    for (int32_t first = 0; first < frame->dims; first += AXES_AT_ONCE) {
        LofFrame part = {.dims = LOF_MIN(frame->dims - first, AXES_AT_ONCE),
                         .centre = frame->centre + first,
                         .factors = frame->factors + first};
        float *axes = block + (size_t) first * LOF_LEAF;
        for (int32_t i = 0; i < part.dims * LOF_LEAF; i++)
            axes[i] = INFINITY;
        for (int32_t i = 0; i < leaf->count; i++)
            lof_frame_convert(&part, lof_point(&tree->points, leaf->begin + i) + first, axes + i,
                              LOF_LEAF);
    }
}

void lof_fill_boxes(const LofTree *tree, int32_t first, int32_t count, const LofFrame *frame,
                    float *boxes)
{
    for (size_t corner = 0; corner < 2 * (size_t) count; corner++)
        lof_frame_convert(frame, lof_tree_box(tree, first) + corner * frame->dims,
                          boxes + corner * frame->dims, 1);
}

/* There are fewer than two nodes for each leaf, so this shares out the boxes too. */
static void fill_blocks(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const LofIndex *index = argument;
    const LofTree *tree = index->tree;
    int32_t first = 2 * (int32_t) begin;
    lof_fill_boxes(tree, first, LOF_MIN(2 * (int32_t) end, tree->node_count) - first, &index->frame,
                   lof_index_box(index, first));
    for (int32_t leaf = (int32_t) begin; leaf < end; leaf++)
        lof_fill_block(tree, &tree->nodes[tree->leaves[leaf]], &index->frame,
                       lof_index_block(index, leaf));
}

bool lof_index_build(LofEnv *env, LofIndex *index, const LofTree *tree)
{
    size_t block_size = (size_t) LOF_LEAF * tree->geometry->dims;
    index->tree = tree;
    index->blocks = LOF_NEW(env, float, block_size * tree->leaf_count);
    index->boxes = LOF_NEW(env, float, (size_t) tree->node_count * 2 * tree->geometry->dims);
    return lof_frame_fit(env, &index->frame, tree->geometry, &tree->points) &&
           lof_parallel(env, tree->leaf_count, (double) block_size, fill_blocks, index);
}

void lof_index_free(LofEnv *env, LofIndex *index)
{
    lof_frame_free(env, &index->frame);
    lof_free(env, index->blocks);
    lof_free(env, index->boxes);
}
