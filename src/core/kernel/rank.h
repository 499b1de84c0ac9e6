/*
 * Keeps each lane's smallest keys in order, a vector of lanes at a time, with sorting networks.
 * In a few dimensions nearby queries want the same points, so this takes far less than a list for
 * each, and it leaves the candidates sorted.
 *
 * A key's low bits give way to a tag, which says where its point's id is noted. Cleared, they give
 * at most the key, and set, at least the key: frame.h's bound holds if thresholds are rounded up
 * and candidates down. Keys are not negative, so they compare as integers.
 */
#ifndef LOF_KERNEL_RANK_H
#define LOF_KERNEL_RANK_H

#include "core/group.h"
#include "keys.h"
#include "network.h"

#define TAG_MASK (LOF_RANK_TAGS - 1)
#define FEW_LANES 3 /* so many may collect for want of depth, before it is raised */

LOF_INLINE Ints *best_of(const LofGroup *group, int vector)
{
    return (Ints *) group->ranks.best + (size_t) vector * group->ranks.depth;
}

LOF_INLINE int32_t *ids_of(const LofGroup *group, int vector)
{
    return group->ranks.ids + (size_t) vector * group->ranks.room;
}

LOF_INLINE uint64_t lanes_of(int vector)
{
    return lof_low_bits(FLOATS) << vector * FLOATS;
}

/* The places in a block that any of the lanes wants. */
LOF_INLINE uint64_t wanted_places(LofNorm norm, int32_t dims, const LofGroup *group,
                                  const float *block, uint64_t lanes)
{
    Floats excess[LEAF_VECTORS];
    UNROLLED
    for (int v = 0; v < LEAF_VECTORS; v++)
        excess[v] = all_floats(INFINITY);
    while (lanes) {
        int numbers[TARGETS];
        TargetKeys keys;
        next_lanes_keys(norm, dims, group, block, &lanes, numbers, keys);
        UNROLLED
        for (int i = 0; i < TARGETS * LEAF_VECTORS; i++) {
            int t = i / LEAF_VECTORS;
            int v = i % LEAF_VECTORS;
            excess[v] = min_floats(keys[t][v] - group->bounds[numbers[t]], excess[v]);
        }
    }
    uint64_t places = 0;
    UNROLLED
    for (int v = 0; v < LEAF_VECTORS; v++)
        places |= (uint64_t) bits_at_most(excess[v], all_floats(0)) << v * FLOATS;
    return places;
}

/* Ranks up to LOF_RANK_STEP of the places, and returns the others. */
LOF_INLINE uint64_t rank_places(LofNorm norm, int32_t dims, LofGroup *group, int vector,
                                const float *block, int32_t first_id, uint64_t places)
{
    static const int32_t absent[] = {0,          0,          0,          0,          0,
                                     0,          0,          0,          LOF_NO_KEY, LOF_NO_KEY,
                                     LOF_NO_KEY, LOF_NO_KEY, LOF_NO_KEY, LOF_NO_KEY, LOF_NO_KEY};
    const int32_t *blanks =
        absent + LOF_RANK_STEP - LOF_MIN(__builtin_popcountll(places), LOF_RANK_STEP);
    int32_t tag = group->ranks.tags[vector];
    group->ranks.tags[vector] = tag + LOF_RANK_STEP;
    int32_t *ids = ids_of(group, vector) + tag;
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
        Floats queries = load_floats(group->columns + j * LOF_LEAF + (size_t) vector * FLOATS);
        UNROLLED
        for (int i = 0; i < LOF_RANK_STEP; i++)
            sums[i] = add_to_keys(norm, sums[i], queries - block[j * LOF_LEAF + chosen[i]]);
    }
    Ints keys[2 * LOF_RANK_STEP];
    Ints tags = all_ints(tag);
    UNROLLED
    for (int i = 0; i < LOF_RANK_STEP; i++)
        keys[LOF_RANK_STEP + i] = ((Ints) sums[i] & (LOF_NO_KEY - TAG_MASK)) | tags | i | blanks[i];
    insert_keys(best_of(group, vector), group->ranks.depth, keys);
    return places;
}

LOF_INLINE Floats thresholds_of(const LofGroup *group, int vector)
{
    Ints key = best_of(group, vector)[group->needed - 1] | TAG_MASK;
    return (Floats) min_ints(key, (Ints) all_floats(FLT_MAX));
}

LOF_INLINE void update_bounds(LofGroup *group, int vector)
{
    Floats thresholds = thresholds_of(group, vector);
    LofFilter filter = group->filter;
    const float *errors = group->errors + (size_t) vector * FLOATS;
    float *bounds = group->bounds + (size_t) vector * FLOATS;
    for (int lane = 0; lane < FLOATS; lane++)
        bounds[lane] = lof_filter_bound(&filter, thresholds[lane], errors[lane]);
}

