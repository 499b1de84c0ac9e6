#include "codes.h"

#include <string.h>

#include "parallel.h"

#define LONGEST_16_BIT_CODE 46000 /* rounding adds at most 128 */
#define ARITHMETIC_ERROR 0x1.8p-11

/* Below this, squares and products could underflow; such a point is coded as 0. */
#define SHORTEST 0x1p-40

#define LANES 8

typedef struct CodeJob {
    LofCodes *codes;
    const LofFrame *frame;
    const LofPoints *points;
    size_t stride; /* a multiple of LANES, and of a cache line */
    float *scratch;
} CodeJob;

typedef struct Sums {
    float largest;
    double length;
} Sums;

/* Summing in float32 errs by at most 2^-24 * LOF_MAX_DIMS / LANES; callers allow 0.1%. */
static Sums measure(const float *values, size_t count)
{
    typedef float Quad __attribute__((vector_size(16)));
    Quad squares[2] = {0};
    int32_t largest = 0;
    for (size_t j = 0; j < count; j += LANES) {
        Quad quads[2];
        memcpy(quads, values + j, sizeof quads);
        squares[0] += quads[0] * quads[0];
        squares[1] += quads[1] * quads[1];
    }
    for (size_t j = 0; j < count; j++) {
        int32_t bits;
        memcpy(&bits, &values[j], sizeof bits);
        largest = LOF_MAX(bits & INT32_MAX, largest);
    }
    Quad sum = squares[0] + squares[1];
    Sums sums = {.length = sqrt((double) sum[0] + sum[1] + sum[2] + sum[3])};
    memcpy(&sums.largest, &largest, sizeof largest);
    return sums;
}

static float choose_step(int bits, Sums sums)
{
    if (bits == 8)
        return sums.largest / INT8_MAX;
    return LOF_MAX(sums.largest / (INT16_MAX - 1), (float) sums.length / LONGEST_16_BIT_CODE);
}

static void store_words(const LofCodes *codes, int32_t point, const int16_t *integers)
{
    int32_t *words = lof_code_words(codes, point);
    for (size_t w = 0; w < (size_t) codes->word_count; w++) {
        if (codes->bits == 16) {
            memcpy(&words[w * LOF_STRIP], integers + 2 * w, sizeof *words);
            continue;
        }
        int8_t bytes[4];
        for (int i = 0; i < 4; i++)
            bytes[i] = (int8_t) integers[4 * w + i];
        memcpy(&words[w * LOF_STRIP], bytes, sizeof *words);
    }
}

/* `values` ends up as what the code leaves out. */
static void encode(const CodeJob *job, int32_t point, float *values, int16_t *integers)
{
    LofCodes *codes = job->codes;
    Sums sums = measure(values, job->stride);
    bool in_range = point < codes->count && sums.length <= LOF_CODE_RANGE;
    float step = in_range && sums.length >= SHORTEST ? choose_step(codes->bits, sums) : 0;
    float inverse = step > 0 ? 1 / step : 0;
    if (!in_range)
        memset(values, 0, job->stride * sizeof *values);

    for (size_t j = 0; j < job->stride; j++) {
        float rounded = (values[j] * inverse + 0x1.8p23F) - 0x1.8p23F;
        integers[j] = (int16_t) (int32_t) rounded;
        values[j] -= rounded * step;
    }
    int32_t total = 0;
    int32_t square = 0;
    for (size_t j = 0; j < job->stride; j++) {
        total += integers[j];
        square += integers[j] * integers[j];
    }
    store_words(codes, point, integers);

    double length = sqrt(square) * step;
    double left_out = measure(values, job->stride).length;
    double rounding = (sums.length + length) * 0x1p-23 + job->frame->slack;
    codes->steps[point] = step;
    codes->squares[point] = in_range ? (float) (length * length) : NAN;
    codes->errors[point] =
        in_range ? (float) ((left_out + rounding) * 1.001 + length * ARITHMETIC_ERROR) : 0;
    codes->offsets[point] = codes->bits == 8 ? -128 * total : 0;
}

static void encode_strips(void *argument, int worker, int64_t begin, int64_t end)
{
    const CodeJob *job = argument;
    const LofPoints *points = job->points;
    int32_t count = job->codes->count;
    float *values = job->scratch + 2 * job->stride * worker;
    for (int64_t point = begin * LOF_STRIP; point < end * LOF_STRIP; point++) {
        int32_t id = lof_sample_position((int32_t) LOF_MIN(point, count - 1), count, points->count);
        lof_frame_convert(job->frame, lof_point(points, id), values, 1);
        encode(job, (int32_t) point, values, (int16_t *) (values + job->stride));
    }
}

bool lof_codes_build(LofEnv *env, LofCodes *codes, const LofFrame *frame, const LofPoints *points,
                     int32_t count, int bits)
{
    size_t padded = lof_divide_up(count, LOF_PANEL) * LOF_PANEL;
    int32_t word_count = lof_code_word_count(frame->dims, bits);
    *codes = (LofCodes){.bits = bits,
                        .count = count,
                        .word_count = word_count,
                        .words = LOF_NEW(env, int32_t, padded * word_count),
                        .steps = LOF_NEW(env, float, padded),
                        .squares = LOF_NEW(env, float, padded),
                        .errors = LOF_NEW(env, float, padded),
                        .offsets = LOF_NEW(env, int32_t, padded)};
    CodeJob job = {codes, frame, points, lof_divide_up(frame->dims, 16) * 16, NULL};
    job.scratch = LOF_NEW_ZEROED(env, float, 2 * job.stride * env->host.threads);
    double strip_cost = LOF_STRIP * (30.0 + frame->dims);
    lof_parallel(env, (int64_t) padded / LOF_STRIP, strip_cost, encode_strips, &job);
    lof_free(env, job.scratch);
    return lof_ok(env);
}

void lof_codes_free(LofEnv *env, LofCodes *codes)
{
    lof_free(env, codes->words);
    lof_free(env, codes->steps);
    lof_free(env, codes->squares);
    lof_free(env, codes->errors);
    lof_free(env, codes->offsets);
    *codes = (LofCodes){0};
}
