/* Arithmetic that the whole core shares. */
#ifndef LOF_NUMBERS_H
#define LOF_NUMBERS_H

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* One instruction each, unlike fmin() and fmax(). A NaN in `a` gives `b`. */
#define LOF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LOF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define LOF_CLAMP(value, low, high) LOF_MIN(LOF_MAX(value, low), high)

/* For a function whose constant arguments select a specialised loop. */
#define LOF_INLINE static inline __attribute__((always_inline))

static inline int64_t lof_divide_up(int64_t count, int64_t unit)
{
    return (count + unit - 1) / unit;
}

static inline double lof_saturate(double value)
{
    return LOF_CLAMP(value, -DBL_MAX, DBL_MAX);
}

/* This and the next keep eight running results, so that no step waits for the one before. */
static inline double lof_largest_magnitude(const double *values, int32_t count)
{
    double lanes[8] = {0};
    int32_t j = 0;
    for (; j + 8 <= count; j += 8) {
        for (int lane = 0; lane < 8; lane++)
            lanes[lane] = LOF_MAX(fabs(values[j + lane]), lanes[lane]);
    }
    double largest = 0;
    for (int lane = 0; lane < 8 && j > 0; lane++)
        largest = LOF_MAX(lanes[lane], largest);
    for (; j < count; j++)
        largest = LOF_MAX(fabs(values[j]), largest);
    return largest;
}

static inline double lof_sum_of_squares(const double *values, int32_t count)
{
    double lanes[8] = {0};
    int32_t j = 0;
    for (; j + 8 <= count; j += 8) {
        for (int lane = 0; lane < 8; lane++)
            lanes[lane] += values[j + lane] * values[j + lane];
    }
    double sum = 0;
    for (int lane = 0; lane < 8 && j > 0; lane++)
        sum += lanes[lane];
    for (; j < count; j++)
        sum += values[j] * values[j];
    return sum;
}

static inline void lof_add_multiple(double *restrict sum, const double *restrict vector,
                                    double factor, int32_t count)
{
    for (int32_t j = 0; j < count; j++)
        sum[j] += factor * vector[j];
}

static inline void lof_multiply(double *vector, double factor, int32_t count)
{
    for (int32_t j = 0; j < count; j++)
        vector[j] *= factor;
}

static inline double lof_dot(const double *a, const double *b, int32_t count)
{
    double sum = 0;
    for (int32_t j = 0; j < count; j++)
        sum += a[j] * b[j];
    return sum;
}

/* Widens a box, which holds its lowest coordinates and then its highest. */
static inline void lof_enclose(double *restrict box, const double *low, const double *high,
                               int32_t dims)
{
    for (int32_t j = 0; j < dims; j++) {
        box[j] = LOF_MIN(low[j], box[j]);
        box[dims + j] = LOF_MAX(high[j], box[dims + j]);
    }
}

/* Its top bit is set for NaN and the infinities. Unlike isfinite(), this vectorises anywhere. */
static inline uint64_t lof_exponent_carry(const double *value)
{
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    return (bits & INT64_MAX) + (UINT64_C(1) << 52);
}

/* The i-th of `samples` positions spread evenly over `count`. */
static inline int32_t lof_sample_position(int32_t i, int32_t samples, int32_t count)
{
    return (int32_t) ((2 * (int64_t) i + 1) * count / (2 * (int64_t) samples));
}

/* The finaliser of SplitMix64. Seeded results and stored models depend on every bit of it. */
static inline uint64_t lof_mix_bits(uint64_t word)
{
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

/* The lowest `count` bits, up to all 64. */
static inline uint64_t lof_low_bits(int count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Clears the lowest set bit, and returns its position. */
static inline int lof_pop_bit(uint64_t *bits)
{
    int position = __builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return position;
}

#endif
