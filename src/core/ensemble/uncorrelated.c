#include "core/ensemble/uncorrelated.h"

#include <math.h>

#include "core/base/parallel.h"

/* The correlation of unrelated scores has a standard deviation of 1 / sqrt(rows). */
#define DEVIATIONS 4

typedef struct Survey {
    LofTarget even; /* every row weighs the same */
    LofSeries *series;
    double *variances;
} Survey;

static bool take_survey(LofEnv *env, Survey *survey, const LofScorings *detectors)
{
    *survey = (Survey){{.weights = LOF_NEW(env, double, detectors->rows), .rows = detectors->rows},
                       LOF_NEW(env, LofSeries, detectors->count),
                       LOF_NEW(env, double, detectors->count)};
    if (!lof_ok(env))
        return false;
    int64_t spent = 0;
    for (int32_t row = 0; row < detectors->rows && lof_pace(env, &spent, 1); row++)
        survey->even.weights[row] = 1.0 / detectors->rows;
    for (int32_t i = 0; i < detectors->count && lof_checkpoint(env); i++) {
        survey->series[i] = lof_series(env, &survey->even, lof_scoring(detectors, i));
        survey->variances[i] =
            lof_covariance(env, &survey->even, survey->series[i], survey->series[i]);
    }
    return lof_ok(env);
}

static bool agree(LofEnv *env, const Survey *survey, int32_t a, int32_t b)
{
    double chance = sqrt(survey->variances[a] * survey->variances[b] / survey->even.rows);
    return a != b && chance > 0 &&
           lof_covariance(env, &survey->even, survey->series[a], survey->series[b]) >
               DEVIATIONS * chance;
}

bool *lof_correlated_scorings(LofEnv *env, const LofScorings *detectors)
{
    int32_t count = detectors->count;
    bool *agrees = LOF_NEW_ZEROED(env, bool, count);
    Survey survey;
    if (!take_survey(env, &survey, detectors))
        return NULL;
    bool any_agree = false;
    for (int32_t a = 0; a < count && lof_ok(env); a++) {
        for (int32_t b = 0; b < count && !agrees[a] && lof_checkpoint(env); b++)
            agrees[a] = agree(env, &survey, a, b);
        any_agree |= agrees[a];
    }
    for (int32_t a = 0; a < count; a++)
        agrees[a] |= !any_agree;
    lof_free(env, survey.even.weights);
    return lof_ok(env) ? agrees : NULL;
}
