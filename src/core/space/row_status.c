#include "core/space/row_status.h"

#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/space/float4_rows.h"

typedef struct Job {
    const LofEnv *env;
    const LofOptions *options;
    LofRows rows;
    uint8_t *status;
} Job;

static bool is_zero(const double *values, int32_t dims)
{
    int32_t j = 0;
    while (j < dims && values[j] == 0)
        j++;
    return j == dims;
}

static int64_t count_gaps(const double *values, int64_t count)
{
    uint64_t gaps = 0;
    for (int64_t i = 0; i < count; i++)
        gaps += lof_exponent_carry(&values[i]) >> 63;
    return (int64_t) gaps;
}

static void classify(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Job *job = argument;
    int32_t dims = job->rows.dims;
    bool fills = job->options->missing == LOF_MISSING_MEDIAN;
    bool needs_direction =
        job->options->metric == LOF_COSINE && job->options->scale == LOF_SCALE_NONE;
    bool has_gaps =
        !job->rows.values || count_gaps(job->rows.values + begin * dims, (end - begin) * dims) > 0;
    double room[lof_room(job->rows.float4s, dims)];

    memset(job->status + begin, LOF_ROW_OK, end - begin);
    for (int64_t row = begin; row < end && (has_gaps || needs_direction); row++) {
        const double *values = lof_read_row(job->env, &job->rows, row, room);
        int64_t gaps = has_gaps ? count_gaps(values, dims) : 0;
        if (gaps > 0)
            job->status[row] = fills && gaps < dims ? LOF_ROW_FILLED : LOF_ROW_MISSING;
        else if (needs_direction && is_zero(values, dims))
            job->status[row] = LOF_ROW_MISSING;
    }
}

uint8_t *lof_classify_rows(LofEnv *env, const LofRows *rows, const LofOptions *options)
{
    Job job = {env, options, *rows, LOF_NEW(env, uint8_t, rows->count)};
    return lof_parallel(env, rows->count, 0.4 * rows->dims, classify, &job) ? job.status : NULL;
}

LofCounts lof_count_rows(const uint8_t *status, int32_t count, const LofOptions *options)
{
    LofCounts counts = {0};
    for (int32_t row = 0; row < count; row++) {
        counts.filled += status[row] == LOF_ROW_FILLED;
        counts.missing += status[row] == LOF_ROW_MISSING;
    }
    counts.usable = count - counts.missing;
    counts.too_few = counts.usable < lof_fewest_rows(options);
    return counts;
}
