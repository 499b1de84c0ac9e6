#include "core/score/scores.h"

#include <string.h>

#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/knn/visit.h"
#include "core/score/methods.h"

#define FEW_NEW_ROWS 64

typedef struct Scorer {
    LofEnv *env;
    LofScores *scores;
    const LofOptions *options;
    const LofFitted *reference;
    size_t levels;
    size_t stride;
    double *scratch;    /* `stride` values for each worker */
    double *deviations; /* under LoOP, by query and level */
} Scorer;

/* A higher level must be clearly better, so that rounding does not choose the details shown. */
LOF_INLINE void keep_best(const Scorer *scorer, const LofNeighborhood *neighborhood,
                          const double *by_level)
{
    LofScores *scores = scorer->scores;
    double highest = by_level[0];
    for (int32_t level = 1; level < neighborhood->levels; level++)
        highest = LOF_MAX(by_level[level], highest);
    int32_t best = 0;
    while (best < neighborhood->levels - 1 && by_level[best] * LOF_TIE < highest)
        best++;
    scores->scores[neighborhood->query] = highest;
    scores->neighbors[neighborhood->query] = (int32_t) neighborhood->rows[best];
    if (scores->levels)
        scores->levels[neighborhood->query] = best;
}

LOF_INLINE void find_sizes(void *context, int worker, const LofNeighborhood *neighborhood)
{
    const Scorer *scorer = context;
    const LofFitted *fitted = &scorer->scores->fitted;
    double *sizes = scorer->scratch + worker * scorer->stride;
    lof_neighborhood_sizes(scorer->env, scorer->options, neighborhood,
                           scorer->reference->k_distances, sizes);
    if (!fitted->densities) {
        keep_best(scorer, neighborhood, sizes);
        return;
    }
    double *densities = fitted->densities + (size_t) neighborhood->query * neighborhood->levels;
    for (int32_t level = 0; level < neighborhood->levels; level++)
        densities[level] = lof_size_to_density(scorer->options->method, sizes[level], fitted->unit);
}

LOF_INLINE double *find_ratios(const Scorer *scorer, int worker,
                               const LofNeighborhood *neighborhood)
{
    double *ratios = scorer->scratch + worker * scorer->stride;
    const double *own =
        scorer->scores->fitted.densities + (size_t) neighborhood->query * neighborhood->levels;
    lof_neighborhood_ratios(scorer->env, scorer->options, neighborhood, own,
                            scorer->reference->densities, ratios);
    return ratios;
}

LOF_INLINE void score_by_ratio(void *context, int worker, const LofNeighborhood *neighborhood)
{
    keep_best(context, neighborhood, find_ratios(context, worker, neighborhood));
}

LOF_INLINE void find_deviations(void *context, int worker, const LofNeighborhood *neighborhood)
{
    const Scorer *scorer = context;
    const double *ratios = find_ratios(scorer, worker, neighborhood);
    for (int32_t level = 0; level < neighborhood->levels; level++)
        scorer->deviations[(size_t) neighborhood->query * neighborhood->levels + level] =
            lof_loop_deviation(ratios[level]);
}

LOF_INLINE void score_by_deviation(void *context, int worker, const LofNeighborhood *neighborhood)
{
    const Scorer *scorer = context;
    const double *deviations =
        scorer->deviations + (size_t) neighborhood->query * neighborhood->levels;
    double *probabilities = scorer->scratch + worker * scorer->stride;
    for (int32_t level = 0; level < neighborhood->levels; level++)
        probabilities[level] =
            lof_loop_probability(deviations[level], scorer->reference->loop_spreads[level]);
    keep_best(scorer, neighborhood, probabilities);
}

/* A new row depends on no other, so it takes every step at once. */
static void score_new_row(void *context, int worker, const LofNeighborhood *neighborhood)
{
    const Scorer *scorer = context;
    find_sizes(context, worker, neighborhood);
    if (scorer->deviations) {
        find_deviations(context, worker, neighborhood);
        score_by_deviation(context, worker, neighborhood);
    } else if (scorer->scores->fitted.densities) {
        score_by_ratio(context, worker, neighborhood);
    }
}

LOF_VISIT_LOOP(sizes_loop, find_sizes)
LOF_VISIT_LOOP(ratios_loop, score_by_ratio)
LOF_VISIT_LOOP(deviations_loop, find_deviations)
LOF_VISIT_LOOP(probabilities_loop, score_by_deviation)

/* Sums are in units of the largest term so far. */
double *lof_loop_spreads(LofEnv *env, const double *deviations, const int32_t *weights,
                         int32_t count, size_t levels)
{
    double *spreads = LOF_NEW_ZEROED(env, double, 3 * levels);
    if (!spreads)
        return NULL;
    double *units = spreads + levels;
    double *rows = units + levels;
    int64_t spent = 0;
    for (int32_t query = 0; query < count && lof_pace(env, &spent, 2 * (int64_t) levels); query++) {
        for (size_t level = 0; level < levels; level++) {
            double size = fabs(deviations[query * levels + level]);
            if (isinf(size) || lof_weight(weights, query) == 0)
                continue;
            if (size > units[level]) {
                spreads[level] *= (units[level] / size) * (units[level] / size);
                units[level] = size;
            }
            double share = size > 0 ? size / units[level] : 0;
            spreads[level] += lof_weight(weights, query) * share * share;
            rows[level] += lof_weight(weights, query);
        }
    }
    for (size_t level = 0; level < levels; level++)
        spreads[level] = units[level] * sqrt(spreads[level] / LOF_MAX(rows[level], 1));
    return spreads;
}

