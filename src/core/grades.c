#include "grades.h"

#include "methods.h"
#include "numbers.h"
#include "order.h"
#include "parallel.h"
#include "places.h"

#define LOOKAHEAD 16

typedef struct Ranking {
    const double *scores;
    const int32_t *weights;
    const int32_t *order; /* highest score first */
    int32_t count;
} Ranking;

/* Returns the number of rows. */
static int32_t assign_ranks(LofEnv *env, const Ranking *ranking, int32_t *ranks)
{
    const int32_t *order = ranking->order;
    int32_t rows = 0;
    int32_t rows_above = 0;
    int64_t spent = 0;
    for (int32_t i = 0, above = 0; i < ranking->count && lof_pace(env, &spent, 8); i++) {
        if (i < ranking->count - LOOKAHEAD)
            __builtin_prefetch(&ranking->scores[order[i + LOOKAHEAD]]);
        double tied = ranking->scores[order[i]] * LOF_TIE;
        if (ranking->scores[order[i]] < INFINITY)
            tied = lof_saturate(tied);
        for (; ranking->scores[order[above]] > tied; above++)
            rows_above += lof_weight(ranking->weights, order[above]);
        ranks[order[i]] = rows_above + 1;
        rows += lof_weight(ranking->weights, order[i]);
    }
    return rows;
}

static double contamination_cut(const Ranking *ranking, const LofOptions *options, int32_t rows)
{
    double wanted = ceil(options->contamination * (rows - 1) / LOF_TIE);
    int32_t last = 0;
    for (int32_t taken = 0;; last++) {
        taken += lof_weight(ranking->weights, ranking->order[last]);
        if (taken >= wanted)
            break;
    }
    double lowest = ranking->scores[ranking->order[ranking->count - 1]];
    double sure_inlier = lof_method_baseline(options->method) > 0 ? 1 : lowest;
    double below_ties = nextafter(ranking->scores[ranking->order[last]] / LOF_TIE, -INFINITY);
    return LOF_MAX(below_ties, sure_inlier * LOF_TIE);
}

bool lof_grades_compute(LofEnv *env, LofGrades *grades, const LofHoods *hoods,
                        const LofScores *scores, const int32_t *weights,
                        const LofStandard *reference)
{
    const LofOptions *options = &hoods->options;
    int32_t count = hoods->source->query_count;
    lof_begin_phase(env, "ranking");
    int32_t *order = lof_order_descending(env, scores->scores, count);
    int32_t *ranks = LOF_NEW_SCATTERED(env, int32_t, count);
    if (!lof_ok(env))
        return false;
    Ranking ranking = {scores->scores, weights, order, count};
    int32_t rows = assign_ranks(env, &ranking, ranks);
    if (reference) {
        grades->standard = *reference;
    } else {
        double baseline = lof_method_baseline(options->method);
        grades->standard.spread = lof_score_spread(env, scores->scores, weights, count, baseline);
        grades->standard.cut = options->contamination > 0
                                   ? contamination_cut(&ranking, options, rows)
                                   : options->threshold * LOF_TIE;
    }
    lof_free(env, order);
    grades->ranks = lof_ok(env) ? ranks : NULL;
    return lof_ok(env);
}

LofDetail lof_query_detail(const LofHoods *hoods, const LofScores *scores, const LofGrades *grades,
                           int32_t query)
{
    const LofOptions *options = &hoods->options;
    size_t place = (size_t) query * lof_levels(options) + lof_best_level(scores, query);
    double score = scores->scores[query];
    return (LofDetail){.score = score,
                       .k_distance = hoods->k_distances[place],
                       .lrd = lof_density(scores, options, query),
                       .neighbors = scores->neighbors[query],
                       .copies = hoods->copies[query],
                       .rank = grades->ranks[query],
                       .probability =
                           options->method == LOF_METHOD_LOOP
                               ? score
                               : lof_gaussian_probability(&grades->standard.spread, score),
                       .is_outlier = score > grades->standard.cut};
}
