#include "verify_ranking.h"

#include <math.h>
#include <stdlib.h>

#include "harness.h"
#include "reference.h"

typedef struct Scores {
    double *rising;
    int count;
} Scores;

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

/* What a ratio is for an ordinary row. */
static double usual_or(LofMethod method, double otherwise)
{
    if (method == LOF_METHOD_LOOP || ref_is_knn(method))
        return otherwise;
    return method == LOF_METHOD_LDOF ? 0.5 : 1;
}

static void verify_probability(int row, LofDetail detail, Scores fitted, double cut,
                               LofMethod method)
{
    Real usual = usual_or(method, fitted.rising[(fitted.count - 1) / 2]);
    Real ordinary = usual < cut ? usual : 0;
    Real way = (detail.score - ordinary) / (cut - ordinary);
    Real want = detail.score;

    if (method != LOF_METHOD_LOOP) {
        if (!detail.is_outlier && !above(detail.score, (double) ordinary))
            want = 0;
        else
            want = cut <= 0 || isinf(way) ? 1 : way * way / (1 + way * way);
        CHECK((detail.probability > 0.5) == detail.is_outlier,
              "row %d has probability %.17g, and is_outlier %d", row, detail.probability,
              detail.is_outlier);
    }
    CHECK(fabsl(detail.probability - want) <= 1e-9,
          "row %d, scoring %.17g, has probability %.17g, not %.17Lg", row, detail.score,
          detail.probability, want);
}

static bool is_flagged(double score, Scores fitted, const LofOptions *options)
{
    int top = (int) ceil(options->contamination * (fitted.count - 1) / LOF_TIE);
    double sure_inlier = usual_or(options->method, fitted.rising[0]);

    if (options->contamination == 0)
        return above(score, options->threshold);
    return !above(fitted.rising[fitted.count - top], score) && above(score, sure_inlier);
}

void verify_ranking(const LofAnalysis *analysis, const LofAnalysis *fitted,
                    const LofOptions *options)
{
    Scores scores = scores_of(analysis);
    Scores fitted_scores = scores_of(fitted);

    if (scores.count == 0)
        return;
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
        verify_probability(row, detail, fitted_scores, lof_cut(fitted), options->method);
    }
}