static void score_loop(Scorer *scorer, const LofKnnGraph *knn, const int32_t *weights)
{
    LofEnv *env = scorer->env;
    if (!lof_knn_visit_by(deviations_loop, env, knn, false, find_deviations, scorer))
        return;
    scorer->scores->fitted.loop_spreads = lof_loop_spreads(
        env, scorer->deviations, weights, knn->source->query_count, scorer->levels);
    lof_knn_visit_by(probabilities_loop, env, knn, false, score_by_deviation, scorer);
}

static double choose_unit(const double *k_distances, size_t count, size_t levels)
{
    for (size_t query = 0; query < count; query++) {
        if (lof_density_unit(k_distances[query * levels]) < 1)
            return lof_density_unit(k_distances[query * levels]);
    }
    return 1;
}

static Scorer begin_scoring(LofEnv *env, LofScores *scores, const LofKnnGraph *knn,
                            const LofFitted *reference, double unit)
{
    const LofOptions *options = &knn->options;
    size_t count = knn->source->query_count;
    size_t levels = lof_levels(options);
    bool is_local = lof_method_is_local(options->method);
    *scores = (LofScores){
        .scores = LOF_NEW(env, double, count),
        .levels = levels > 1 ? LOF_NEW(env, int32_t, count) : NULL,
        .neighbors = LOF_NEW(env, int32_t, count),
        .fitted.k_distances = knn->k_distances,
        .fitted.densities = is_local ? LOF_NEW(env, double, (count * levels) + LOF_PADDING) : NULL,
        .fitted.unit = unit};
    if (scores->fitted.densities)
        memset(scores->fitted.densities + count * levels, 0, LOF_PADDING * sizeof(double));
    Scorer scorer = {env,       scores, options,
                     reference, levels, .stride = levels + 2 * (size_t) LOF_PADDING};
    scorer.scratch = LOF_NEW(env, double, scorer.stride * env->host.threads);
    if (options->method == LOF_METHOD_LOOP)
        scorer.deviations = LOF_NEW(env, double, (count * levels));
    return scorer;
}

static bool end_scoring(const Scorer *scorer)
{
    lof_free(scorer->env, scorer->scratch);
    lof_free(scorer->env, scorer->deviations);
    return lof_ok(scorer->env);
}

bool lof_scores_compute(LofEnv *env, LofScores *scores, const LofKnnGraph *knn,
                        const int32_t *weights)
{
    const LofOptions *options = &knn->options;
    double unit = choose_unit(knn->k_distances, knn->source->query_count, lof_levels(options));
    Scorer scorer = begin_scoring(env, scores, knn, &scores->fitted, unit);
    lof_begin_phase(env, "measuring densities");
    if (!lof_knn_visit_by(sizes_loop, env, knn, options->method != LOF_METHOD_KNN, find_sizes,
                          &scorer))
        return false;
    lof_begin_phase(env, "scoring");
    if (options->method == LOF_METHOD_LOOP)
        score_loop(&scorer, knn, weights);
    else if (scores->fitted.densities)
        lof_knn_visit_by(ratios_loop, env, knn, false, score_by_ratio, &scorer);
    return end_scoring(&scorer);
}

bool lof_score_new_rows(LofEnv *env, LofScores *scores, LofKnnGraph *knn,
                        const LofFitted *reference)
{
    Scorer scorer = begin_scoring(env, scores, knn, reference, reference->unit);
    /* Few callers look at a neighbourhood again, and among narrow points it is soon found again. */
    bool stores = knn->source->measures_slowly || knn->source->query_count <= FEW_NEW_ROWS;
    return lof_knn_search(env, knn, stores, score_new_row, &scorer) && end_scoring(&scorer);
}

bool lof_fit_lone_point(LofEnv *env, LofFitted *fitted, const LofOptions *options, double size)
{
    size_t levels = lof_levels(options);
    double *k_distances = LOF_NEW_ZEROED(env, double, 2 * levels + LOF_PADDING);
    if (!k_distances || !fitted->densities)
        return lof_ok(env);
    fitted->k_distances = k_distances;
    fitted->densities = k_distances + levels;
    fitted->unit = lof_density_unit(size);
    for (size_t level = 0; level < levels; level++) {
        k_distances[level] = size;
        fitted->densities[level] = lof_size_to_density(options->method, size, fitted->unit);
    }
    return true;
}

double lof_density(const LofScores *scores, const LofOptions *options, int32_t query)
{
    const LofFitted *fitted = &scores->fitted;
    if (!fitted->densities)
        return NAN;
    double model =
        fitted->densities[(size_t) query * lof_levels(options) + lof_best_level(scores, query)];
    return options->method == LOF_METHOD_LOOP ? 1 / model : model / fitted->unit;
}
