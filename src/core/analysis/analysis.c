#include "core/analysis/pipeline.h"
#include "core/base/parallel.h"

#define LOOKAHEAD 16 /* rows by which a prefetch leads the use */

static bool score_own_rows(LofEnv *env, LofAnalysis *analysis)
{
    if (!lof_dataset_knn(env, &analysis->data, &analysis->knn) ||
        !lof_scores_compute(env, &analysis->scores, &analysis->knn,
                            analysis->data.distinct.weights))
        return false;
    analysis->against = analysis->scores.fitted;
    return true;
}

static bool score_new_rows(LofEnv *env, LofAnalysis *analysis)
{
    const LofDataset *known = analysis->data.reference;
    const LofPoints *points = &known->distinct.points;
    LofOptions options = analysis->data.options;
    analysis->against = analysis->reference->scores.fitted;

    /* Rows that are all the same have no distances to judge a change by. */
    if (points->count == 1 && options.duplicates != LOF_DUPLICATES_INFINITE) {
        double room[lof_room(points->float4s, points->width)];
        options.duplicates = LOF_DUPLICATES_SPREAD;
        lof_fit_single_point(
            env, &analysis->against, &options,
            lof_space_least_change(&known->space, lof_read_point(env, points, 0, room)));
    }
    return lof_knn_prepare(env, &analysis->knn, lof_dataset_source(&analysis->data), &options) &&
           lof_score_new_rows(env, &analysis->scores, &analysis->knn, &analysis->against);
}

static LofAnalysis *analyse(LofEnv *env, const LofRows *rows, LofOptions options,
                            const LofAnalysis *reference, double *overwritable)
{
    LofAnalysis *analysis = LOF_NEW_ZEROED(env, LofAnalysis, 1);
    if (!analysis)
        return NULL;
    analysis->reference = reference ? reference : analysis;
    analysis->data = (LofDataset){options, *rows, .reference = &analysis->reference->data};
    LofThreadPool pool;
    lof_pool_open(env, &pool);
    if (lof_dataset_build(env, &analysis->data, overwritable) &&
        lof_dataset_has_points(&analysis->data))
        (reference ? score_new_rows : score_own_rows)(env, analysis);
    lof_pool_close(env, &pool);
    return lof_ok(env) ? analysis : NULL;
}

LofAnalysis *lof_analyse(LofEnv *env, const LofRows *rows, const LofOptions *options)
{
    return analyse(env, rows, *options, NULL, NULL);
}

LofAnalysis *lof_analyse_in_place(LofEnv *env, const LofRows *rows, const LofOptions *options)
{
    return analyse(env, rows, *options, NULL, (double *) rows->values);
}

LofAnalysis *lof_analyse_against(LofEnv *env, const LofAnalysis *reference, const LofRows *rows)
{
    return analyse(env, rows, reference->data.options, reference, NULL);
}

LofCounts lof_counts(const LofAnalysis *analysis)
{
    return analysis->data.counts;
}

typedef struct RowScores {
    const LofAnalysis *analysis;
    double *scores;
} RowScores;

static void copy_scores(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const RowScores *job = argument;
    for (int32_t row = (int32_t) begin; row < end; row++) {
        int32_t point = lof_row_point(job->analysis, row);
        job->scores[row] = point < 0 ? NAN : job->analysis->scores.scores[point];
    }
}

bool lof_row_scores(LofEnv *env, const LofAnalysis *analysis, double *scores)
{
    RowScores job = {analysis, scores};
    return lof_parallel(env, analysis->data.rows.count, 2, copy_scores, &job);
}

bool lof_rank_rows(LofEnv *env, LofAnalysis *analysis)
{
    const LofAnalysis *reference = analysis->reference;
    if (reference != analysis)
        analysis->ranking.calibration = reference->ranking.calibration;
    else if (!analysis->scores.scores)
        analysis->ranking.calibration.cut = analysis->data.options.contamination > 0
                                                ? INFINITY
                                                : analysis->data.options.threshold * LOF_TIE;
    if (!analysis->scores.scores || analysis->ranking.ranks)
        return lof_ok(env);
    LofThreadPool pool;
    lof_pool_open(env, &pool);
    LofCutRule rule = lof_cut_rule(&analysis->data.options);
    lof_ranking_compute(env, &analysis->ranking, analysis->scores.scores,
                        analysis->data.distinct.weights, analysis->data.distinct.points.count,
                        reference == analysis ? &rule : NULL);
    lof_pool_close(env, &pool);
    return lof_ok(env);
}

/* Callers take rows in order, but a row's point may be anywhere in each of these arrays. */
LOF_INLINE void prefetch_detail(const LofAnalysis *analysis, int32_t row)
{
    int32_t point = lof_row_point(analysis, row);
    if (point < 0)
        return;
    size_t place = (size_t) point * lof_levels(&analysis->data.options);
    __builtin_prefetch(&analysis->scores.scores[point]);
    __builtin_prefetch(&analysis->scores.neighbors[point]);
    __builtin_prefetch(&analysis->knn.copies[point]);
    __builtin_prefetch(&analysis->ranking.ranks[point]);
    __builtin_prefetch(&analysis->knn.k_distances[place]);
    if (analysis->scores.fitted.densities)
        __builtin_prefetch(&analysis->scores.fitted.densities[place]);
}

LofDetail lof_row_detail(const LofAnalysis *analysis, int32_t row)
{
    if (row < analysis->data.rows.count - LOOKAHEAD)
        prefetch_detail(analysis, row + LOOKAHEAD);
    LofRowStatus status = analysis->data.status[row];
    int32_t point = lof_row_point(analysis, row);
    if (point < 0)
        return (LofDetail){.status = status == LOF_ROW_MISSING ? status : LOF_ROW_TOO_FEW};
    LofDetail detail =
        lof_query_detail(&analysis->knn, &analysis->scores, &analysis->ranking, point);
    detail.status = status;
    return detail;
}

typedef struct RowDetails {
    const LofAnalysis *analysis;
    int32_t first;
    LofDetail *details;
} RowDetails;

static void copy_details(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const RowDetails *job = argument;
    for (int32_t i = (int32_t) begin; i < end; i++)
        job->details[i] = lof_row_detail(job->analysis, job->first + i);
}

bool lof_row_details(LofEnv *env, const LofAnalysis *analysis, int32_t first, int32_t count,
                     LofDetail *details)
{
    RowDetails job = {analysis, first, details};
    return lof_parallel(env, count, 20, copy_details, &job);
}

double lof_cut(const LofAnalysis *analysis)
{
    return analysis->ranking.calibration.cut;
}
