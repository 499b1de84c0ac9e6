/*
 * Keeps each lane's smallest keys in order, a vector of lanes at a time, with sorting networks.
 * In a few dimensions nearby queries want the same points, so this takes far less than a list for
 * each, and it leaves the candidates sorted.
 *
 * A key's low bits give way to a tag, which says where its point's id is noted. Cleared, they give
 * at most the key, and set, at least the key: normalization.h's bound holds if thresholds are
 * rounded up and candidates down. Keys are not negative, so they compare as integers.
 */
#ifndef LOF_SIMD_RANK_H
#define LOF_SIMD_RANK_H

#include "core/search/query_batch.h"
#include "core/simd/keys.h"
#include "core/simd/network.h"

#define TAG_MASK (LOF_RANK_TAGS - 1)
#define FEW_LANES 3 /* so many may collect for want of depth, before it is raised */

LOF_INLINE Ints *best_of(const LofQueryBatch *batch, int vector)
{
    return (Ints *) batch->ranks.best + (size_t) vector * batch->ranks.depth;
}

LOF_INLINE int32_t *ids_of(const LofQueryBatch *batch, int vector)
{
    return batch->ranks.ids + (size_t) vector * batch->ranks.room;
}

LOF_INLINE uint64_t lanes_of(int vector)
{
    return lof_low_bits(FLOATS) << vector * FLOATS;
}

/* The places in a block that any of the lanes wants. */
LOF_INLINE uint64_t wanted_places(LofNorm norm, int32_t dims, const LofQueryBatch *batch,
                                  const float *block, uint64_t lanes)
{
    Floats excess[LEAF_VECTORS];
    UNROLLED
    for (int v = 0; v < LEAF_VECTORS; v++)
        excess[v] = all_floats(INFINITY);
    while (lanes) {
        int numbers[TARGETS];
        TargetKeys keys;
        next_lanes_keys(norm, dims, batch, NULL, block, &lanes, numbers, keys);
        UNROLLED
        for (int i = 0; i < TARGETS * LEAF_VECTORS; i++) {
            int t = i / LEAF_VECTORS;
            int v = i % LEAF_VECTORS;
            excess[v] = min_floats(keys[t][v] - batch->bounds[numbers[t]], excess[v]);
        }
    }
    uint64_t places = 0;
    UNROLLED
    for (int v = 0; v < LEAF_VECTORS; v++)
        places |= (uint64_t) bits_at_most(excess[v], all_floats(0)) << v * FLOATS;
    return places;
}

/* Ranks up to LOF_RANK_STEP of the places, and returns the others. */
LOF_INLINE uint64_t rank_places(LofNorm norm, int32_t dims, LofQueryBatch *batch, int vector,
                                const float *block, int32_t first_id, uint64_t places)
{
    static const int32_t absent[] = {0,          0,          0,          0,          0,
                                     0,          0,          0,          LOF_NO_KEY, LOF_NO_KEY,
                                     LOF_NO_KEY, LOF_NO_KEY, LOF_NO_KEY, LOF_NO_KEY, LOF_NO_KEY};
    const int32_t *blanks =
        absent + LOF_RANK_STEP - LOF_MIN(__builtin_popcountll(places), LOF_RANK_STEP);
    int32_t tag = batch->ranks.tags[vector];
    batch->ranks.tags[vector] = tag + LOF_RANK_STEP;
    int32_t *ids = ids_of(batch, vector) + tag;
    size_t chosen[LOF_RANK_STEP];
    Floats sums[LOF_RANK_STEP];
    UNROLLED
    for (int i = 0; i < LOF_RANK_STEP; i++) {
        chosen[i] = __builtin_ctzll(places | UINT64_C(1) << (LOF_LEAF - 1));
        places &= places - 1;
        ids[i] = first_id + (int32_t) chosen[i];
        sums[i] = all_floats(0);
    }
    for (size_t j = 0; j < (size_t) dims; j++) {
        Floats queries = load_floats(batch->columns + j * LOF_LEAF + (size_t) vector * FLOATS);
        UNROLLED
        for (int i = 0; i < LOF_RANK_STEP; i++)
            sums[i] = add_to_keys(norm, sums[i], queries - block[j * LOF_LEAF + chosen[i]]);
    }
    Ints keys[2 * LOF_RANK_STEP];
    Ints tags = all_ints(tag);
    UNROLLED
    for (int i = 0; i < LOF_RANK_STEP; i++)
        keys[LOF_RANK_STEP + i] = ((Ints) sums[i] & (LOF_NO_KEY - TAG_MASK)) | tags | i | blanks[i];
    insert_keys(best_of(batch, vector), batch->ranks.depth, keys);
    return places;
}

LOF_INLINE Floats thresholds_of(const LofQueryBatch *batch, int vector)
{
    Ints key = best_of(batch, vector)[batch->needed - 1] | TAG_MASK;
    return (Floats) min_ints(key, (Ints) all_floats(FLT_MAX));
}

