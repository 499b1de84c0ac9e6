#include "group.h"

#include "kernel.h"
#include "list.h"

/* One more leaf can arrive before a limit is seen. */
#define OVERRUN (LOF_LEAF + LOF_PADDING)

/* A frame serves a query while its error is below this share of the neighbours' distance. */
#define TOLERATED_ERROR (1.0F / 64)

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

LofGroup *lof_group_create(LofEnv *env, const LofIndex *index, int32_t needed, int size)
{
    const LofGeometry *geometry = index->tree->geometry;
    size_t dims = geometry->dims;
    int32_t capacity = lof_next_tightening(lof_next_tightening(needed)) + LOF_LEAF;
    size_t stride = (size_t) capacity + OVERRUN;
    LofGroup *group = LOF_NEW(env, LofGroup, 1);
    float *floats = LOF_NEW_SCATTERED(env, float, (dims * (2 * LOF_LEAF + size)) + stride * size);
    int32_t *ids = LOF_NEW_SCATTERED(env, int32_t, stride * size);
    LofRanks ranks = create_ranks(env, index->tree, needed, size);
    if (!lof_ok(env))
        return NULL;

    int64_t axis_cost = geometry->norm == LOF_NORM_P ? 20 : 1;
    *group = (LofGroup){.env = env,
                        .index = index,
                        .filter = lof_filter_for(geometry),
                        .needed = needed,
                        .budget = INT64_MAX,
                        .scan_cost = 4 + axis_cost * geometry->dims,
                        .columns = floats,
                        .shared_ids = ids,
                        .ranks = ranks};
    group->block = group->columns + dims * LOF_LEAF;
    group->rows = group->block + dims * LOF_LEAF;
    group->shared_keys = group->rows + dims * size;
    for (size_t i = 0; i < dims * LOF_LEAF; i++)
        group->columns[i] = 0;
    for (int number = 0; number < size; number++)
        group->lanes[number] = (LofLane){.keys = group->shared_keys + number * stride,
                                         .ids = ids + number * stride,
                                         .capacity = capacity};
    return group;
}

void lof_group_free(LofGroup *group)
{
    if (!group)
        return;
    for (int number = 0; number < LOF_LEAF; number++) {
        if (group->lanes[number].has_grown) {
            lof_free(group->env, group->lanes[number].keys);
            lof_free(group->env, group->lanes[number].ids);
        }
    }
    lof_free(group->env, group->columns);
    lof_free(group->env, group->shared_ids);
    lof_free(group->env, group->ranks.best);
    lof_free(group->env, group);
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

void lof_group_make_room(LofGroup *group, int number)
{
    LofLane *lane = &group->lanes[number];
    float distance = group->filter.squares ? sqrtf(lane->threshold) : lane->threshold;
    bool is_served =
        group->errors[number] <= distance * TOLERATED_ERROR && group->bounds[number] < FLT_MAX;
    if (!is_served || !grow(group->env, lane))
        group->live &= ~(UINT64_C(1) << number);
}

uint64_t lof_group_search(LofGroup *group, const LofFrame *frame, const double *const *queries,
                          uint64_t lanes)
{
    size_t dims = frame->dims;
    group->frame = frame;
    group->live = 0;
    const LofTree *tree = group->index->tree;
    bool is_in_bulk = tree->bulk.centre && tree->bulk.count >= group->needed;
    while (lanes && lof_group_may_go_on(group)) {
        int number = lof_pop_bit(&lanes);
        float *row = group->rows + number * dims;
        lof_frame_convert(frame, queries[number], row, 1);
        for (size_t j = 0; j < dims; j++)
            group->columns[j * LOF_LEAF + number] = row[j];

        LofLane *lane = &group->lanes[number];
        lane->count = 0;
        lane->limit = group->needed;
        lane->threshold = FLT_MAX;
        group->errors[number] = lof_frame_error(frame, row);
        group->bounds[number] = FLT_MAX;
        group->live |= (uint64_t) (group->errors[number] <= FLT_MAX) << number;
        is_in_bulk =
            is_in_bulk && lof_bulk_holds(group->env, &tree->bulk, tree->geometry, queries[number]);
    }
    group->root = is_in_bulk ? tree->nodes[0].children : 0;
    if (group->live)
        group->env->kernel->walk(group);
    return group->live;
}
