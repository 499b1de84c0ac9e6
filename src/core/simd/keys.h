/*
 * The tree's filter keys, in float32: the square of the Euclidean norm, or any other norm itself.
 * normalization.h bounds their error.
 */
#ifndef LOF_SIMD_KEYS_H
#define LOF_SIMD_KEYS_H

#include "core/search/query_batch.h"

enum {
    LEAF_VECTORS = LOF_LEAF / FLOATS
};

/* A series in (m - 1) / (m + 1) for the mantissa m: within 2e-6, and exact at 1. */
LOF_INLINE Floats log2_floats(Floats x)
{
    Floats exponent = __builtin_convertvector(((Ints) x >> 23) - 127, Floats);
    Floats mantissa = (Floats) (((Ints) x & 0x007FFFFF) | 0x3F800000);
    Floats z = (mantissa - 1) / (mantissa + 1);
    Floats series = all_floats(2 / (float) M_LN2 / 9);
    UNROLLED
    for (int n = 7; n > 0; n -= 2)
        series = multiply_add(series, z * z, all_floats(2 / (float) M_LN2 / (float) n));
    return multiply_add(series, z, exponent);
}

/* Taylor's series on the fraction: within 4e-6, relative, for y from -60 to 60. */
LOF_INLINE Floats exp2_floats(Floats y)
{
    Ints whole = __builtin_convertvector(y + 64.5F, Ints) - 64;
    Floats x = (y - __builtin_convertvector(whole, Floats)) * (float) M_LN2;
    Floats series = all_floats(1);
    UNROLLED
    for (int n = 5; n > 0; n--)
        series = multiply_add(series, x * (1 / (float) n), all_floats(1));
    return series * (Floats) ((whole + 127) << 23);
}

/* How far values are from [low, high] on axis j, with a sign. */
LOF_INLINE Floats gaps_on_axis(Floats values, const float *low, const float *high, bool is_box,
                               size_t j)
{
    if (!is_box)
        return values - low[j];
    return values - min_floats(max_floats(values, all_floats(low[j])), all_floats(high[j]));
}

/* Turns the largest gaps into p-norms. Powers are taken of shares of them, so none overflows. */
LOF_INLINE Floats p_norms(Floats largest, float p, int32_t dims, const float *block,
                          const float *low, const float *high, bool is_box)
{
    Floats divisor = max_floats(largest, all_floats(FLT_MIN));
    Floats sum = {0};
    for (int32_t j = 0; j < dims; j++) {
        Floats values = load_floats(block + (size_t) j * LOF_LEAF);
        Floats share = abs_floats(gaps_on_axis(values, low, high, is_box, j)) / divisor;
        Floats drop = max_floats(-log2_floats(max_floats(share, all_floats(0))), all_floats(0));
        sum += exp2_floats(max_floats(drop * -p, all_floats(-60)));
    }
    return largest * exp2_floats(log2_floats(max_floats(sum, all_floats(1))) * (1 / p));
}

LOF_INLINE Floats add_to_keys(LofNorm norm, Floats keys, Floats gaps)
{
    if (norm == LOF_NORM_2)
        return multiply_add(gaps, gaps, keys);
    return norm == LOF_NORM_1 ? keys + abs_floats(gaps) : max_floats(abs_floats(gaps), keys);
}

/* Enough targets at once to keep eight sums under way, which hides the time that each takes. */
enum {
    TARGETS = LEAF_VECTORS < 8 ? 8 / LEAF_VECTORS : 1
};

typedef struct Targets {
    const float *low[TARGETS];
    const float *high[TARGETS]; /* for boxes only */
    float bounds[TARGETS];      /* for points only */
    const float *pulls;         /* of anchors.h, or NULL: for boxes, laid out as the block is */
    size_t pull_rows[TARGETS];  /* for points: where each one's pulls begin */
} Targets;

typedef Floats TargetKeys[TARGETS][LEAF_VECTORS];

#define AXES_BETWEEN_CHECKS 32

