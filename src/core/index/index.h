/* A tree with its leaves copied to float32, axis by axis, for the kernels to scan. */
#ifndef LOF_INDEX_H
#define LOF_INDEX_H

#include "core/index/normalization.h"
#include "core/index/tree.h"

/* A block is filled when it is first scanned, so a dense search pays for few. */
typedef enum LofBlockState {
    LOF_BLOCK_EMPTY,
    LOF_BLOCK_FILLING,
    LOF_BLOCK_READY
} LofBlockState;

typedef struct LofIndex {
    const LofTree *tree;
    LofNormalization normalization;
    float *blocks; /* for each leaf and axis, LOF_LEAF values */
    _Atomic uint8_t *states;
    float *boxes;
    double diagonal;       /* of the root */
    double least_diagonal; /* of any node but a leaf; Infinity unless distances are norms */
} LofIndex;

bool lof_index_build(LofEnv *env, LofIndex *index, const LofTree *tree);
void lof_index_free(LofEnv *env, LofIndex *index);

/* Fills one of the index's own blocks, unless another thread has begun to. */
bool lof_index_fill_block(const LofIndex *index, const LofNode *leaf);

/* Fills all that are empty. No search may be under way. */
bool lof_index_fill_blocks(LofEnv *env, const LofIndex *index);

/* Writes a leaf's block in any normalization. Unused places are infinitely far away. */
void lof_fill_block(const LofTree *tree, const LofNode *leaf, const LofNormalization *normalization,
                    float *block);

/* Writes the boxes of `count` nodes in any normalization. */
void lof_fill_boxes(const LofTree *tree, int32_t first, int32_t count,
                    const LofNormalization *normalization, float *boxes);

static inline float *lof_index_box(const LofIndex *index, int32_t node)
{
    return index->boxes + (size_t) node * 2 * index->normalization.dims;
}

static inline float *lof_index_block(const LofIndex *index, int32_t leaf)
{
    return index->blocks + (size_t) leaf * LOF_LEAF * index->normalization.dims;
}

#endif
