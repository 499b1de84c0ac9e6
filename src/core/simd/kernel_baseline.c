/* The kernels for any CPU. This file also says what each instruction set must supply. */
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define KERNEL lof_kernel_baseline
#define VECTOR_BYTES 16
#define PRODUCT_ROWS 4      /* rows whose dot products fit in the registers at once */
#define HAS_8_BIT_PRODUCT 0 /* with add_products_8(), as in quantized.h */
#define BYTE_BIAS 128
#define BYTE_RUN 0 /* words whose products are summed in 16 bits; 0 if sums have 32 */

#include "core/simd/vectors.h"

/* A NaN in `a` gives `b`. */
LOF_INLINE Floats max_floats(Floats a, Floats b)
{
#ifdef __SSE2__
    return _mm_max_ps(a, b);
#else
    Ints greater = a > b;
    return (Floats) ((greater & (Ints) a) | (~greater & (Ints) b));
#endif
}

LOF_INLINE Floats min_floats(Floats a, Floats b)
{
    return -max_floats(-a, -b);
}

LOF_INLINE Ints max_ints(Ints a, Ints b)
{
    return b ^ ((a ^ b) & (a > b));
}

LOF_INLINE Ints min_ints(Ints a, Ints b)
{
    return a ^ ((a ^ b) & (a > b));
}

LOF_INLINE Doubles max_doubles(Doubles a, Doubles b)
{
    return (Doubles){LOF_MAX(a[0], b[0]), LOF_MAX(a[1], b[1])};
}

LOF_INLINE Floats sqrt_floats(Floats a)
{
    return (Floats){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

/* The lanes of a and b in turn. */
LOF_INLINE void interleave(Ints a, Ints b, Ints result[2])
{
    result[0] = (Ints){a[0], b[0], a[1], b[1]};
    result[1] = (Ints){a[2], b[2], a[3], b[3]};
}

LOF_INLINE Doubles sqrt_doubles(Doubles a)
{
    return (Doubles){sqrt(a[0]), sqrt(a[1])};
}

/* Coordinates j and j + 1 of each lane's point. */
LOF_INLINE void load_two_axes(const double *const *points, size_t j, Doubles axes[2])
{
    axes[0] = (Doubles){points[0][j], points[1][j]};
    axes[1] = (Doubles){points[0][j + 1], points[1][j + 1]};
}

/* a * b + c, rounded once or twice. */
LOF_INLINE Floats multiply_add(Floats a, Floats b, Floats c)
{
    return a * b + c;
}

/* One bit for each lane in which a <= b. */
LOF_INLINE unsigned bits_at_most(Floats a, Floats b)
{
#ifdef __SSE2__
    return _mm_movemask_ps(_mm_cmple_ps(a, b));
#else
    Ints bits = (a <= b) & (Ints){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

LOF_INLINE Ints count_at_most(Ints counts, Floats a, Floats b)
{
    return counts - (a <= b);
}

LOF_INLINE Longs count_below(Longs counts, Doubles a, Doubles b)
{
    return counts - (Longs) (a < b);
}

/* Stores the lanes whose bit is set side by side, and counts them. It may write a whole vector. */
LOF_INLINE int store_chosen(float *keys, int32_t *ids, Floats key, Ints id, unsigned bits)
{
    int count = 0;
    for (int lane = 0; lane < FLOATS && bits; lane++) {
        keys[count] = key[lane];
        ids[count] = id[lane];
        count += (int) (bits >> lane & 1);
    }
    return count;
}

/* Adds to each sum the dot product of the two 16-bit numbers in that lane of a and b. */
LOF_INLINE Ints add_products_16(Ints sums, Ints a, Ints b)
{
#ifdef __SSE2__
    return sums + (Ints) _mm_madd_epi16((__m128i) a, (__m128i) b);
#else
    typedef uint32_t Unsigned __attribute__((vector_size(VECTOR_BYTES)));
    Ints low_a = (Ints) ((Unsigned) a << 16) >> 16;
    Ints low_b = (Ints) ((Unsigned) b << 16) >> 16;
    return sums + low_a * low_b + (a >> 16) * (b >> 16);
#endif
}

#include "core/simd/all.h"
