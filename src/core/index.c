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

static void fill_blocks(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const LofIndex *index = argument;
    const LofTree *tree = index->tree;
    for (int32_t leaf = (int32_t) begin; leaf < end; leaf++)
        lof_fill_block(tree, &tree->nodes[tree->leaves[leaf]], &index->frame,
                       lof_index_block(index, leaf));
}

bool lof_index_build(LofEnv *env, LofIndex *index, const LofTree *tree)
{
    size_t block_size = (size_t) LOF_LEAF * tree->geometry->dims;
    index->tree = tree;
    index->blocks = LOF_NEW(env, float, block_size * tree->leaf_count);
    return lof_frame_fit(env, &index->frame, tree->geometry, &tree->points) &&
           lof_parallel(env, tree->leaf_count, (double) block_size, fill_blocks, index);
}

void lof_index_free(LofEnv *env, LofIndex *index)
{
    lof_frame_free(env, &index->frame);
    lof_free(env, index->blocks);
}
