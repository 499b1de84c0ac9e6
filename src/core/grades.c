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
    int32_t *rows_before; /* each place in the order, and the end; NULL without weights */
    int32_t *ranks;
} Ranking;

static int32_t rows_before(const Ranking *ranking, int32_t place)
{
    return ranking->rows_before ? ranking->rows_before[place] : place;
}

static void count_rows(LofEnv *env, const Ranking *ranking)
{
    int64_t spent = 0;
    ranking->rows_before[0] = 0;
    for (int32_t i = 0; i < ranking->count && lof_pace(env, &spent, 3); i++)
        ranking->rows_before[i + 1] = ranking->rows_before[i] + ranking->weights[ranking->order[i]];
}

static double score_at(const Ranking *ranking, int32_t place)
{
    return ranking->scores[ranking->order[place]];
}

static double highest_tied(double score)
{
    return score < INFINITY ? lof_saturate(score * LOF_TIE) : score;
}

/* The first place whose score ties with the one at `place`. */
static int32_t first_tied(const Ranking *ranking, int32_t place)
{
    double tied = highest_tied(score_at(ranking, place));
    int32_t low = 0;
    while (low < place) {
        int32_t middle = low + (place - low) / 2;
        if (score_at(ranking, middle) > tied)
            low = middle + 1;
        else
            place = middle;
    }
    return place;
}

static void assign_ranks(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Ranking *ranking = argument;
    const int32_t *order = ranking->order;
    int32_t above = first_tied(ranking, (int32_t) begin);
    for (int32_t i = (int32_t) begin; i < end; i++) {
        if (i < ranking->count - LOOKAHEAD)
            __builtin_prefetch(&ranking->scores[order[i + LOOKAHEAD]]);
        double tied = highest_tied(score_at(ranking, i));
        while (score_at(ranking, above) > tied)
            above++;
        ranking->ranks[order[i]] = rows_before(ranking, above) + 1;
    }
}

/* The place that holds the row with this rank, if ties were broken. */
static int32_t place_of_rank(const Ranking *ranking, double rank)
{
    int32_t place = 0;
    while (rows_before(ranking, place + 1) < rank)
        place++;
    return place;
}

static double contamination_cut(const Ranking *ranking, const LofOptions *options)
{
    int32_t rows = rows_before(ranking, ranking->count);
    int32_t last = place_of_rank(ranking, ceil(options->contamination * (rows - 1) / LOF_TIE));
    double lowest = ranking->scores[ranking->order[ranking->count - 1]];
    double sure_inlier = lof_method_baseline(options->method) > 0 ? 1 : lowest;
    double below_ties = nextafter(ranking->scores[ranking->order[last]] / LOF_TIE, -INFINITY);
    return LOF_MAX(below_ties, sure_inlier * LOF_TIE);
}

static LofStandard find_standard(const Ranking *ranking, const LofOptions *options)
{
    LofStandard standard = {lof_method_baseline(options->method), options->threshold * LOF_TIE};
    int32_t middle = rows_before(ranking, ranking->count) / 2 + 1;
    if (!lof_method_is_local(options->method))
        standard.ordinary = score_at(ranking, place_of_rank(ranking, middle));
    if (options->contamination > 0)
        standard.cut = contamination_cut(ranking, options);
    return standard;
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
    Ranking ranking = {
        scores->scores, weights,
        order,          count,
        .ranks = ranks, .rows_before = weights ? LOF_NEW(env, int32_t, (size_t) count + 1) : NULL};
    if (ranking.rows_before)
        count_rows(env, &ranking);
    if (!lof_parallel(env, count, 5, assign_ranks, &ranking))
        return false;
    grades->standard = reference ? *reference : find_standard(&ranking, options);
    lof_free(env, ranking.rows_before);
    lof_free(env, order);
    grades->ranks = lof_ok(env) ? ranks : NULL;
    return lof_ok(env);
}

/*
 * The odds are the square of how far a score has come on the way from an ordinary one to the cut.
 * No other row has a say, so one huge score cannot make the others look ordinary.
 */
static double outlier_probability(double score, LofStandard standard)
{
    double cut = standard.cut;
    double ordinary = standard.ordinary < cut ? standard.ordinary : 0;
    if (score <= cut && score <= ordinary * LOF_TIE)
        return 0;
    double to_go = cut > 0 ? (cut - ordinary) / (score - ordinary) : 0;
    double probability = 1 / (1 + to_go * to_go);
    return score > cut ? LOF_MAX(probability, 0.5 + DBL_EPSILON) : LOF_MIN(probability, 0.5);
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
                       .probability = options->method == LOF_METHOD_LOOP
                                          ? score
                                          : outlier_probability(score, grades->standard),
                       .is_outlier = score > grades->standard.cut};
}
