/* Vector types for a kernel_*.c file, which defines VECTOR_BYTES first. */
#ifndef LOF_SIMD_VECTORS_H
#define LOF_SIMD_VECTORS_H

#include <string.h>

#include "core/base/kernel.h"
#include "core/base/numbers.h"

enum {
    FLOATS = VECTOR_BYTES / 4,
    DOUBLES = VECTOR_BYTES / 8
};

typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t Ints __attribute__((vector_size(VECTOR_BYTES)));
typedef double Doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t Longs __attribute__((vector_size(VECTOR_BYTES)));

#define UNROLLED _Pragma("GCC unroll 16")

#ifndef LOAD_ONCE
#define LOAD_ONCE(vector) ((void) 0)
#endif

/*
 * Loads and stores at any scalar's alignment, and one value in every lane. After a memcpy(), the
 * compiler would read every pointer and count again.
 */
#define DEFINE_ACCESS(name, Vector, Scalar)                                                        \
    typedef Vector Unaligned##Vector __attribute__((aligned(4)));                                  \
    LOF_INLINE Vector load_##name(const Scalar *from)                                              \
    {                                                                                              \
        return *(const Unaligned##Vector *) from;                                                  \
    }                                                                                              \
    LOF_INLINE void store_##name(Scalar to[], Vector vector)                                       \
    {                                                                                              \
        *(Unaligned##Vector *) to = vector;                                                        \
    }                                                                                              \
    LOF_INLINE Vector all_##name(Scalar value)                                                     \
    {                                                                                              \
        return value - (Vector){0};                                                                \
    }

DEFINE_ACCESS(floats, Floats, float)
DEFINE_ACCESS(ints, Ints, int32_t)
DEFINE_ACCESS(doubles, Doubles, double)
DEFINE_ACCESS(longs, Longs, int64_t)

LOF_INLINE Ints lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_ints(numbers);
}

/* Exchanges each lane with the one `distance` away, which is a power of two. */
LOF_INLINE Floats swap_lanes(Floats vector, int distance)
{
    float others[FLOATS];
    UNROLLED
    for (int lane = 0; lane < FLOATS; lane++)
        others[lane] = vector[lane ^ distance];
    return load_floats(others);
}

LOF_INLINE float sum_of_lanes(Floats vector)
{
    UNROLLED
    for (int half = FLOATS / 2; half > 0; half /= 2)
        vector += swap_lanes(vector, half);
    return vector[0];
}

LOF_INLINE Floats abs_floats(Floats vector)
{
    return (Floats) ((Ints) vector & INT32_MAX);
}

LOF_INLINE Doubles abs_doubles(Doubles vector)
{
    return (Doubles) ((Longs) vector & INT64_MAX);
}

#endif
