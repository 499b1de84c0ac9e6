#include "core/analysis/pipeline.h"
#include "core/base/parallel.h"
#include "core/space/copies.h"
#include "core/space/near_duplicates.h"

#define LOOKAHEAD 16 /* rows by which a prefetch leads the use */

/* Counts the rows afresh, since embedding can make some missing. */
static bool has_rows_to_score(LofAnalysis *analysis)
{
    analysis->counts = lof_count_rows(analysis->status, analysis->rows.count, &analysis->options);
    if (analysis->reference != analysis)
        analysis->counts.too_few = analysis->reference->counts.too_few;
    return analysis->counts.usable > 0 && !analysis->counts.too_few;
}

static bool place_rows(LofEnv *env, LofAnalysis *analysis, const LofRows *embedded,
                       int32_t *representatives)
{
    lof_begin_phase(env, "indexing");
    return representatives &&
           lof_distinct_build(env, &analysis->distinct, &analysis->reference->space.geometry,
                              embedded->values, representatives, embedded->count);
}

static LofSource *prepare_search(LofAnalysis *analysis)
{
    const LofAnalysis *reference = analysis->reference;
    analysis->search = lof_search_for(&reference->index, &reference->distinct, &analysis->distinct,
                                      analysis->options.k_max, reference->space.varying);
    return &analysis->search.source;
}

static bool find_neighbors(LofEnv *env, LofAnalysis *analysis)
{
    return lof_index_build(env, &analysis->index, &analysis->distinct.tree) &&
           lof_knn_build(env, &analysis->knn, prepare_search(analysis), &analysis->options);
}

/* The reach at the corner of the points' box clears clean data without a look at any point. */
static bool rounding_sets_a_k_distance(LofEnv *env, const LofAnalysis *analysis)
{
    const LofTree *tree = &analysis->distinct.tree;
    const double *box = lof_tree_box(tree, 0);
    double widest = lof_rounding_reach(tree->geometry, box) +
                    lof_rounding_reach(tree->geometry, box + tree->geometry->dims);
    size_t levels = lof_levels(&analysis->options);
    int64_t spent = 0;
    for (int32_t point = 0; point < tree->points.count; point++) {
        double k_distance = analysis->knn.k_distances[point * levels];
        if (k_distance <= 2 * widest && lof_pace(env, &spent, tree->geometry->dims) &&
            k_distance <= lof_rounding_reach(tree->geometry, lof_point(&tree->points, point)))
            return true;
    }
    return false;
}

/* Places the rows again, if some of their points differ by rounding alone. */
static bool merge_near_duplicates(LofEnv *env, LofAnalysis *analysis, const LofRows *embedded)
{
    LofDistinctPoints *distinct = &analysis->distinct;
    const LofTree *tree = &distinct->tree;
    int32_t *merged = lof_near_duplicate_representatives(env, tree->geometry, &tree->points, NULL,
                                                         tree->points.count);
    int32_t *representatives = merged ? LOF_NEW(env, int32_t, embedded->count) : NULL;
    if (!representatives)
        return false;
    int64_t spent = 0;
    for (int32_t row = 0; row < embedded->count && lof_pace(env, &spent, 10); row++) {
        int32_t point = distinct->point_of_row[row];
        representatives[row] = point < 0 ? -1 : tree->rows[merged[point]];
    }
    lof_free(env, merged);
    lof_distinct_free(env, distinct);
    return lof_ok(env) && place_rows(env, analysis, embedded, representatives);
}

static bool score_own_rows(LofEnv *env, LofAnalysis *analysis, const LofRows *embedded)
{
    bool merges_first =
        lof_near_duplicates_always_matter(&analysis->options, analysis->distinct.largest_pile);
    if (merges_first)
        merge_near_duplicates(env, analysis, embedded);
    if (!lof_ok(env) || !find_neighbors(env, analysis))
        return false;
    if (!merges_first && rounding_sets_a_k_distance(env, analysis) &&
        merge_near_duplicates(env, analysis, embedded)) {
        lof_knn_free(env, &analysis->knn);
        lof_index_free(env, &analysis->index);
        find_neighbors(env, analysis);
    }
    if (!lof_ok(env) ||
        !lof_scores_compute(env, &analysis->scores, &analysis->knn, analysis->distinct.weights))
        return false;
    analysis->against = analysis->scores.fitted;
    return true;
}