LOF_INLINE bool any_within(const Floats keys[LEAF_VECTORS], float bound)
{
    Floats least = all_floats(INFINITY);
    UNROLLED
    for (int v = 0; v < LEAF_VECTORS; v++)
        least = min_floats(keys[v], least);
    return bits_at_most(least, all_floats(bound)) != 0;
}

LOF_INLINE bool all_beyond(TargetKeys keys, Targets targets)
{
    bool any = false;
    UNROLLED
    for (int t = 0; t < TARGETS; t++)
        any |= any_within(keys[t], targets.bounds[t]);
    return !any;
}

LOF_INLINE Floats pulls_at(Targets targets, bool is_box, int t, size_t j, size_t v)
{
    return is_box ? load_floats(targets.pulls + j * LOF_LEAF + v * FLOATS)
                  : all_floats(targets.pulls[targets.pull_rows[t] + j]);
}

LOF_INLINE Floats add_pulled(Floats keys, Floats gaps, Floats pulls)
{
    return multiply_add(abs_floats(gaps), abs_floats(gaps) + pulls, keys);
}

LOF_INLINE void add_axes(LofNorm norm, int32_t j, int32_t end, const float *block, Targets targets,
                         bool is_box, TargetKeys keys)
{
    do {
        UNROLLED
        for (size_t v = 0; v < LEAF_VECTORS; v++) {
            Floats values = load_floats(block + (size_t) j * LOF_LEAF + v * FLOATS);
            LOAD_ONCE(values);
            UNROLLED
            for (int t = 0; t < TARGETS; t++) {
                Floats gaps = gaps_on_axis(values, targets.low[t], targets.high[t], is_box, j);
                keys[t][v] = targets.pulls
                                 ? add_pulled(keys[t][v], gaps, pulls_at(targets, is_box, t, j, v))
                                 : add_to_keys(norm, keys[t][v], gaps);
            }
        }
    } while (++j < end);
}

/*
 * Keys from each point of a block, which is stored axis by axis, to some boxes or points. Once all
 * are beyond the points' bounds, they are left short.
 */
LOF_INLINE void block_keys(LofNorm norm, float p, int32_t dims, const float *block, Targets targets,
                           bool is_box, TargetKeys keys)
{
    UNROLLED
    for (int i = 0; i < TARGETS * LEAF_VECTORS; i++)
        keys[i / LEAF_VECTORS][i % LEAF_VECTORS] = all_floats(0);
    int32_t j = 0;
    for (; !is_box && norm != LOF_NORM_P && dims - j >= AXES_BETWEEN_CHECKS * 3 / 2;
         j += AXES_BETWEEN_CHECKS) {
        add_axes(norm, j, j + AXES_BETWEEN_CHECKS, block, targets, is_box, keys);
        if (all_beyond(keys, targets))
            return;
    }
    add_axes(norm, j, dims, block, targets, is_box, keys);
    for (size_t t = 0; norm == LOF_NORM_P && t < TARGETS; t++) {
        for (size_t v = 0; v < LEAF_VECTORS; v++)
            keys[t][v] = p_norms(keys[t][v], p, dims, block + v * FLOATS, targets.low[t],
                                 targets.high[t], is_box);
    }
}

/* Takes up to TARGETS lanes off a mask, and counts them. Any places left over repeat the first. */
LOF_INLINE int next_lanes_keys(LofNorm norm, int32_t dims, const LofQueryBatch *batch,
                               const float *pulls, const float *block, uint64_t *lanes,
                               int numbers[TARGETS], TargetKeys keys)
{
    Targets targets = {.pulls = pulls};
    uint64_t first = *lanes;
    int taken = 0;
    UNROLLED
    for (int t = 0; t < TARGETS; t++) {
        taken += *lanes != 0;
        numbers[t] = __builtin_ctzll(*lanes ? *lanes : first);
        *lanes &= *lanes - 1;
        targets.low[t] = batch->rows + (size_t) numbers[t] * dims;
        targets.pull_rows[t] = (size_t) numbers[t] * dims;
        targets.bounds[t] = batch->bounds[numbers[t]];
    }
    block_keys(norm, batch->filter.p, dims, block, targets, false, keys);
    return taken;
}

#endif