LOF_INLINE void rank_block(LofNorm norm, int32_t dims, LofGroup *group, const float *block,
                           int32_t first_id, uint64_t lanes)
{
    for (int vector = 0; vector < LEAF_VECTORS; vector++) {
        if (!(lanes & lanes_of(vector)))
            continue;
        uint64_t places = wanted_places(norm, dims, group, block, lanes & lanes_of(vector));
        if (!places)
            continue;
        if (group->ranks.tags[vector] + LOF_LEAF > group->ranks.room) {
            group->live &= ~lanes_of(vector);
            continue;
        }
        group->cost += (__builtin_popcountll(places) + LOF_RANK_STEP / 2) *
                       (group->ranks.depth + 2 * dims) / 12;
        while (places)
            places = rank_places(norm, dims, group, vector, block, first_id, places);
        update_bounds(group, vector);
    }
}

/* Lanes that run out of tags are no longer live, but their thresholds hold. */
__attribute__((noinline)) static void rank_leaf(LofGroup *group, const LofNode *node,
                                                uint64_t lanes)
{
    const LofGeometry *geometry = group->index->tree->geometry;
    const float *block = lof_group_block(group, node);
    int32_t dims = geometry->dims;
    if (geometry->norm == LOF_NORM_2 && dims == 2)
        rank_block(LOF_NORM_2, 2, group, block, node->begin, lanes);
    else if (geometry->norm == LOF_NORM_2)
        rank_block(LOF_NORM_2, dims, group, block, node->begin, lanes);
    else if (geometry->norm == LOF_NORM_1)
        rank_block(LOF_NORM_1, dims, group, block, node->begin, lanes);
    else
        rank_block(LOF_NORM_MAX, dims, group, block, node->begin, lanes);
}

static void begin_ranking(LofGroup *group)
{
    group->is_ranking = true;
    memset(group->ranks.tags, 0, sizeof group->ranks.tags);
    for (Ints *key = best_of(group, 0), *end = best_of(group, LEAF_VECTORS); key < end; key++)
        *key = all_ints(LOF_NO_KEY);
}

/* How many of each lane's keys are within its bound. */
LOF_INLINE Ints count_candidates(const LofGroup *group, int vector)
{
    const Ints *best = best_of(group, vector);
    Ints limits = (Ints) load_floats(group->bounds + (size_t) vector * FLOATS) | TAG_MASK;
    Ints counts = {0};
    for (int32_t rank = 0; rank < group->ranks.depth; rank++)
        counts -= best[rank] <= limits;
    return counts;
}

LOF_INLINE void list_candidates(LofGroup *group, int number, int32_t count)
{
    const int32_t *keys = (const int32_t *) best_of(group, number / FLOATS) + number % FLOATS;
    const int32_t *ids = ids_of(group, number / FLOATS);
    int32_t *listed = group->lanes[number].ids;
    _Pragma("GCC unroll 4") for (size_t rank = 0; rank < (size_t) count; rank++) listed[rank] =
        ids[keys[rank * FLOATS] & TAG_MASK];
    group->lanes[number].count = count;
}

/*
 * Lists the candidates of each live lane whose last key is out of bounds, and returns those lanes.
 * The others may have lost some, and keep only their thresholds.
 */
static uint64_t finish_ranking(LofGroup *group, uint64_t lanes)
{
    LofRanks *ranks = &group->ranks;
    uint64_t served = 0;
    int full = 0;
    int deep = 0;
    group->is_ranking = false;
    for (int vector = 0; vector < LEAF_VECTORS; vector++) {
        Ints counts = count_candidates(group, vector);
        Floats thresholds = thresholds_of(group, vector);
        for (uint64_t rest = lanes & lanes_of(vector); rest;) {
            int number = lof_pop_bit(&rest);
            int32_t count = counts[number % FLOATS];
            full += count == ranks->depth;
            deep += count >= ranks->depth - LOF_RANK_STEP;
            if (count < ranks->depth && group->live >> number & 1) {
                list_candidates(group, number, count);
                served |= UINT64_C(1) << number;
            } else if (thresholds[number % FLOATS] < FLT_MAX) {
                group->lanes[number].threshold = thresholds[number % FLOATS];
                group->lanes[number].limit = group->lanes[number].capacity;
            }
        }
    }
    if (full > FEW_LANES && ranks->depth < ranks->max_depth)
        ranks->depth += LOF_RANK_STEP;
    else if (deep <= FEW_LANES / 2 && ranks->depth - LOF_RANK_STEP > group->needed)
        ranks->depth -= LOF_RANK_STEP;
    return served;
}

#endif
