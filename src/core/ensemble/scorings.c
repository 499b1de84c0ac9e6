#include "core/ensemble/scorings.h"

#include "core/base/numbers.h"
#include "core/base/order.h"
#include "core/base/parallel.h"

#define ROWS_PER_OUTLIER 100

typedef struct Gathering {
    const LofScorings *detectors;
    const LofRows *scores;
} Gathering;

static void transpose(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Gathering *job = argument;
    const LofScorings *detectors = job->detectors;
    for (int32_t detector = 0; detector < detectors->count; detector++) {
        const double *from = job->scores->values + detector;
        double *to = lof_scoring(detectors, detector);
        for (int64_t row = begin; row < end; row++)
            to[row] = from[(size_t) detectors->source_rows[row] * detectors->count];
    }
}

bool lof_scorings_gather(LofEnv *env, LofScorings *detectors, const LofRows *scores)
{
    lof_begin_phase(env, "comparing scores");
    int32_t *source_rows = LOF_NEW(env, int32_t, scores->count);
    if (!source_rows)
        return false;
    int32_t rows = 0;
    int64_t spent = 0;
    for (int32_t row = 0; row < scores->count && lof_pace(env, &spent, scores->dims); row++) {
        bool has_gap = false;
        for (int32_t j = 0; j < scores->dims; j++)
            has_gap |= isnan(scores->values[(size_t) row * scores->dims + j]);
        source_rows[rows] = row;
        rows += !has_gap;
    }
    *detectors = (LofScorings){LOF_NEW_SCATTERED(env, double, (size_t) rows * scores->dims),
                               scores->dims, rows, source_rows};
    return lof_parallel(env, rows, 3.0 * scores->dims, transpose, &(Gathering){detectors, scores});
}

/* 0, or the lowest finite score if that is negative. */
static double find_baseline(LofEnv *env, const double *scores, int32_t count)
{
    double lowest = 0;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 1); i++)
        lowest = scores[i] > -INFINITY ? LOF_MIN(scores[i], lowest) : lowest;
    return lowest;
}

bool lof_scorings_unify(LofEnv *env, const LofScorings *detectors, LofUnification scaling)
{
    for (int32_t detector = 0; detector < detectors->count && lof_checkpoint(env); detector++) {
        double *scores = lof_scoring(detectors, detector);
        double baseline = find_baseline(env, scores, detectors->rows);
        lof_unify_scores(env, scores, detectors->rows, scaling, baseline);
    }
    return lof_ok(env);
}

/* Whether a is above b by more than a tie. */
static bool exceeds(double a, double b)
{
    return a > b && (isinf(b) || lof_score_excess(a, b) > 0);
}

typedef struct Ballot {
    double *best_ranks; /* each row's, over the detectors so far; Infinity if in no top */
    double *values;     /* scratch, like the next */
    int32_t *rows;
    int32_t row_count;
    int32_t wanted;
} Ballot;

/* Lists the rows that can be in a detector's top K, which is never above `wanted`. */
static int32_t shortlist(LofEnv *env, const Ballot *ballot, const double *scores)
{
    double lowest = INFINITY;
    int64_t spent = 0;
    for (int32_t row = 0; row < ballot->row_count && lof_pace(env, &spent, 1); row++) {
        ballot->values[row] = scores[row];
        lowest = LOF_MIN(scores[row], lowest);
    }
    double last =
        lof_select(env, ballot->values, ballot->row_count, ballot->row_count - ballot->wanted);
    int32_t count = 0;
    for (int32_t row = 0; row < ballot->row_count && lof_pace(env, &spent, 2); row++) {
        if (exceeds(last, scores[row]) || !exceeds(scores[row], lowest))
            continue;
        ballot->values[count] = scores[row];
        ballot->rows[count++] = row;
    }
    return count;
}

static void vote(LofEnv *env, const Ballot *ballot, const double *scores)
{
    int32_t count = shortlist(env, ballot, scores);
    int32_t *order = lof_order_descending(env, ballot->values, count);
    int64_t spent = 0;
    for (int32_t i = 0, above = 0; order && i < count && lof_pace(env, &spent, 10); i++) {
        while (exceeds(ballot->values[order[above]], ballot->values[order[i]]))
            above++;
        double *best = &ballot->best_ranks[ballot->rows[order[i]]];
        *best = LOF_MIN(above + 1, *best);
    }
    lof_free(env, order);
}

