#include "verify_grades.h"

#include <math.h>
#include <stdlib.h>

#include "harness.h"
#include "reference_space.h"

typedef struct Scores {
    double *rising;
    int count;
} Scores;

typedef struct Moments {
    Real mean;
    Real deviation; /* 0 when all scores tie */
} Moments;

static int row_count(const LofAnalysis *analysis)
{
    return lof_counts(analysis).usable + lof_counts(analysis).missing;
}

static Scores scores_of(const LofAnalysis *analysis)
{
    Scores scores = {NEW(double, row_count(analysis)), 0};

    for (int row = 0; row < row_count(analysis); row++) {
        LofDetail detail = lof_row_detail(analysis, row);

        if (detail.status <= LOF_ROW_FILLED)
            scores.rising[scores.count++] = detail.score;
    }
    qsort(scores.rising, scores.count, sizeof(double), compare_doubles);
    return scores;
}

static bool above(double a, double b)
{
    return a > (Real) b * LOF_TIE;
}

static int rank_of(Scores scores, double score)
{
    int higher = 0;

    while (above(scores.rising[scores.count - 1 - higher], score))
        higher++;
    return 1 + higher;
}

static bool is_ratio(LofMethod method)
{
    return method == LOF_METHOD_LOF || method == LOF_METHOD_SIMPLIFIED;
}

static Real regularised(double score, LofMethod method)
{
    return is_ratio(method) ? fmax(0, score - 1) : score;
}

static Moments moments_of(Scores scores, LofMethod method)
{
    Moments moments = {0, 0};
    Real squares = 0;
    int finite = scores.count;

    while (finite > 1 && isinf(scores.rising[finite - 1]))
        finite--;
    for (int i = 0; i < finite; i++)
        moments.mean += regularised(scores.rising[i], method) / finite;
    for (int i = 0; i < finite; i++) {
        Real gap = regularised(scores.rising[i], method) - moments.mean;

        squares += gap * gap;
    }
    if (above(scores.rising[finite - 1], fmax(scores.rising[0], is_ratio(method))))
        moments.deviation = sqrtl(squares / finite);
    return moments;
}

static void verify_probability(int row, LofDetail detail, Moments moments, Scores fitted,
                               LofMethod method)
{
    Real excess = regularised(detail.score, method) - moments.mean;
    double slack = 1e-9;
    double want;

    if (method == LOF_METHOD_LOOP)
        want = detail.score;
    else if (isinf(detail.score))
        want = 1;
    else if (moments.deviation > 0) {
        want = fmax(0, erf((double) (excess / (moments.deviation * M_SQRT2))));
        /* Scores that tie may be taken as equal. */
        slack += (double) (2e-10 * (is_ratio(method) + moments.mean) / moments.deviation);
    } else {
        /* Only a new row can stand above scores that all tie. Just above, it may tie too. */
        double tied = fmax(fitted.rising[0], is_ratio(method));
        want = above(detail.score, tied);
        slack = detail.score > tied && detail.score < tied * (1 + 1e-9);
    }
    CHECK(detail.probability >= 0 && detail.probability <= 1 &&
              fabs(detail.probability - want) <= slack,
          "row %d, scoring %.17g, has probability %.17g, not %.17g", row, detail.score,
          detail.probability, want);
}

static bool is_flagged(double score, Scores fitted, const LofOptions *options)
{
    int top = (int) ceil(options->contamination * (fitted.count - 1) / LOF_TIE);
    double sure_inlier = is_ratio(options->method) ? 1 : fitted.rising[0];

    if (options->contamination == 0)
        return above(score, options->threshold);
    return !above(fitted.rising[fitted.count - top], score) && above(score, sure_inlier);
}

void verify_grades(const LofAnalysis *analysis, const LofAnalysis *fitted,
                   const LofOptions *options)
{
    Scores scores = scores_of(analysis);
    Scores fitted_scores = scores_of(fitted);
    Moments moments;

    if (scores.count == 0)
        return;
    moments = moments_of(fitted_scores, options->method);
    for (int row = 0; row < row_count(analysis); row++) {
        LofDetail detail = lof_row_detail(analysis, row);
        int rank;

        if (detail.status > LOF_ROW_FILLED)
            continue;
        rank = rank_of(scores, detail.score);
        CHECK(detail.rank == rank, "row %d, scoring %.17g, has rank %d, not %d", row, detail.score,
              detail.rank, rank);
        CHECK(detail.is_outlier == is_flagged(detail.score, fitted_scores, options),
              "row %d, scoring %.17g, has is_outlier %d; the cut is %.17g", row, detail.score,
              detail.is_outlier, lof_cut(analysis));
        CHECK(detail.is_outlier == (detail.score > lof_cut(analysis)),
              "row %d, scoring %.17g, has is_outlier %d against a cut of %.17g", row, detail.score,
              detail.is_outlier, lof_cut(analysis));
        verify_probability(row, detail, moments, fitted_scores, options->method);
    }
}
