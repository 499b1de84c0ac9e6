/* The kernels for AVX2. kernel_baseline.c describes each function here. */
#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,bmi,popcnt"))), apply_to = function)
#else
#pragma GCC target("avx2,fma,bmi,popcnt")
#endif

#define KERNEL lof_kernel_avx2
#define VECTOR_BYTES 32
#define PRODUCT_ROWS 4
#define HAS_8_BIT_PRODUCT 1
#define BYTE_BIAS 110
#define BYTE_RUN 8

#include "core/simd/vectors.h"

LOF_INLINE Floats max_floats(Floats a, Floats b)
{
    return _mm256_max_ps(a, b);
}

LOF_INLINE Floats min_floats(Floats a, Floats b)
{
    return _mm256_min_ps(a, b);
}

LOF_INLINE Ints max_ints(Ints a, Ints b)
{
    return (Ints) _mm256_max_epi32((__m256i) a, (__m256i) b);
}

LOF_INLINE Ints min_ints(Ints a, Ints b)
{
    return (Ints) _mm256_min_epi32((__m256i) a, (__m256i) b);
}

LOF_INLINE Doubles max_doubles(Doubles a, Doubles b)
{
    return _mm256_max_pd(a, b);
}

LOF_INLINE Floats sqrt_floats(Floats a)
{
    return _mm256_sqrt_ps(a);
}

LOF_INLINE void interleave(Ints a, Ints b, Ints result[2])
{
    __m256i low = _mm256_unpacklo_epi32((__m256i) a, (__m256i) b);
    __m256i high = _mm256_unpackhi_epi32((__m256i) a, (__m256i) b);
    result[0] = (Ints) _mm256_permute2x128_si256(low, high, 0x20);
    result[1] = (Ints) _mm256_permute2x128_si256(low, high, 0x31);
}

LOF_INLINE Doubles sqrt_doubles(Doubles a)
{
    return _mm256_sqrt_pd(a);
}

LOF_INLINE void load_two_axes(const double *const *points, size_t j, Doubles axes[2])
{
    __m256d even = _mm256_loadu2_m128d(points[2] + j, points[0] + j);
    __m256d odd = _mm256_loadu2_m128d(points[3] + j, points[1] + j);
    axes[0] = _mm256_unpacklo_pd(even, odd);
    axes[1] = _mm256_unpackhi_pd(even, odd);
}

LOF_INLINE Floats multiply_add(Floats a, Floats b, Floats c)
{
    return _mm256_fmadd_ps(a, b, c);
}

LOF_INLINE unsigned bits_at_most(Floats a, Floats b)
{
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LE_OQ));
}

LOF_INLINE Ints count_at_most(Ints counts, Floats a, Floats b)
{
    return counts - (a <= b);
}

LOF_INLINE Longs count_below(Longs counts, Doubles a, Doubles b)
{
    return counts - (Longs) (a < b);
}

/* For each mask, the numbers of its set bits, four bits to a number. */
#define PLACE(m, b) ((((m) >> (b)) & 1U) * (b) << 4 * __builtin_popcount((m) & ((1U << (b)) - 1)))
#define LANES_1(m)                                                                                 \
    (PLACE(m, 1) | PLACE(m, 2) | PLACE(m, 3) | PLACE(m, 4) | PLACE(m, 5) | PLACE(m, 6) |           \
     PLACE(m, 7))
#define LANES_4(m) LANES_1(m), LANES_1((m) + 1), LANES_1((m) + 2), LANES_1((m) + 3)
#define LANES_16(m) LANES_4(m), LANES_4((m) + 4), LANES_4((m) + 8), LANES_4((m) + 12)
#define LANES_64(m) LANES_16(m), LANES_16((m) + 16), LANES_16((m) + 32), LANES_16((m) + 48)
static const int32_t chosen_lanes[256] = {LANES_64(0), LANES_64(64), LANES_64(128), LANES_64(192)};

LOF_INLINE int store_chosen(float *keys, int32_t *ids, Floats key, Ints id, unsigned bits)
{
    __m256i lanes = (__m256i) (all_ints(chosen_lanes[bits]) >> 4 * lane_numbers());
    store_floats(keys, _mm256_permutevar8x32_ps(key, lanes));
    store_ints(ids, (Ints) _mm256_permutevar8x32_epi32((__m256i) id, lanes));
    return __builtin_popcount(bits);
}

/* The additions are in assembly, because GCC copies each sum to another register around them. */
LOF_INLINE Ints add_products_16(Ints sums, Ints a, Ints b)
{
    __m256i products = _mm256_madd_epi16((__m256i) a, (__m256i) b);
    __asm__("vpaddd %1, %0, %0" : "+x"(sums) : "x"(products));
    return sums;
}

LOF_INLINE Ints add_products_8(Ints sums, Ints a, Ints b)
{
    __m256i products = _mm256_maddubs_epi16((__m256i) a, (__m256i) b);
    __asm__("vpaddw %1, %0, %0" : "+x"(sums) : "x"(products));
    return sums;
}

#include "core/simd/all.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
