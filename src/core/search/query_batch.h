/* Up to LOF_LEAF queries that go down the tree together, and the candidates that each collects. */
#ifndef LOF_QUERY_BATCH_H
#define LOF_QUERY_BATCH_H

#include "core/base/parallel.h"
#include "core/index/index.h"

typedef struct LofLane {
    float *keys;
    int32_t *ids;
    int32_t count;
    int32_t limit;    /* the count at which to tighten the threshold */
    int32_t capacity; /* the highest limit that there is room for */
    float threshold;  /* enough keys are within it; FLT_MAX until that is known */
    bool has_grown;   /* its arrays are then its own */
} LofLane;

#define LOF_RANK_TAGS 2048              /* the most points that a vector of lanes can rank */
#define LOF_LANE_VECTORS (LOF_LEAF / 4) /* for the narrowest vectors */

/* The state of simd/rank.h. Its arrays have a part for each vector of lanes. */
typedef struct LofRanks {
    int32_t depth;     /* keys kept for each lane; 0 if the batch does not rank */
    int32_t max_depth; /* ties may call for more */
    int32_t room;      /* tags in a part of `ids` */
    int32_t *best;
    int32_t *ids;
    int32_t tags[LOF_LANE_VECTORS]; /* taken so far */
} LofRanks;

typedef struct LofQueryBatch {
    LofEnv *env;
    const LofIndex *index;
    const LofNormalization *normalization;
    LofFilter filter;
    int32_t needed;
    int32_t root;  /* the node that holds every lane's neighbours */
    uint64_t live; /* the lanes that the filter can still serve */

    /* Work done, in rough nanoseconds. A walk gives up past its budget. */
    int64_t cost;
    int64_t budget;
    int64_t scan_cost;
    int64_t unchecked_cost;

    float *rows;    /* the queries, one after another */
    float *columns; /* the same, as a block */
    float *block;   /* a leaf, or two boxes, in a normalization other than the index's */
    bool only_collects;
    bool is_anchored; /* the queries are then anchors.h's anchors */
    float *pull_rows; /* as `rows` and `columns`; NULL until a batch is anchored */
    float *pull_columns;
    float *guesses; /* `needed` normalized points that were near the last anchored query */
    bool has_guesses;
    float *shared_keys;
    int32_t *shared_ids;
    bool is_ranking;
    LofRanks ranks;
    _Alignas(64) float bounds[LOF_LEAF];
    float errors[LOF_LEAF];  /* from normalizing each lane's query */
    float margins[LOF_LEAF]; /* of anchors; otherwise 0 */
    LofLane lanes[LOF_LEAF];
} LofQueryBatch;

/* For up to `size` queries at a time, each of which needs its `needed` nearest points. */
LofQueryBatch *lof_batch_create(LofEnv *env, const LofIndex *index, int32_t needed, int size);
void lof_batch_free(LofQueryBatch *batch);

/*
 * Searches for the `lanes` of `queries`, and returns those that the normalization could serve. Each
 * of them then holds every point that is as near as its needed-th nearest, ties included, and a few
 * more.
 */
uint64_t lof_batch_search(LofQueryBatch *batch, const LofNormalization *normalization,
                          const double *const *queries, uint64_t lanes);

/* The same in the index's normalization, for queries that lof_wants_anchor(). */
uint64_t lof_batch_search_anchored(LofQueryBatch *batch, const double *const *queries,
                                   uint64_t lanes);

/* The same outside the bulk alone, for queries that have enough points within their `reaches`. */
uint64_t lof_batch_search_remote(LofQueryBatch *batch, const LofNormalization *normalization,
                                 const double *const *queries, const double *reaches,
                                 uint64_t lanes);

/* For the kernel: grows a lane to its limit, or drops it if rounding is what keeps it full. */
void lof_batch_make_room(LofQueryBatch *batch, int number);

static inline const float *lof_batch_block(const LofQueryBatch *batch, const LofNode *leaf)
{
    const LofIndex *index = batch->index;
    if (batch->normalization == &index->normalization &&
        (index->states[leaf->leaf] == LOF_BLOCK_READY || lof_index_fill_block(index, leaf)))
        return lof_index_block(index, leaf->leaf);
    lof_fill_block(index->tree, leaf, batch->normalization, batch->block);
    return batch->block;
}

/* The boxes of a node and the next. */
static inline const float *lof_batch_boxes(const LofQueryBatch *batch, int32_t node)
{
    if (batch->normalization == &batch->index->normalization)
        return lof_index_box(batch->index, node);
    lof_fill_boxes(batch->index->tree, node, 2, batch->normalization, batch->block);
    return batch->block;
}

/* When to tighten a shortlist that has just been cut to `count`. */
static inline int32_t lof_next_tightening(int32_t count)
{
    return (int32_t) LOF_MIN((int64_t) count + count / 4 + 8, INT32_MAX - 2 * LOF_LEAF);
}

/* A checkpoint for the steps within one leaf or node, which are long only for very wide points. */
static inline bool lof_batch_may_go_on(const LofQueryBatch *batch)
{
    return batch->scan_cost < 10000 || lof_checkpoint(batch->env);
}

#endif