LOF_INLINE void update_bounds(LofQueryBatch *batch, int vector)
{
    Floats thresholds = thresholds_of(batch, vector);
    LofFilter filter = batch->filter;
    const float *errors = batch->errors + (size_t) vector * FLOATS;
    float *bounds = batch->bounds + (size_t) vector * FLOATS;
    for (int lane = 0; lane < FLOATS; lane++)
        bounds[lane] = lof_filter_bound(&filter, thresholds[lane], errors[lane]);
}

LOF_INLINE void rank_block(LofNorm norm, int32_t dims, LofQueryBatch *batch, const float *block,
                           int32_t first_id, uint64_t lanes)
{
    for (int vector = 0; vector < LEAF_VECTORS; vector++) {
        if (!(lanes & lanes_of(vector)))
            continue;
        uint64_t places = wanted_places(norm, dims, batch, block, lanes & lanes_of(vector));
        if (!places)
            continue;
        if (batch->ranks.tags[vector] + LOF_LEAF > batch->ranks.room) {
            batch->live &= ~lanes_of(vector);
            continue;
        }
        batch->cost += (__builtin_popcountll(places) + LOF_RANK_STEP / 2) *
                       (batch->ranks.depth + 2 * dims) / 12;
        while (places)
            places = rank_places(norm, dims, batch, vector, block, first_id, places);
        update_bounds(batch, vector);
    }
}

/* Lanes that run out of tags are no longer live, but their thresholds hold. */
__attribute__((noinline)) static void rank_leaf(LofQueryBatch *batch, const LofNode *node,
                                                uint64_t lanes)
{
    const LofGeometry *geometry = batch->index->tree->geometry;
    const float *block = lof_batch_block(batch, node);
    int32_t dims = geometry->dims;
    if (geometry->norm == LOF_NORM_2 && dims == 2)
        rank_block(LOF_NORM_2, 2, batch, block, node->begin, lanes);
    else if (geometry->norm == LOF_NORM_2)
        rank_block(LOF_NORM_2, dims, batch, block, node->begin, lanes);
    else if (geometry->norm == LOF_NORM_1)
        rank_block(LOF_NORM_1, dims, batch, block, node->begin, lanes);
    else
        rank_block(LOF_NORM_MAX, dims, batch, block, node->begin, lanes);
}

static void begin_ranking(LofQueryBatch *batch)
{
    batch->is_ranking = true;
    memset(batch->ranks.tags, 0, sizeof batch->ranks.tags);
    for (Ints *key = best_of(batch, 0), *end = best_of(batch, LEAF_VECTORS); key < end; key++)
        *key = all_ints(LOF_NO_KEY);
}

/* How many of each lane's keys are within its bound. */
LOF_INLINE Ints count_candidates(const LofQueryBatch *batch, int vector)
{
    const Ints *best = best_of(batch, vector);
    Ints limits = (Ints) load_floats(batch->bounds + (size_t) vector * FLOATS) | TAG_MASK;
    Ints counts = {0};
    for (int32_t rank = 0; rank < batch->ranks.depth; rank++)
        counts -= best[rank] <= limits;
    return counts;
}

LOF_INLINE void list_candidates(LofQueryBatch *batch, int number, int32_t count)
{
    const int32_t *keys = (const int32_t *) best_of(batch, number / FLOATS) + number % FLOATS;
    const int32_t *ids = ids_of(batch, number / FLOATS);
    int32_t *listed = batch->lanes[number].ids;
    _Pragma("GCC unroll 4") for (size_t rank = 0; rank < (size_t) count; rank++) listed[rank] =
        ids[keys[rank * FLOATS] & TAG_MASK];
    batch->lanes[number].count = count;
}

/*
 * Lists the candidates of each live lane whose last key is out of bounds, and returns those lanes.
 * The others may have lost some, and keep only their thresholds.
 */
static uint64_t finish_ranking(LofQueryBatch *batch, uint64_t lanes)
{
    LofRanks *ranks = &batch->ranks;
    uint64_t served = 0;
    int full = 0;
    int deep = 0;
    batch->is_ranking = false;
    for (int vector = 0; vector < LEAF_VECTORS; vector++) {
        Ints counts = count_candidates(batch, vector);
        Floats thresholds = thresholds_of(batch, vector);
        for (uint64_t rest = lanes & lanes_of(vector); rest;) {
            int number = lof_pop_bit(&rest);
            int32_t count = counts[number % FLOATS];
            full += count == ranks->depth;
            deep += count >= ranks->depth - LOF_RANK_STEP;
            if (count < ranks->depth && batch->live >> number & 1) {
                list_candidates(batch, number, count);
                served |= UINT64_C(1) << number;
            } else if (thresholds[number % FLOATS] < FLT_MAX) {
                batch->lanes[number].threshold = thresholds[number % FLOATS];
                batch->lanes[number].limit = batch->lanes[number].capacity;
            }
        }
    }
    if (full > FEW_LANES && ranks->depth < ranks->max_depth)
        ranks->depth += LOF_RANK_STEP;
    else if (deep <= FEW_LANES / 2 && ranks->depth - LOF_RANK_STEP > batch->needed)
        ranks->depth -= LOF_RANK_STEP;
    return served;
}

#endif
