/*
 * The tree's filter keys, in float32: the square of the Euclidean norm, or any other norm itself.
 * frame.h bounds their error.
 */
#ifndef LOF_KERNEL_KEYS_H
#define LOF_KERNEL_KEYS_H

#include "core/tree.h"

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

/* How far some of a block's points are from [low, high] on axis j; signed if that is a point. */
LOF_INLINE Floats gaps_on_axis(const float *block, const float *low, const float *high, bool is_box,
                               size_t j)
{
    Floats values = load_floats(block + j * LOF_LEAF);
    if (!is_box)
        return values - low[j];
    return max_floats(max_floats(low[j] - values, values - high[j]), all_floats(0));
}

/* Turns the largest gaps into p-norms. Powers are taken of shares of them, so none overflows. */
LOF_INLINE Floats p_norms(Floats largest, float p, int32_t dims, const float *block,
                          const float *low, const float *high, bool is_box)
{
    Floats divisor = max_floats(largest, all_floats(FLT_MIN));
    Floats sum = {0};
    for (int32_t j = 0; j < dims; j++) {
        Floats share = abs_floats(gaps_on_axis(block, low, high, is_box, j)) / divisor;
        Floats drop = max_floats(-log2_floats(max_floats(share, all_floats(0))), all_floats(0));
        sum += exp2_floats(max_floats(drop * -p, all_floats(-60)));
    }
    return largest * exp2_floats(log2_floats(max_floats(sum, all_floats(1))) * (1 / p));
}

/* Keys from each point of a block, which is stored axis by axis, to a box or to the point `low`. */
LOF_INLINE void block_keys(LofNorm norm, float p, int32_t dims, const float *block,
                           const float *low, const float *high, bool is_box, Floats *keys)
{
    UNROLLED
    for (int v = 0; v < LEAF_VECTORS; v++)
        keys[v] = all_floats(0);
    for (int32_t j = 0; j < dims; j++) {
        UNROLLED
        for (size_t v = 0; v < LEAF_VECTORS; v++) {
            Floats gaps = gaps_on_axis(block + v * FLOATS, low, high, is_box, j);
            if (norm == LOF_NORM_2)
                keys[v] = multiply_add(gaps, gaps, keys[v]);
            else if (norm == LOF_NORM_1)
                keys[v] += abs_floats(gaps);
            else
                keys[v] = max_floats(abs_floats(gaps), keys[v]);
        }
    }
    for (size_t v = 0; norm == LOF_NORM_P && v < LEAF_VECTORS; v++)
        keys[v] = p_norms(keys[v], p, dims, block + v * FLOATS, low, high, is_box);
}

#endif
