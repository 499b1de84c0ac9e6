#include "verify.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "digest.h"
#include "harness.h"
#include "verify_ranking.h"

/* Each list may cost the core a search. Every row's count, k-distance and lrd are checked anyway.
 */
#define MOST_LISTS 300

typedef struct Run {
    TestHost host;
    LofAnalysis *analysis;
} Run;

bool scores_agree(const Reference *reference, double got, double want)
{
    double tolerance = 10 * reference->tolerance;

    /* LoOP subtracts 1 from a ratio, so its error is absolute, and larger where nPLOF is small. */
    if (reference->space.options.method == LOF_METHOD_LOOP && fabs(got - want) <= 100 * tolerance)
        return true;
    return close_to(got, want, tolerance);
}

/* What float8 cannot hold may come out as its nearest limit. */
static bool lengths_agree(const Reference *reference, double got, Real want)
{
    if (want > DBL_MAX)
        return got >= DBL_MAX;
    if (want > 0 && want < DBL_MIN)
        return got >= 0 && got <= DBL_MIN;
    return close_to(got, want, reference->tolerance);
}

static Real density_of(const Reference *reference, const RefFit *fit)
{
    LofMethod method = reference->space.options.method;

    return method >= LOF_METHOD_KNN && method != LOF_METHOD_COF ? NAN : 1 / fit->extent;
}

static bool fit_agrees(const Reference *reference, LofDetail detail, const RefFit *fit)
{
    return scores_agree(reference, detail.score, fit->score) && detail.neighbors == fit->size &&
           lengths_agree(reference, detail.k_distance, fit->k_distance) &&
           lengths_agree(reference, detail.lrd, density_of(reference, fit));
}

/* Rounding may pick any k whose score ties with the highest. Returns the one that fits, or 0. */
static int verify_detail(const Reference *reference, int row, LofDetail detail)
{
    const LofOptions *options = &reference->space.options;
    double score = ref_score(reference, row);
    const RefFit *best = NULL;

    CHECK(detail.copies == reference->lists[row].copies, "row %d has %d copies, not %d", row,
          detail.copies, reference->lists[row].copies);
    for (int k = options->k; k <= options->k_max; k++) {
        const RefFit *fit = ref_fit(reference, row, k);

        if (scores_agree(reference, fit->score, score) && fit_agrees(reference, detail, fit))
            return k;
        if (!best && fit->score == score)
            best = fit;
    }
    return CHECK(!best,
                 "row %d has score %.17g, k-distance %.17g, lrd %.17g and %d neighbours,\n"
                 "#   not %.17g, %.17Lg, %.17Lg and %d",
                 row, detail.score, detail.k_distance, detail.lrd, detail.neighbors, best->score,
                 best->k_distance, density_of(reference, best), best->size);
}

static bool in_order(LofNeighbor a, LofNeighbor b)
{
    return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
}

/* Rounding may swap neighbours that tie on paper, so they are matched by row. */
static void verify_neighbors(const Reference *reference, int row, int k, const LofNeighbor *list)
{
    int size = ref_fit(reference, row, k)->size;
    int *places = NEW(int, reference->fitted->points.count);

    for (int i = 0; i < size; i++)
        places[reference->lists[row].items[i].row] = i + 1;
    for (int i = 0; i < size; i++) {
        LofNeighbor got = list[i];
        bool is_row = got.row >= 0 && got.row < reference->fitted->points.count;
        Real distance;
        Real reach;

        if (!CHECK(is_row && places[got.row], "row %d lists row %d wrongly", row, got.row))
            return;
        distance = ref_neighbor_distance(reference, row, k, places[got.row] - 1);
        reach = ref_neighbor_reach(reference, row, k, places[got.row] - 1);
        places[got.row] = 0;
        CHECK(
            lengths_agree(reference, got.distance, distance) &&
                lengths_agree(reference, got.reach_distance, reach),
            "from row %d to row %d, distance and reach are %.17g and %.17g, not %.17Lg and %.17Lg",
            row, got.row, got.distance, got.reach_distance, distance, reach);
        CHECK(i == 0 || in_order(list[i - 1], got), "row %d's neighbour %d is out of order", row,
              i);
    }
}