static bool score_new_rows(LofEnv *env, LofAnalysis *analysis)
{
    const LofAnalysis *reference = analysis->reference;
    const LofPoints *points = &reference->distinct.tree.points;
    LofOptions options = analysis->options;
    analysis->against = reference->scores.fitted;

    /* Rows that are all the same have no distances to judge a change by. */
    if (points->count == 1 && options.duplicates != LOF_DUPLICATES_INFINITE) {
        options.duplicates = LOF_DUPLICATES_SPREAD;
        lof_fit_lone_point(env, &analysis->against, &options,
                           lof_space_least_change(&reference->space, lof_point(points, 0)));
    }
    return lof_knn_prepare(env, &analysis->knn, prepare_search(analysis), &options) &&
           lof_score_new_rows(env, &analysis->scores, &analysis->knn, &analysis->against);
}

static bool score_rows(LofEnv *env, LofAnalysis *analysis, double *spent)
{
    const LofAnalysis *reference = analysis->reference;
    const LofRows *rows = &analysis->rows;
    bool is_own = reference == analysis;
    const double *values = is_own ? lof_space_fit(env, &analysis->space, rows, analysis->status,
                                                  &analysis->options, spent)
                                  : lof_space_embed(env, &reference->space, rows, analysis->status);
    if (!values || !has_rows_to_score(analysis))
        return lof_ok(env);

    LofColumns embedded = {{values, rows->count, reference->space.geometry.width},
                           analysis->status};
    if (!place_rows(env, analysis, &embedded.rows, lof_first_copies(env, &embedded)))
        return false;
    return is_own ? score_own_rows(env, analysis, &embedded.rows) : score_new_rows(env, analysis);
}

static LofAnalysis *run_pipeline(LofEnv *env, const LofRows *rows, const LofOptions *options,
                                 const LofAnalysis *reference, double *spent)
{
    lof_begin_phase(env, "preparing rows");
    LofAnalysis *analysis = LOF_NEW(env, LofAnalysis, 1);
    uint8_t *status = lof_classify_rows(env, rows, options);
    if (!lof_ok(env))
        return NULL;
    *analysis = (LofAnalysis){.options = *options,
                              .rows = *rows,
                              .status = status,
                              .reference = reference ? reference : analysis};
    return !has_rows_to_score(analysis) || score_rows(env, analysis, spent) ? analysis : NULL;
}

static LofAnalysis *analyse(LofEnv *env, const LofRows *rows, const LofOptions *options,
                            const LofAnalysis *reference, double *spent)
{
    LofThreadPool pool;
    lof_pool_open(env, &pool);
    LofAnalysis *analysis = run_pipeline(env, rows, options, reference, spent);
    lof_pool_close(env, &pool);
    return analysis;
}

LofAnalysis *lof_analyse(LofEnv *env, const LofRows *rows, const LofOptions *options)
{
    return analyse(env, rows, options, NULL, NULL);
}

LofAnalysis *lof_analyse_in_place(LofEnv *env, const LofRows *rows, const LofOptions *options)
{
    return analyse(env, rows, options, NULL, (double *) rows->values);
}

LofAnalysis *lof_analyse_against(LofEnv *env, const LofAnalysis *reference, const LofRows *rows)
{
    return analyse(env, rows, &reference->options, reference, NULL);
}

LofCounts lof_counts(const LofAnalysis *analysis)
{
    return analysis->counts;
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
    return lof_parallel(env, analysis->rows.count, 2, copy_scores, &job);
}

bool lof_rank_rows(LofEnv *env, LofAnalysis *analysis)
{
    const LofAnalysis *reference = analysis->reference;
    if (reference != analysis)
        analysis->ranking.calibration = reference->ranking.calibration;
    else if (!analysis->scores.scores)
        analysis->ranking.calibration.cut =
            analysis->options.contamination > 0 ? INFINITY : analysis->options.threshold * LOF_TIE;
    if (!analysis->scores.scores || analysis->ranking.ranks)
        return lof_ok(env);
    LofThreadPool pool;
    lof_pool_open(env, &pool);
    lof_ranking_compute(env, &analysis->ranking, &analysis->knn, &analysis->scores,
                        analysis->distinct.weights,
                        reference == analysis ? NULL : &reference->ranking.calibration);
    lof_pool_close(env, &pool);
    return lof_ok(env);
}

/* Callers take rows in order, but a row's point may be anywhere in each of these arrays. */
LOF_INLINE void prefetch_detail(const LofAnalysis *analysis, int32_t row)
{
    int32_t point = lof_row_point(analysis, row);
    if (point < 0)
        return;
    size_t place = (size_t) point * lof_levels(&analysis->options);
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
    if (row < analysis->rows.count - LOOKAHEAD)
        prefetch_detail(analysis, row + LOOKAHEAD);
    LofRowStatus status = analysis->status[row];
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
