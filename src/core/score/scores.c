#include "core/score/scorer.h"

#define FEW_NEW_ROWS 64

static void begin_scoring(LofScorer *scorer, double unit)
{
    LofScores *scores = scorer->scores;
    LofEnv *env = scorer->env;
    const LofMethodInfo *method = lof_method(scorer->options->method);
    size_t levels = lof_levels(scorer->options);
    size_t values = scorer->count * levels;
    *scores = (LofScores){.scores = LOF_NEW(env, double, scorer->count),
                          .levels = levels > 1 ? LOF_NEW(env, int32_t, scorer->count) : NULL,
                          .neighbors = LOF_NEW(env, int32_t, scorer->count),
                          .fitted = {.k_distances = scorer->k_distances, .unit = unit}};
    if (method->compares != LOF_COMPARES_NOTHING)
        scores->fitted.densities = lof_new_padded(env, values);
    scorer->reference = &scores->fitted;
    scorer->scratch = LOF_NEW(env, double, (levels + 2 * (size_t) LOF_PADDING) * env->host.threads);
    scorer->lists = method->needs_dataset ? LOF_NEW_ZEROED(env, LofList, env->host.threads) : NULL;
    scorer->working = method->working_values > 0
                          ? LOF_NEW_ZEROED(env, double, (values * method->working_values))
                          : NULL;
}

static bool end_scoring(const LofScorer *scorer)
{
    for (int worker = 0; scorer->lists && worker < scorer->env->host.threads; worker++)
        lof_list_free(scorer->env, &scorer->lists[worker]);
    lof_free(scorer->env, scorer->lists);
    lof_free(scorer->env, scorer->scratch);
    lof_free(scorer->env, scorer->working);
    return lof_ok(scorer->env);
}

bool lof_run_passes(LofScorer *scorer, double unit, LofPassRunner run, void *self)
{
    begin_scoring(scorer, unit);
    const LofPass *const *first = lof_method(scorer->options->method)->passes;
    for (const LofPass *const *pass = first; *pass; pass++) {
        lof_begin_phase(scorer->env, pass == first ? "measuring densities" : "scoring");
        if ((*pass)->summarise && lof_ok(scorer->env))
            (*pass)->summarise(scorer);
        if (!lof_ok(scorer->env) || !run(self, scorer, pass))
            return false;
    }
    return end_scoring(scorer);
}

static bool run_on_graph(void *knn, LofScorer *scorer, const LofPass *const *pass)
{
    return lof_knn_visit_by((*pass)->loop, scorer->env, knn, (*pass)->reads_distances,
                            (*pass)->visit, scorer);
}

bool lof_scores_compute(LofEnv *env, LofScores *scores, const LofKnnGraph *knn,
                        const int32_t *weights)
{
    int32_t count = knn->source->query_count;
    LofScorer scorer = {env,   scores,  &knn->options,
                        count, weights, .k_distances = knn->k_distances};
    scorer.source = knn->source;
    double unit = lof_density_unit(knn->k_distances, count, lof_levels(&knn->options));
    return lof_run_passes(&scorer, unit, run_on_graph, (void *) knn);
}

/* A new row depends on no other, so it takes every pass at once. */
static void score_new_row(void *context, int worker, const LofNeighborhood *neighborhood)
{
    const LofScorer *scorer = context;
    for (const LofPass *const *pass = lof_method(scorer->options->method)->passes; *pass; pass++)
        (*pass)->visit(context, worker, neighborhood);
}

bool lof_score_new_rows(LofEnv *env, LofScores *scores, LofKnnGraph *knn,
                        const LofFitted *reference)
{
    LofScorer scorer = {env, scores, &knn->options, knn->source->query_count,
                        .k_distances = knn->k_distances};
    begin_scoring(&scorer, reference->unit);
    scorer.reference = reference;
    /* Few callers look at a neighbourhood again, and among narrow points it is soon found again. */
    bool stores = knn->source->measures_slowly || knn->source->query_count <= FEW_NEW_ROWS;
    return lof_knn_search(env, knn, stores, score_new_row, &scorer) && end_scoring(&scorer);
}

bool lof_fit_single_point(LofEnv *env, LofFitted *fitted, const LofOptions *options, double size)
{
    size_t levels = lof_levels(options);
    double *k_distances = lof_new_padded(env, 2 * levels);
    if (!k_distances || !fitted->densities)
        return lof_ok(env);
    fitted->k_distances = k_distances;
    fitted->densities = k_distances + levels;
    fitted->unit = lof_density_unit(&size, 1, 1);
    bool keeps_sizes = lof_method(options->method)->compares == LOF_COMPARES_SIZES;
    for (size_t level = 0; level < levels; level++) {
        k_distances[level] = size;
        fitted->densities[level] = keeps_sizes ? size : fitted->unit / size;
    }
    return true;
}

LofDetail lof_query_detail(const LofKnnGraph *knn, const LofScores *scores,
                           const LofRanking *ranking, int32_t query)
{
    const LofMethodInfo *method = lof_method(knn->options.method);
    const LofFitted *fitted = &scores->fitted;
    size_t place = (size_t) query * lof_levels(&knn->options) + lof_best_level(scores, query);
    double score = scores->scores[query];
    double kept = fitted->densities ? fitted->densities[place] : NAN;
    return (LofDetail){
        .score = score,
        .k_distance = knn->k_distances[place],
        .lrd = method->compares == LOF_COMPARES_SIZES ? 1 / kept : kept / fitted->unit,
        .neighbors = scores->neighbors[query],
        .copies = knn->copies[query],
        .rank = ranking->ranks[query],
        .probability =
            method->is_probability ? score : lof_outlier_probability(ranking->calibration, score),
        .is_outlier = score > ranking->calibration.cut};
}
