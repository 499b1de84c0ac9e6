/* Hashes, logarithms and order statistics, for arrays no longer than a sample. */
#ifndef LOF_AUTO_ARITHMETIC_H
#define LOF_AUTO_ARITHMETIC_H

#include <stdbool.h>

#include "core/base/numbers.h"

/* Numbers are held to this size, so that the difference of two is finite. */
#define HUGE_NUMBER 1e300
#define TINY_NUMBER 1e-300

/* Compiles a loop for AVX2 as well, to be chosen when the library loads. The bits are the same. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

/* They may lie at any address. The compiler keeps them in vector registers. */
typedef float EightFloats __attribute__((vector_size(32), aligned(4), may_alias));

static inline uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t hash_on(uint64_t hash, uint64_t word)
{
    return lof_mix_bits(hash + word + UINT64_C(0x9e3779b97f4a7c15));
}

/* The natural logarithm of a positive number, within 1e-7. It vectorises, and needs no library. */
LOF_INLINE double quick_log(double value)
{
    uint64_t shifted = bits_of(value) + (bits_of(1) - bits_of(M_SQRT1_2));
    double exponent = double_of(shifted >> 52 | bits_of(0x1p52)) - (0x1p52 + 1023);
    double mantissa = double_of((shifted & lof_low_bits(52)) + bits_of(M_SQRT1_2));
    double t = (mantissa - 1) / (mantissa + 1);
    double square = t * t;
    return exponent * M_LN2 + t * (2 + square * (2. / 3 + square * (2. / 5 + square * (2. / 7))));
}

/* NaN stays NaN. */
LOF_INLINE double held_to(double value, double limit)
{
    value = value > limit ? limit : value;
    return value < -limit ? -limit : value;
}

/* The least power of two that leaves a hash table of `count` entries half empty. */
static inline uint32_t slots_for(int64_t count)
{
    uint32_t slots = 2;
    while (slots < 2 * count && slots < UINT32_C(1) << 31)
        slots *= 2;
    return slots;
}

/* No value may be NaN. */
void lof_auto_sort(double *values, int32_t count);

/*
 * Reorders the values, and returns the one at that fraction of their order, or 0 if there is none.
 */
double lof_auto_quantile(double *values, int32_t count, double fraction);

/* Copies the values that are not NaN, and counts them. `to` may be `from`. */
int32_t lof_auto_copy_present(double *to, const double *from, int32_t count);

static inline double sorted_quantile(const double *sorted, int32_t count, double fraction)
{
    return count > 0 ? sorted[(int32_t) (fraction * (count - 1) + 0.5)] : 0;
}

#endif
