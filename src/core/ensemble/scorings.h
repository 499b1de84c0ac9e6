/*
 * Several detectors' scores of the same rows, and how alike they are, after Schubert, Wojdanowski,
 * Zimek and Kriegel (2012). Scores may be negative or infinite.
 */
#ifndef LOF_SCORINGS_H
#define LOF_SCORINGS_H

#include "core/base/env.h"
#include "core/base/options.h"
#include "core/ensemble/unify.h"

typedef struct LofScorings {
    double *scores; /* detector after detector */
    int32_t count;
    int32_t rows;
    int32_t *source_rows; /* where each row was in the input */
} LofScorings;

/* The rows that the detectors presume to be outliers weigh as much as all the others together. */
typedef struct LofTarget {
    double *is_outlier; /* 1 or 0 */
    double *weights;    /* they sum to 1 */
    int32_t outliers;
    int32_t rows;
} LofTarget;

/* Scores with their weighted mean. */
typedef struct LofSeries {
    const double *values;
    double mean;
} LofSeries;

static inline double *lof_scoring(const LofScorings *detectors, int32_t detector)
{
    return detectors->scores + (size_t) detector * detectors->rows;
}

/* Takes a detector from each column, leaving out the rows that hold a NaN. */
bool lof_scorings_gather(LofEnv *env, LofScorings *detectors, const LofRows *scores);

/* Maps each detector's scores to [0, 1], from a baseline below which none lies. */
bool lof_scorings_unify(LofEnv *env, const LofScorings *detectors, LofUnification scaling);

/*
 * The presumed outliers are the union of every detector's top K, with ties, for the smallest K that
 * gives 1% of the rows. A detector's lowest score is never in its top. There must be a row.
 * `has_vote` marks the detectors that count, or is NULL for all.
 */
bool lof_target_find(LofEnv *env, LofTarget *target, const LofScorings *detectors,
                     const bool *has_vote);

LofSeries lof_series(LofEnv *env, const LofTarget *target, const double *values);
double lof_covariance(LofEnv *env, const LofTarget *target, LofSeries a, LofSeries b);

/* Pearson's rho. It is 1 if both sides are constant, and 0 if one is. */
double lof_correlation(double covariance, double variance_a, double variance_b);

/*
 * The weighted correlation of two columns of scores, in which an infinite score counts as the
 * nearest finite one. It is NaN if no row has both, or on failure.
 */
double lof_pair_similarity(LofEnv *env, const LofRows *pairs);

#endif
