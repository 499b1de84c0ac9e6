/* Rounds one point to its integer code. codes.h says what its error must cover. */
#ifndef LOF_KERNEL_ENCODE_H
#define LOF_KERNEL_ENCODE_H

#include "core/codes.h"
#include "threshold.h"

#define LONGEST_16_BIT_CODE 46000 /* rounding adds at most 128 */
#define ARITHMETIC_ERROR 0x1.8p-11

/* Below this, squares and products could underflow; such a point is coded as 0. */
#define SHORTEST_CODED 0x1p-40

/* Summing in float32 errs by at most 2^-24 * LOF_MAX_DIMS / FLOATS; the error allows 0.1%. */
LOF_INLINE double length_of(const float *values, int32_t count)
{
    Floats squares = {0};
    for (int32_t j = 0; j < count; j += FLOATS)
        squares = multiply_add(load_floats(values + j), load_floats(values + j), squares);
    float sum = 0;
    for (int lane = 0; lane < FLOATS; lane++)
        sum += squares[lane];
    return sqrtf(sum);
}

LOF_INLINE float choose_step(int bits, const float *values, int32_t count, double length)
{
    Floats sizes = {0};
    for (int32_t j = 0; j < count; j += FLOATS)
        sizes = max_floats(abs_floats(load_floats(values + j)), sizes);
    float largest = largest_lane(sizes);
    if (bits == 8)
        return largest / INT8_MAX;
    return LOF_MAX(largest / (INT16_MAX - 1), (float) length / LONGEST_16_BIT_CODE);
}

/* Packs integers into words, in place, and puts those among the strip's. */
LOF_INLINE void store_words(const LofCodes *codes, int32_t point, int32_t *integers, int32_t count)
{
    typedef int8_t Bytes __attribute__((vector_size(FLOATS)));
    typedef int16_t Shorts __attribute__((vector_size(2 * FLOATS)));
    for (int32_t j = 0; j < count; j += FLOATS) {
        Shorts shorts = __builtin_convertvector(load_ints(integers + j), Shorts);
        Bytes bytes = __builtin_convertvector(shorts, Bytes);
        if (codes->bits == 8)
            memcpy(integers + j / 4, &bytes, sizeof bytes);
        else
            memcpy(integers + j / 2, &shorts, sizeof shorts);
    }
    int32_t *words = lof_code_words(codes, point);
    for (size_t w = 0, end = codes->word_count; w < end; w++)
        words[w * LOF_STRIP] = integers[w];
}

static void encode_point(LofCodes *codes, int32_t point, const LofFrame *frame,
                         const double *coordinates, float *restrict values,
                         int32_t *restrict integers)
{
    int32_t count = lof_code_room(frame->dims);
    if (coordinates)
        lof_frame_convert(frame, coordinates, values, 1);
    double true_length = length_of(values, count);
    bool in_range = coordinates && true_length <= LOF_CODE_RANGE;
    if (!in_range)
        memset(values, 0, count * sizeof *values);
    bool is_coded = in_range && true_length >= SHORTEST_CODED;
    float step = is_coded ? choose_step(codes->bits, values, count, true_length) : 0;
    float inverse = is_coded ? 1 / step : 0;

    int32_t total = 0;
    int32_t square = 0;
    for (int32_t j = 0; j < count; j++) {
        float rounded = (values[j] * inverse + 0x1.8p23F) - 0x1.8p23F;
        values[j] -= rounded * step; /* what the code leaves out */
        integers[j] = (int32_t) rounded;
        total += integers[j];
        square += integers[j] * integers[j];
    }
    store_words(codes, point, integers, count);

    double length = sqrt(square) * step;
    double rounding = (true_length + length) * 0x1p-23 + frame->slack;
    double error = (length_of(values, count) + rounding) * 1.001 + length * ARITHMETIC_ERROR;
    codes->steps[point] = step;
    codes->squares[point] = in_range ? (float) (length * length) : NAN;
    codes->errors[point] = in_range ? (float) error : 0;
    codes->offsets[point] = codes->bits == 8 ? -128 * total : 0;
}

#endif
