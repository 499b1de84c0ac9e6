/* A tree with its leaves copied to float32, axis by axis, for the kernels to scan. */
#ifndef LOF_INDEX_H
#define LOF_INDEX_H

#include "frame.h"
#include "tree.h"

typedef struct LofIndex {
    const LofTree *tree;
    LofFrame frame;
    float *blocks; /* for each leaf and axis, LOF_LEAF values */
} LofIndex;

bool lof_index_build(LofEnv *env, LofIndex *index, const LofTree *tree);
void lof_index_free(LofEnv *env, LofIndex *index);

/* Writes a leaf's block in any frame. Unused places are infinitely far away. */
void lof_fill_block(const LofTree *tree, const LofNode *leaf, const LofFrame *frame, float *block);

static inline float *lof_index_block(const LofIndex *index, int32_t leaf)
{
    return index->blocks + (size_t) leaf * LOF_LEAF * index->frame.dims;
}

#endif
