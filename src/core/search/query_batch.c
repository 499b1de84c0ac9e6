#include "core/search/query_batch.h"

#include "core/base/kernel.h"
#include "core/base/list.h"
#include "core/search/anchors.h"
#include "core/search/float8_search.h"

/* One more leaf can arrive before a limit is seen. */
#define OVERRUN (LOF_LEAF + LOF_PADDING)

/* The filter serves a query while its error is below this share of the neighbours' distance. */
#define TOLERATED_ERROR (1.0F / 64)

/* From this many times a typical point's distance, rounding blurs all that lie near the centre. */
#define REMOTE 1e4F

/* Beyond these, ranking is slower than collecting, or too long between checkpoints. */
#define MOST_RANKED 256
#define WIDEST_RANKED 128

#define ROOM_FOR_TIES (4 * LOF_RANK_STEP)

static LofRanks create_ranks(LofEnv *env, const LofTree *tree, int32_t needed, int size)
{
    const LofGeometry *geometry = tree->geometry;
    if (needed > MOST_RANKED || geometry->dims > WIDEST_RANKED || geometry->norm == LOF_NORM_P ||
        size < LOF_RANK_STEP || env->host.never_ranks)
        return (LofRanks){0};
    LofRanks ranks = {.depth = (needed / LOF_RANK_STEP + 1) * LOF_RANK_STEP,
                      .room = LOF_MIN(tree->leaf_count, LOF_RANK_TAGS / LOF_LEAF) * LOF_LEAF};
    ranks.max_depth = ranks.depth + ROOM_FOR_TIES;
    size_t keys = (size_t) ranks.max_depth * LOF_LEAF;
    ranks.best = LOF_NEW(env, int32_t, keys + (size_t) ranks.room * LOF_LANE_VECTORS);
    ranks.ids = ranks.best ? ranks.best + keys : NULL;
    return ranks;
}

LofQueryBatch *lof_batch_create(LofEnv *env, const LofIndex *index, int32_t needed, int size)
{
    const LofGeometry *geometry = index->tree->geometry;
    size_t dims = geometry->dims;
    int32_t capacity = lof_next_tightening(lof_next_tightening(needed)) + LOF_LEAF;
    size_t stride = (size_t) capacity + OVERRUN;
    LofQueryBatch *batch = LOF_NEW(env, LofQueryBatch, 1);
    float *floats = LOF_NEW_SCATTERED(env, float, (dims * (2 * LOF_LEAF + size)) + stride * size);
    int32_t *ids = LOF_NEW_SCATTERED(env, int32_t, stride * size);
    LofRanks ranks = create_ranks(env, index->tree, needed, size);
    if (!lof_ok(env))
        return NULL;

    int64_t axis_cost = geometry->norm == LOF_NORM_P ? 20 : 1;
    *batch = (LofQueryBatch){.env = env,
                             .index = index,
                             .filter = lof_filter_for(geometry),
                             .needed = needed,
                             .budget = INT64_MAX,
                             .scan_cost = 4 + axis_cost * geometry->dims,
                             .columns = floats,
                             .shared_ids = ids,
                             .ranks = ranks};
    batch->block = batch->columns + dims * LOF_LEAF;
    batch->rows = batch->block + dims * LOF_LEAF;
    batch->shared_keys = batch->rows + dims * size;
    for (size_t i = 0; i < dims * LOF_LEAF; i++)
        batch->columns[i] = 0;
    for (int number = 0; number < size; number++)
        batch->lanes[number] = (LofLane){.keys = batch->shared_keys + number * stride,
                                         .ids = ids + number * stride,
                                         .capacity = capacity};
    return batch;
}

void lof_batch_free(LofQueryBatch *batch)
{
    if (!batch)
        return;
    for (int number = 0; number < LOF_LEAF; number++) {
        if (batch->lanes[number].has_grown) {
            lof_free(batch->env, batch->lanes[number].keys);
            lof_free(batch->env, batch->lanes[number].ids);
        }
    }
    lof_free(batch->env, batch->columns);
    lof_free(batch->env, batch->pull_rows);
    lof_free(batch->env, batch->shared_ids);
    lof_free(batch->env, batch->ranks.best);
    lof_free(batch->env, batch);
}

static bool grow(LofEnv *env, LofLane *lane)
{
    int32_t capacity = lof_next_tightening(lof_next_tightening(lane->limit));
    float *keys = LOF_NEW(env, float, (size_t) capacity + OVERRUN);
    int32_t *ids = LOF_NEW(env, int32_t, (size_t) capacity + OVERRUN);
    if (!lof_ok(env))
        return false;
    for (int32_t i = 0; i < lane->count; i++) {
        keys[i] = lane->keys[i];
        ids[i] = lane->ids[i];
    }
    if (lane->has_grown) {
        lof_free(env, lane->keys);
        lof_free(env, lane->ids);
    }
    lane->keys = keys;
    lane->ids = ids;
    lane->capacity = capacity;
    lane->has_grown = true;
    return true;
}

/* Whether rounding keeps a lane full, or specks may, so that float8 would serve it sooner. */
static bool is_blurred(const LofQueryBatch *batch, int number)
{
    const LofLane *lane = &batch->lanes[number];
    float key = lane->threshold + batch->margins[number];
    float distance = batch->filter.squares ? sqrtf(key) : key;
    /* A trial goes on, so that its cost shows how hard such queries are. */
    bool is_trial = batch->budget < INT64_MAX;
    bool is_remote = distance > REMOTE && !batch->is_anchored && !is_trial &&
                     lane->limit / 4 > batch->needed + LOF_LEAF;
    return !(batch->errors[number] <= distance * TOLERATED_ERROR) || is_remote ||
           lof_may_meet_speck(batch->index, distance / batch->normalization->scale);
}

