/* The kernels for AVX-512 with VNNI. kernel_baseline.c describes each function here. */
#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(                                                                      \
    __attribute__((target("avx512bw,avx512dq,avx512vl,avx512vnni,fma,bmi,popcnt"))),               \
    apply_to = function)
#else
#pragma GCC target("avx512bw,avx512dq,avx512vl,avx512vnni,fma,bmi,popcnt")
#endif

#define KERNEL lof_kernel_avx512
#define VECTOR_BYTES 64
#define PRODUCT_ROWS 8
#define HAS_8_BIT_PRODUCT 1
#define BYTE_BIAS 128
#define BYTE_RUN 0

/* GCC would rather load a vector for each use than keep it in a register. */
#define LOAD_ONCE(vector) __asm__("" : "+v"(vector))

#include "core/simd/vectors.h"

LOF_INLINE Floats max_floats(Floats a, Floats b)
{
    return _mm512_max_ps(a, b);
}

LOF_INLINE Floats min_floats(Floats a, Floats b)
{
    return _mm512_min_ps(a, b);
}

LOF_INLINE Ints max_ints(Ints a, Ints b)
{
    return (Ints) _mm512_max_epi32((__m512i) a, (__m512i) b);
}

LOF_INLINE Ints min_ints(Ints a, Ints b)
{
    return (Ints) _mm512_min_epi32((__m512i) a, (__m512i) b);
}

LOF_INLINE Doubles max_doubles(Doubles a, Doubles b)
{
    return _mm512_max_pd(a, b);
}

LOF_INLINE Floats sqrt_floats(Floats a)
{
    return _mm512_sqrt_ps(a);
}

LOF_INLINE void interleave(Ints a, Ints b, Ints result[2])
{
    Ints lanes = (lane_numbers() >> 1) + (lane_numbers() & 1) * FLOATS;
    result[0] = (Ints) _mm512_permutex2var_epi32((__m512i) a, (__m512i) lanes, (__m512i) b);
    lanes += FLOATS / 2;
    result[1] = (Ints) _mm512_permutex2var_epi32((__m512i) a, (__m512i) lanes, (__m512i) b);
}

LOF_INLINE Doubles sqrt_doubles(Doubles a)
{
    return _mm512_sqrt_pd(a);
}

LOF_INLINE __m512d load_alternate_pairs(const double *const *points, size_t j)
{
    __m256d low = _mm256_loadu2_m128d(points[2] + j, points[0] + j);
    __m256d high = _mm256_loadu2_m128d(points[6] + j, points[4] + j);
    return _mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1);
}

LOF_INLINE void load_two_axes(const double *const *points, size_t j, Doubles axes[2])
{
    __m512d even = load_alternate_pairs(points, j);
    __m512d odd = load_alternate_pairs(points + 1, j);
    axes[0] = _mm512_unpacklo_pd(even, odd);
    axes[1] = _mm512_unpackhi_pd(even, odd);
}

LOF_INLINE Floats multiply_add(Floats a, Floats b, Floats c)
{
    return _mm512_fmadd_ps(a, b, c);
}

LOF_INLINE unsigned bits_at_most(Floats a, Floats b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

LOF_INLINE Ints count_at_most(Ints counts, Floats a, Floats b)
{
    return (Ints) _mm512_mask_add_epi32((__m512i) counts, _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ),
                                        (__m512i) counts, _mm512_set1_epi32(1));
}

LOF_INLINE Longs count_below(Longs counts, Doubles a, Doubles b)
{
    return (Longs) _mm512_mask_add_epi64((__m512i) counts, _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ),
                                         (__m512i) counts, _mm512_set1_epi64(1));
}

/* Compressing straight to memory is very slow on some CPUs. */
LOF_INLINE int store_chosen(float *keys, int32_t *ids, Floats key, Ints id, unsigned bits)
{
    store_floats(keys, _mm512_mask_compress_ps(key, bits, key));
    store_ints(ids, (Ints) _mm512_mask_compress_epi32((__m512i) id, bits, (__m512i) id));
    return __builtin_popcount(bits);
}

/* In assembly, because GCC copies each sum to another register around the intrinsic. */
LOF_INLINE Ints add_products_16(Ints sums, Ints a, Ints b)
{
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

/* The same for four unsigned bytes in a, and four signed ones in b. */
LOF_INLINE Ints add_products_8(Ints sums, Ints a, Ints b)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

#include "core/simd/all.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