static void verify_row(LofEnv *env, LofAnalysis *analysis, const Reference *reference, int row)
{
    LofDetail detail = lof_row_detail(analysis, row);
    int size = ref_scored(reference, row) ? detail.neighbors : 0;
    const LofNeighbor *list;
    int32_t count = -1;
    int k;

    if (!CHECK(detail.status == ref_status(reference, row), "row %d has status %d, not %d", row,
               detail.status, ref_status(reference, row)))
        return;
    if (size > 0 && reference->lists[row].undecided)
        return;
    k = ref_scored(reference, row) ? verify_detail(reference, row, detail) : 0;
    if (row % (1 + reference->points.count / MOST_LISTS) != 0)
        return;
    if (CHECK(lof_row_neighbors(env, analysis, row, &list, &count) && count == size,
              "row %d lists %d neighbours, not %d", row, count, size) &&
        k > 0)
        verify_neighbors(reference, row, k, list);
}

void verify_analysis(LofEnv *env, LofAnalysis *analysis, const Reference *reference)
{
    LofCounts got = lof_counts(analysis);
    LofCounts want = reference->counts;
    double *scores = NEW(double, reference->points.count);

    CHECK(got.too_few == want.too_few &&
              (reference->undecided || (got.usable == want.usable && got.filled == want.filled &&
                                        got.missing == want.missing)),
          "usable, filled, missing and too_few are %d %d %d %d, not %d %d %d %d", got.usable,
          got.filled, got.missing, got.too_few, want.usable, want.filled, want.missing,
          want.too_few);
    CHECK(lof_row_scores(env, analysis, scores), "the scores could not be read");
    if (reference->undecided)
        case_undecided();

    for (int row = 0; row < reference->points.count && !case_failed(); row++) {
        double score = ref_scored(reference, row) ? lof_row_detail(analysis, row).score : NAN;

        CHECK(close_to(scores[row], score, 0) && !isnan(score) == ref_scored(reference, row),
              "row %d scores %.17g, and %.17g in detail", row, scores[row], score);
        if (!reference->undecided)
            verify_row(env, analysis, reference, row);
    }
}

static bool verify_run(Run *run, const Run *fitted, const Reference *reference)
{
    LofEnv *env = &run->host.env;

    if (!CHECK(run->analysis && lof_rank_rows(env, run->analysis), "the core failed with status %d",
               (int) env->status))
        return false;
    verify_analysis(env, run->analysis, reference);
    if (!case_failed())
        verify_ranking(run->analysis, fitted->analysis, &reference->space.options);
    return !case_failed();
}

/* New rows get an environment of their own, and must leave their reference as it was. */
static void verify_new_rows(const Input *input, Setup setup, Run *fitted,
                            const Reference *reference)
{
    LofRows rows = rows_of(&input->new_rows);
    uint64_t before = 0;
    uint64_t after = 0;
    Run run;

    describe_step("%s; %d new rows", setup_name(setup), rows.count);
    digest_analysis(&fitted->host.env, fitted->analysis, &before);
    run.analysis = lof_analyse_against(host_open(&run.host, setup), fitted->analysis, &rows);
    verify_run(&run, fitted, ref_analyse_against(reference, &rows));
    host_close(&run.host);
    CHECK(digest_analysis(&fitted->host.env, fitted->analysis, &after) && after == before,
          "the new rows changed their reference");
}

void verify_input(const Input *input, Setup setup)
{
    LofRows rows = rows_of(&input->table);
    const Reference *reference = ref_analyse(&rows, &input->options);
    Run run;

    describe_step("%s", setup_name(setup));
    run.analysis = lof_analyse(host_open(&run.host, setup), &rows, &input->options);
    if (verify_run(&run, &run, reference) && input->new_rows.count > 0)
        verify_new_rows(input, setup, &run, reference);
    host_close(&run.host);
}

void verify_everywhere(const Input *input)
{
    verify_input(input, DEFAULT_SETUP);
    check_same_bits_everywhere(digest_input, input);
}

double *core_scores(const Input *input, Setup setup)
{
    LofRows rows = rows_of(&input->table);
    double *scores = NEW(double, rows.count);
    TestHost host;
    LofEnv *env = host_open(&host, setup);
    LofAnalysis *analysis = lof_analyse(env, &rows, &input->options);

    CHECK(analysis && lof_row_scores(env, analysis, scores), "the core failed");
    host_close(&host);
    return scores;
}
