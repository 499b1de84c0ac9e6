/* Rounds one point to a vector of small integers. quantized.h says what its error must cover. */
#ifndef LOF_SIMD_QUANTIZE_H
#define LOF_SIMD_QUANTIZE_H

#include "core/search/quantized.h"
#include "core/simd/threshold.h"

#define LONGEST_16_BIT_VECTOR 46000 /* rounding adds at most 128 */
#define ARITHMETIC_ERROR 0x1.8p-11

/* Below this, squares and products could underflow; such a point becomes 0. */
#define SHORTEST_KEPT 0x1p-40

/* Summing in float32 errs by at most 2^-24 * LOF_MAX_DIMS / FLOATS; the error allows 0.1%. */
LOF_INLINE double length_of(const float *values, int32_t count)
{
    Floats squares = {0};
    for (int32_t j = 0; j < count; j += FLOATS)
        squares = multiply_add(load_floats(values + j), load_floats(values + j), squares);
    return sqrtf(sum_of_lanes(squares));
}

/*
 * The least step at which nothing overflows 16 bits. Two bytes of up to 110 that add up to at most
 * 162 give two biased products of at most 110 * 162 + 110^2 + 52^2, which fits.
 */
LOF_INLINE float step_for_runs(const float *values, int32_t count)
{
    const float largest_pair = 160;    /* rounding adds 1 */
    const float longest_half = 178.5F; /* rounding adds 2 */
    float pairs[2] = {0};
    float halves[2] = {0};
    for (const float *run = values; run < values + count; run += (size_t) 4 * BYTE_RUN) {
        float squares[4] = {0};
        for (int j = 0; j < 4 * BYTE_RUN; j += 4) {
            for (int byte = 0; byte < 4; byte++)
                squares[byte] += run[j + byte] * run[j + byte];
            for (int half = 0; half < 2; half++)
                pairs[half] =
                    LOF_MAX(fabsf(run[j + 2 * half] + run[j + 2 * half + 1]), pairs[half]);
        }
        for (size_t half = 0; half < 2; half++)
            halves[half] = LOF_MAX(squares[2 * half] + squares[2 * half + 1], halves[half]);
    }
    return LOF_MAX(LOF_MAX(pairs[0], pairs[1]) / largest_pair,
                   sqrtf(LOF_MAX(halves[0], halves[1])) / longest_half);
}

LOF_INLINE float choose_step(int bits, const float *values, int32_t count, double length)
{
    Floats sizes = {0};
    for (int32_t j = 0; j < count; j += FLOATS)
        sizes = max_floats(abs_floats(load_floats(values + j)), sizes);
    float largest = largest_lane(sizes);
    if (bits == 8 && BYTE_RUN > 0) {
        float step = step_for_runs(values, count);
        return LOF_MAX(largest / BYTE_BIAS, step);
    }
    if (bits == 8)
        return largest / INT8_MAX;
    return LOF_MAX(largest / (INT16_MAX - 1), (float) length / LONGEST_16_BIT_VECTOR);
}

LOF_INLINE void store_offsets(const LofQuantized *quantized, int32_t point, const int32_t *integers,
                              int32_t count)
{
    int32_t length = BYTE_RUN ? 4 * BYTE_RUN : count;
    for (size_t run = 0; run < (size_t) quantized->run_count; run++, integers += length) {
        uint32_t sums[4] = {0};
        for (int32_t j = 0; j < length; j += 4) {
            for (int byte = 0; byte < 4; byte++)
                sums[byte] -= integers[j + byte];
        }
        uint32_t low = BYTE_BIAS * (sums[0] + sums[1]);
        uint32_t high = BYTE_BIAS * (sums[2] + sums[3]);
        lof_quantized_offsets(quantized, point)[run * LOF_STRIP] =
            (int32_t) (BYTE_RUN ? (low & UINT16_MAX) | high << 16 : low + high);
    }
}

/* Packs integers into words, and puts those among the strip's. */
LOF_INLINE void store_words(int bits, const int32_t *integers, int32_t bias, size_t count,
                            int32_t *words)
{
    typedef uint8_t Bytes __attribute__((vector_size(FLOATS)));
    typedef int16_t Shorts __attribute__((vector_size(2 * FLOATS)));
    size_t step = FLOATS * bits / 32;
    for (size_t w = 0; w < count; w += step, integers += FLOATS) {
        Shorts shorts = __builtin_convertvector(load_ints(integers) + bias, Shorts);
        Bytes bytes = __builtin_convertvector(shorts, Bytes);
        int32_t packed[FLOATS / 2];
        memcpy(packed, bits == 8 ? (void *) &bytes : (void *) &shorts, step * sizeof *packed);
        UNROLLED
        for (size_t i = 0; i < step; i++) {
            if (w + i < count)
                words[(w + i) * LOF_STRIP] = packed[i];
        }
    }
}

static void quantize_point(LofQuantized *quantized, int32_t point,
                           const LofNormalization *normalization, const double *coordinates,
                           float *restrict values, int32_t *restrict integers)
{
    int32_t count = quantized->room;
    if (coordinates)
        lof_normalize(normalization, coordinates, values, 1);
    double true_length = length_of(values, count);
    bool in_range = coordinates && true_length <= LOF_QUANTIZED_RANGE;
    if (!in_range)
        memset(values, 0, count * sizeof *values);
    bool is_kept = in_range && true_length >= SHORTEST_KEPT;
    float step = is_kept ? choose_step(quantized->bits, values, count, true_length) : 0;
    float inverse = is_kept ? 1 / step : 0;

    int32_t square = 0;
    for (int32_t j = 0; j < count; j++) {
        float rounded = (values[j] * inverse + 0x1.8p23F) - 0x1.8p23F;
        values[j] -= rounded * step; /* what rounding leaves out */
        integers[j] = (int32_t) rounded;
        square += integers[j] * integers[j];
    }
    size_t start = lof_strip_start(point, quantized->word_count);
    if (quantized->bits == 8) {
        store_offsets(quantized, point, integers, count);
        store_words(8, integers, 0, quantized->word_count, quantized->words + start);
        store_words(8, integers, BYTE_BIAS, quantized->word_count, quantized->biased_words + start);
    } else {
        store_words(16, integers, 0, quantized->word_count, quantized->words + start);
    }

    double length = sqrt(square) * step;
    double rounding = (true_length + length) * 0x1p-23 + normalization->slack;
    double error = (length_of(values, count) + rounding) * 1.001 + length * ARITHMETIC_ERROR;
    quantized->steps[point] = step;
    quantized->squares[point] = in_range ? (float) (length * length) : NAN;
    quantized->errors[point] = in_range ? (float) error : 0;
}

#endif
