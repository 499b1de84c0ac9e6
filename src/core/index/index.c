#include "core/index/index.h"

#include "core/base/parallel.h"

#define AXES_AT_ONCE 64 /* so that the part of a block being written stays in the cache */

static const double *read_axes(const LofPoints *points, int32_t id, int32_t first, int32_t count,
                               double *room)
{
    if (points->values)
        return lof_point(points, id) + first;
    for (int32_t j = 0; j < count; j++)
        room[j] = lof_coordinate(points, id, first + j);
    return room;
}

void lof_fill_block(const LofTree *tree, const LofNode *leaf, const LofNormalization *normalization,
                    float *block)
{
    for (int32_t first = 0; first < normalization->dims; first += AXES_AT_ONCE) {
        LofNormalization part = {.dims = LOF_MIN(normalization->dims - first, AXES_AT_ONCE),
                                 .centre = normalization->centre + first,
                                 .factors = normalization->factors + first};
        float *axes = block + (size_t) first * LOF_LEAF;
        for (int32_t i = 0; i < part.dims * LOF_LEAF; i++)
            axes[i] = INFINITY;
        for (int32_t i = 0; i < leaf->count; i++) {
            double room[AXES_AT_ONCE];
            lof_normalize(&part, read_axes(&tree->points, leaf->begin + i, first, part.dims, room),
                          axes + i, LOF_LEAF);
        }
    }
}

void lof_fill_boxes(const LofTree *tree, int32_t first, int32_t count,
                    const LofNormalization *normalization, float *boxes)
{
    for (size_t corner = 0; corner < 2 * (size_t) count; corner++)
        lof_normalize(normalization, lof_tree_box(tree, first) + corner * normalization->dims,
                      boxes + corner * normalization->dims, 1);
}

bool lof_index_fill_block(const LofIndex *index, const LofNode *leaf)
{
    uint8_t empty = LOF_BLOCK_EMPTY;
    if (!atomic_compare_exchange_strong(&index->states[leaf->leaf], &empty, LOF_BLOCK_FILLING))
        return false;
    lof_fill_block(index->tree, leaf, &index->normalization, lof_index_block(index, leaf->leaf));
    index->states[leaf->leaf] = LOF_BLOCK_READY;
    return true;
}

static void fill_blocks(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const LofIndex *index = argument;
    for (int64_t leaf = begin; leaf < end; leaf++)
        lof_index_fill_block(index, &index->tree->nodes[index->tree->leaves[leaf]]);
}

bool lof_index_fill_blocks(LofEnv *env, const LofIndex *index)
{
    return lof_parallel(env, index->tree->leaf_count, 2.0 * LOF_LEAF * index->normalization.dims,
                        fill_blocks, (void *) index);
}

static void convert_boxes(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const LofIndex *index = argument;
    lof_fill_boxes(index->tree, (int32_t) begin, (int32_t) (end - begin), &index->normalization,
                   lof_index_box(index, (int32_t) begin));
}

static double find_least_diagonal(LofEnv *env, const LofTree *tree)
{
    double least = INFINITY;
    int64_t spent = 0;
    for (int32_t id = 0; id < tree->node_count && tree->geometry->form == LOF_FORM_NORM; id++) {
        if (tree->nodes[id].children && lof_pace(env, &spent, 10 * (int64_t) tree->geometry->dims))
            least = fmin(lof_tree_diagonal(env, tree, id), least);
    }
    return least;
}

bool lof_index_build(LofEnv *env, LofIndex *index, const LofTree *tree)
{
    size_t dims = tree->geometry->dims;
    index->tree = tree;
    index->diagonal = lof_tree_diagonal(env, tree, 0);
    index->least_diagonal = find_least_diagonal(env, tree);
    index->blocks = LOF_NEW(env, float, LOF_LEAF *dims * tree->leaf_count);
    index->states = LOF_NEW_ZEROED(env, _Atomic uint8_t, tree->leaf_count);
    index->boxes = LOF_NEW(env, float, (tree->node_count * 2 * dims) + LOF_PADDING);
    return lof_normalization_fit(env, &index->normalization, tree->geometry, &tree->points) &&
           lof_parallel(env, tree->node_count, 2.0 * (double) dims, convert_boxes, index);
}

void lof_index_free(LofEnv *env, LofIndex *index)
{
    lof_normalization_free(env, &index->normalization);
    lof_free(env, index->blocks);
    lof_free(env, (void *) index->states);
    lof_free(env, index->boxes);
}
