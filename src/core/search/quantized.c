#include "core/search/quantized.h"

#include "core/base/kernel.h"
#include "core/base/parallel.h"

typedef struct QuantizeJob {
    const LofEnv *env;
    LofQuantized *quantized;
    const LofNormalization *normalization;
    const LofPoints *points;
    float *values; /* this and the next have room for one point for each worker */
    int32_t *integers;
} QuantizeJob;

static void quantize_strips(void *argument, int worker, int64_t begin, int64_t end)
{
    const QuantizeJob *job = argument;
    int32_t count = job->quantized->count;
    size_t own = (size_t) worker * job->quantized->room;
    double room[lof_room(job->points->float4s, job->points->width)];
    for (int32_t point = (int32_t) begin * LOF_STRIP; point < end * LOF_STRIP; point++) {
        const double *coordinates = NULL;
        if (point < count)
            coordinates = lof_read_point(
                job->env, job->points, lof_sample_position(point, count, job->points->count), room);
        job->env->kernel->quantize(job->quantized, point, job->normalization, coordinates,
                                   job->values + own, job->integers + own);
    }
}

bool lof_quantize(LofEnv *env, LofQuantized *quantized, const LofNormalization *normalization,
                  const LofPoints *points, int32_t count, int bits)
{
    size_t padded = lof_divide_up(count, LOF_PANEL) * LOF_PANEL;
    int32_t word_count = lof_word_count(normalization->dims, bits);
    int run = bits == 8 ? env->kernel->byte_run : 0;
    int32_t run_count = run ? (int32_t) lof_divide_up(word_count, run) : 1;
    *quantized = (LofQuantized){.bits = bits,
                                .count = count,
                                .room = lof_padded_dims(normalization->dims),
                                .word_count = word_count,
                                .words = LOF_NEW(env, int32_t, padded * word_count),
                                .biased_words =
                                    bits == 8 ? LOF_NEW(env, int32_t, padded * word_count) : NULL,
                                .steps = LOF_NEW(env, float, padded),
                                .squares = LOF_NEW(env, float, padded),
                                .errors = LOF_NEW(env, float, padded),
                                .run_count = run_count,
                                .offsets = LOF_NEW(env, int32_t, padded * run_count)};
    size_t room = (size_t) quantized->room * env->host.threads;
    QuantizeJob job = {env,
                       quantized,
                       normalization,
                       points,
                       LOF_NEW_ZEROED(env, float, room),
                       LOF_NEW(env, int32_t, room)};
    double strip_cost = LOF_STRIP * (60.0 + normalization->dims);
    lof_parallel(env, (int64_t) padded / LOF_STRIP, strip_cost, quantize_strips, &job);
    lof_free(env, job.values);
    lof_free(env, job.integers);
    return lof_ok(env);
}

void lof_quantized_free(LofEnv *env, LofQuantized *quantized)
{
    lof_free(env, quantized->words);
    lof_free(env, quantized->biased_words);
    lof_free(env, quantized->steps);
    lof_free(env, quantized->squares);
    lof_free(env, quantized->errors);
    lof_free(env, quantized->offsets);
    *quantized = (LofQuantized){0};
}