/* Turns the best ranks into marks of 1 and 0, and returns the number of ones. */
static int32_t elect(LofEnv *env, const Ballot *ballot)
{
    int64_t spent = 0;
    for (int32_t row = 0; row < ballot->row_count && lof_pace(env, &spent, 1); row++)
        ballot->values[row] = ballot->best_ranks[row];
    double top = lof_select(env, ballot->values, ballot->row_count, ballot->wanted - 1);
    int32_t elected = 0;
    for (int32_t row = 0; row < ballot->row_count && lof_pace(env, &spent, 1); row++) {
        bool is_in = ballot->best_ranks[row] <= lof_saturate(top);
        ballot->best_ranks[row] = is_in;
        elected += is_in;
    }
    return elected;
}

bool lof_target_find(LofEnv *env, LofTarget *target, const LofScorings *detectors,
                     const bool *has_vote)
{
    int32_t rows = detectors->rows;
    Ballot ballot = {LOF_NEW(env, double, rows), LOF_NEW(env, double, rows),
                     LOF_NEW(env, int32_t, rows), rows,
                     (int32_t) lof_divide_up(rows, ROWS_PER_OUTLIER)};
    if (!lof_ok(env))
        return false;
    int64_t spent = 0;
    for (int32_t row = 0; row < rows && lof_pace(env, &spent, 2); row++)
        ballot.best_ranks[row] = INFINITY;
    for (int32_t detector = 0; detector < detectors->count && lof_checkpoint(env); detector++) {
        if (!has_vote || has_vote[detector])
            vote(env, &ballot, lof_scoring(detectors, detector));
    }
    if (!lof_ok(env))
        return false;
    lof_free(env, ballot.rows);

    *target = (LofTarget){ballot.best_ranks, ballot.values, elect(env, &ballot), rows};
    int32_t inliers = rows - target->outliers;
    double share = target->outliers > 0 && inliers > 0 ? 0.5 : 1;
    for (int32_t row = 0; row < rows && lof_pace(env, &spent, 2); row++)
        target->weights[row] = share / (target->is_outlier[row] > 0 ? target->outliers : inliers);
    return lof_ok(env);
}

/* Counting from the first value gives a constant series that very mean, and so no variance. */
LofSeries lof_series(LofEnv *env, const LofTarget *target, const double *values)
{
    double offset = 0;
    int64_t spent = 0;
    for (int32_t row = 0; row < target->rows && lof_pace(env, &spent, 1); row++)
        offset += target->weights[row] * (values[row] - values[0]);
    return (LofSeries){values, values[0] + offset};
}

double lof_covariance(LofEnv *env, const LofTarget *target, LofSeries a, LofSeries b)
{
    double sum = 0;
    int64_t spent = 0;
    for (int32_t row = 0; row < target->rows && lof_pace(env, &spent, 1); row++)
        sum += target->weights[row] * ((a.values[row] - a.mean) * (b.values[row] - b.mean));
    return sum;
}

double lof_correlation(double covariance, double variance_a, double variance_b)
{
    if (variance_a <= 0 || variance_b <= 0)
        return variance_a <= 0 && variance_b <= 0;
    double rho = covariance / sqrt(variance_a * variance_b);
    return LOF_CLAMP(rho, -1, 1);
}

double lof_pair_similarity(LofEnv *env, const LofRows *pairs)
{
    LofScorings detectors;
    LofTarget target;
    /* A linear map changes no correlation, and keeps the squares in range. */
    if (!lof_scorings_gather(env, &detectors, pairs) || detectors.rows == 0 ||
        !lof_target_find(env, &target, &detectors, NULL) ||
        !lof_scorings_unify(env, &detectors, LOF_UNIFY_LINEAR))
        return NAN;
    LofSeries a = lof_series(env, &target, lof_scoring(&detectors, 0));
    LofSeries b = lof_series(env, &target, lof_scoring(&detectors, 1));
    double rho =
        lof_correlation(lof_covariance(env, &target, a, b), lof_covariance(env, &target, a, a),
                        lof_covariance(env, &target, b, b));
    return lof_ok(env) ? rho : NAN;
}