void lof_batch_make_room(LofQueryBatch *batch, int number)
{
    LofLane *lane = &batch->lanes[number];
    bool is_served = !is_blurred(batch, number) && batch->bounds[number] < FLT_MAX;
    if (!is_served || !grow(batch->env, lane))
        batch->live &= ~(UINT64_C(1) << number);
}

static void copy_to_column(size_t dims, const float *rows, int number, float *columns)
{
    for (size_t j = 0; j < dims; j++)
        columns[j * LOF_LEAF + number] = rows[number * dims + j];
}

/* The lane's row has been written. */
static inline void begin_lane(LofQueryBatch *batch, int number, float margin)
{
    size_t dims = batch->normalization->dims;
    copy_to_column(dims, batch->rows, number, batch->columns);
    LofLane *lane = &batch->lanes[number];
    lane->count = 0;
    lane->limit = batch->needed;
    lane->threshold = FLT_MAX;
    batch->errors[number] =
        lof_normalization_error(batch->normalization, batch->rows + number * dims);
    batch->margins[number] = margin;
    batch->bounds[number] = FLT_MAX;
    batch->live |= (uint64_t) (batch->errors[number] + margin <= FLT_MAX) << number;
}

/* For a lane that is known to have enough keys within a threshold. */
static void set_threshold(LofQueryBatch *batch, int number, float threshold)
{
    LofLane *lane = &batch->lanes[number];
    lane->threshold = fminf(threshold, FLT_MAX);
    lane->limit = lane->capacity;
    batch->bounds[number] = lof_filter_bound(
        &batch->filter, lane->threshold + batch->margins[number], batch->errors[number]);
}

static void begin_search(LofQueryBatch *batch, const LofNormalization *normalization,
                         const double *const *queries, uint64_t lanes)
{
    batch->normalization = normalization;
    batch->live = 0;
    batch->is_anchored = batch->only_collects = false;
    while (lanes && lof_batch_may_go_on(batch)) {
        int number = lof_pop_bit(&lanes);
        lof_normalize(normalization, queries[number],
                      batch->rows + (size_t) number * normalization->dims, 1);
        begin_lane(batch, number, 0);
    }
}

static uint64_t walk(LofQueryBatch *batch, int32_t root)
{
    batch->root = root;
    if (batch->live)
        batch->env->kernel->walk(batch);
    return batch->live;
}

uint64_t lof_batch_search(LofQueryBatch *batch, const LofNormalization *normalization,
                          const double *const *queries, uint64_t lanes)
{
    begin_search(batch, normalization, queries, lanes);
    const LofTree *tree = batch->index->tree;
    bool is_in_bulk = tree->bulk.centre && tree->bulk.count >= batch->needed;
    while (lanes && is_in_bulk && lof_batch_may_go_on(batch))
        is_in_bulk =
            lof_bulk_holds(batch->env, &tree->bulk, tree->geometry, queries[lof_pop_bit(&lanes)]);
    return walk(batch, is_in_bulk ? tree->nodes[0].children : 0);
}

uint64_t lof_batch_search_remote(LofQueryBatch *batch, const LofNormalization *normalization,
                                 const double *const *queries, const double *reaches,
                                 uint64_t lanes)
{
    begin_search(batch, normalization, queries, lanes);
    batch->only_collects = true;
    while (lanes) {
        int number = lof_pop_bit(&lanes);
        float reach = (float) (reaches[number] * normalization->scale) * (1 + 0x1p-20F);
        set_threshold(batch, number, batch->filter.squares ? reach * reach : reach);
    }
    return walk(batch, batch->index->tree->nodes[0].children + 1);
}

/* Far queries share their neighbours, and a whole face of the box is slow to rule out unaided. */
static void keep_guesses(LofQueryBatch *batch, const LofLane *lane)
{
    const LofPoints *points = &batch->index->tree->points;
    double room[lof_room(points->float4s, points->width)];
    batch->has_guesses = lane->count >= batch->needed;
    for (size_t i = 0; batch->has_guesses && i < (size_t) batch->needed; i++)
        lof_normalize(batch->normalization, lof_read_point(batch->env, points, lane->ids[i], room),
                      batch->guesses + i * batch->normalization->dims, 1);
}

uint64_t lof_batch_search_anchored(LofQueryBatch *batch, const double *const *queries,
                                   uint64_t lanes)
{
    size_t dims = batch->index->normalization.dims;
    if (!batch->pull_rows)
        batch->pull_rows =
            LOF_NEW_ZEROED(batch->env, float, (dims * (2 * LOF_LEAF + batch->needed)));
    if (!batch->pull_rows)
        return 0;
    batch->pull_columns = batch->pull_rows + dims * LOF_LEAF;
    batch->guesses = batch->pull_columns + dims * LOF_LEAF;
    begin_search(batch, &batch->index->normalization, queries, 0);
    batch->is_anchored = batch->only_collects = true;
    while (lanes && lof_batch_may_go_on(batch)) {
        int number = lof_pop_bit(&lanes);
        float margin = lof_anchor(batch->index, queries[number], batch->rows + number * dims,
                                  batch->pull_rows + number * dims);
        copy_to_column(dims, batch->pull_rows, number, batch->pull_columns);
        begin_lane(batch, number, margin);
        if (batch->has_guesses)
            set_threshold(batch, number,
                          lof_largest_anchored_key(batch->index, batch->rows + number * dims,
                                                   batch->pull_rows + number * dims, batch->guesses,
                                                   batch->needed));
    }
    if (walk(batch, 0))
        keep_guesses(batch, &batch->lanes[__builtin_ctzll(batch->live)]);
    return batch->live;
}
