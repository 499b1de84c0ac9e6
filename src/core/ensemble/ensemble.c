#include "core/ensemble/ensemble.h"

#include "core/base/numbers.h"
#include "core/base/order.h"
#include "core/base/parallel.h"
#include "core/ensemble/scorings.h"
#include "core/ensemble/uncorrelated.h"

/* Correlations closer than this are equal: a copy of the ensemble must not seem to improve it. */
#define RHO_TIE (LOF_TIE - 1)

/* Covariances add, so a sum of detectors is judged without being formed. */
typedef struct Moments {
    double variance;
    double with_target;
} Moments;

typedef struct Candidate {
    LofSeries series;
    Moments moments;
    double with_ensemble; /* the covariance with the sum of the members */
    bool is_decided;
} Candidate;

typedef struct Greedy {
    LofEnv *env;
    const LofScorings *detectors;
    const LofTarget *target;
    LofSeries target_series;
    double target_variance;
    const bool *is_eligible;
    Candidate *candidates;
    double *unlikeness; /* minus each candidate's correlation with the ensemble */
    bool *is_member;
    Moments ensemble;
    int32_t newest;
} Greedy;

static double fit(const Greedy *greedy, Moments moments)
{
    return lof_correlation(moments.with_target, moments.variance, greedy->target_variance);
}

static Moments joined(const Greedy *greedy, const Candidate *candidate)
{
    return (Moments){greedy->ensemble.variance + candidate->moments.variance +
                         2 * candidate->with_ensemble,
                     greedy->ensemble.with_target + candidate->moments.with_target};
}

static void measure_candidates(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Greedy *greedy = argument;
    LofEnv *env = greedy->env;
    const LofTarget *target = greedy->target;
    for (int32_t i = (int32_t) begin; i < end; i++) {
        LofSeries series = lof_series(env, target, lof_scoring(greedy->detectors, i));
        Moments moments = {lof_covariance(env, target, series, series),
                           lof_covariance(env, target, series, greedy->target_series)};
        greedy->candidates[i] = (Candidate){
            .series = series, .moments = moments, .is_decided = !greedy->is_eligible[i]};
    }
}

static void compare_with_newest(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Greedy *greedy = argument;
    LofSeries newest = greedy->candidates[greedy->newest].series;
    for (int64_t i = begin; i < end; i++) {
        Candidate *candidate = &greedy->candidates[i];
        if (!candidate->is_decided)
            candidate->with_ensemble +=
                lof_covariance(greedy->env, greedy->target, candidate->series, newest);
        greedy->unlikeness[i] = -lof_correlation(
            candidate->with_ensemble, candidate->moments.variance, greedy->ensemble.variance);
    }
}

static bool admit(Greedy *greedy, int32_t detector)
{
    greedy->ensemble = joined(greedy, &greedy->candidates[detector]);
    greedy->candidates[detector].is_decided = true;
    greedy->is_member[detector] = true;
    greedy->newest = detector;
    return lof_parallel(greedy->env, greedy->detectors->count, 10.0 + greedy->target->rows,
                        compare_with_newest, greedy);
}

static int32_t first_member(const Greedy *greedy)
{
    const Candidate *candidates = greedy->candidates;
    int32_t best = -1;
    double best_fit = -INFINITY;
    for (int32_t i = 0; i < greedy->detectors->count; i++) {
        if (greedy->is_eligible[i] && fit(greedy, candidates[i].moments) > best_fit + RHO_TIE) {
            best = i;
            best_fit = fit(greedy, candidates[i].moments);
        }
    }
    return best;
}

/* Tries the candidates, least alike first, and returns the first that helps, or -1. */
static int32_t next_member(Greedy *greedy)
{
    int32_t count = greedy->detectors->count;
    int32_t *order = lof_order_descending(greedy->env, greedy->unlikeness, count);
    int32_t found = -1;
    for (int32_t i = 0; order && i < count && found < 0; i++) {
        Candidate *candidate = &greedy->candidates[order[i]];
        if (!candidate->is_decided &&
            fit(greedy, joined(greedy, candidate)) > fit(greedy, greedy->ensemble) + RHO_TIE)
            found = order[i];
        candidate->is_decided = true;
    }
    lof_free(greedy->env, order);
    return found;
}

/* Returns whether each detector is a member. */
static bool *choose_members(LofEnv *env, const LofScorings *detectors, const LofTarget *target,
                            const bool *is_eligible)
{
    LofSeries marks = lof_series(env, target, target->is_outlier);
    Greedy greedy = {.env = env,
                     .detectors = detectors,
                     .target = target,
                     .target_series = marks,
                     .target_variance = lof_covariance(env, target, marks, marks),
                     .is_eligible = is_eligible,
                     .candidates = LOF_NEW(env, Candidate, detectors->count),
                     .unlikeness = LOF_NEW(env, double, detectors->count),
                     .is_member = LOF_NEW_ZEROED(env, bool, detectors->count)};
    if (!lof_parallel(env, detectors->count, 3.0 * target->rows, measure_candidates, &greedy))
        return NULL;
    int32_t detector = first_member(&greedy);
    while (detector >= 0 && admit(&greedy, detector))
        detector = next_member(&greedy);
    return greedy.is_member;
}

static const bool *greedy_members(LofEnv *env, const LofRows *scores, const LofScorings *unified)
{
    const bool *is_eligible = lof_correlated_scorings(env, unified);
    /* Ranks come from the raw scores, since unification rounds the highest to a tie at 1. */
    LofScorings raw;
    LofTarget target;
    if (!lof_scorings_gather(env, &raw, scores) ||
        !lof_target_find(env, &target, &raw, is_eligible))
        return NULL;
    lof_free(env, raw.scores);
    bool prefers_none = target.outliers == 0 || target.outliers == target.rows;
    return prefers_none ? is_eligible : choose_members(env, unified, &target, is_eligible);
}

typedef struct Combination {
    const LofScorings *detectors;
    const bool *is_member; /* NULL if all are */
    bool takes_highest;
    double *combined;
} Combination;

static void combine(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Combination *job = argument;
    for (int64_t row = begin; row < end; row++) {
        double sum = 0;
        double highest = 0;
        int32_t members = 0;
        for (int32_t detector = 0; detector < job->detectors->count; detector++) {
            if (job->is_member && !job->is_member[detector])
                continue;
            double score = lof_scoring(job->detectors, detector)[row];
            sum += score;
            highest = LOF_MAX(score, highest);
            members++;
        }
        job->combined[job->detectors->source_rows[row]] =
            job->takes_highest ? highest : sum / members;
    }
}

bool lof_ensemble_scores(LofEnv *env, const LofRows *scores, LofEnsembleRule rule, double *combined)
{
    int64_t spent = 0;
    for (int32_t row = 0; row < scores->count && lof_pace(env, &spent, 2); row++)
        combined[row] = NAN;

    LofScorings detectors;
    if (!lof_scorings_gather(env, &detectors, scores) || detectors.rows == 0)
        return lof_ok(env);
    if (!lof_scorings_unify(env, &detectors, LOF_UNIFY_GAUSSIAN))
        return false;

    Combination job = {&detectors, NULL, rule == LOF_ENSEMBLE_MAX, combined};
    if (rule == LOF_ENSEMBLE_GREEDY)
        job.is_member = greedy_members(env, scores, &detectors);
    return lof_parallel(env, detectors.rows, 2.0 * detectors.count, combine, &job);
}
