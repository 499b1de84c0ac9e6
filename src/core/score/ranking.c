#include "core/score/ranking.h"

#include "core/base/order.h"
#include "core/base/parallel.h"

#define LOOKAHEAD 16

typedef struct Order {
    const double *scores;
    const int32_t *weights;
    const int32_t *order; /* highest score first */
    int32_t count;
    int32_t *rows_before; /* each place in the order, and the end; NULL without weights */
    int32_t *ranks;
} Order;

static int32_t rows_before(const Order *sorted, int32_t place)
{
    return sorted->rows_before ? sorted->rows_before[place] : place;
}

static void count_rows(LofEnv *env, const Order *sorted)
{
    int64_t spent = 0;
    sorted->rows_before[0] = 0;
    for (int32_t i = 0; i < sorted->count && lof_pace(env, &spent, 3); i++)
        sorted->rows_before[i + 1] = sorted->rows_before[i] + sorted->weights[sorted->order[i]];
}

static double score_at(const Order *sorted, int32_t place)
{
    return sorted->scores[sorted->order[place]];
}

static double highest_tied(double score)
{
    return score < INFINITY ? lof_saturate(score * LOF_TIE) : score;
}

/* The first place whose score ties with the one at `place`. */
static int32_t first_tied(const Order *sorted, int32_t place)
{
    double tied = highest_tied(score_at(sorted, place));
    int32_t low = 0;
    while (low < place) {
        int32_t middle = low + (place - low) / 2;
        if (score_at(sorted, middle) > tied)
            low = middle + 1;
        else
            place = middle;
    }
    return place;
}

static void assign_ranks(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Order *sorted = argument;
    const int32_t *order = sorted->order;
    int32_t above = first_tied(sorted, (int32_t) begin);
    for (int32_t i = (int32_t) begin; i < end; i++) {
        if (i < sorted->count - LOOKAHEAD)
            __builtin_prefetch(&sorted->scores[order[i + LOOKAHEAD]]);
        double tied = highest_tied(score_at(sorted, i));
        while (score_at(sorted, above) > tied)
            above++;
        sorted->ranks[order[i]] = rows_before(sorted, above) + 1;
    }
}

/* The place that holds the row with this rank, if ties were broken. */
static int32_t place_of_rank(const Order *sorted, double rank)
{
    int32_t place = 0;
    while (rows_before(sorted, place + 1) < rank)
        place++;
    return place;
}

static double contamination_cut(const Order *sorted, const LofCutRule *rule)
{
    int32_t rows = rows_before(sorted, sorted->count);
    int32_t last = place_of_rank(sorted, ceil(rule->contamination * (rows - 1) / LOF_TIE));
    double lowest = score_at(sorted, sorted->count - 1);
    double sure_inlier = rule->ordinary > 0 ? rule->ordinary : lowest;
    double below_ties = nextafter(score_at(sorted, last) / LOF_TIE, -INFINITY);
    return LOF_MAX(below_ties, sure_inlier * LOF_TIE);
}

static LofCalibration calibrate(const Order *sorted, const LofCutRule *rule)
{
    LofCalibration calibration = {rule->ordinary, rule->threshold * LOF_TIE};
    int32_t middle = rows_before(sorted, sorted->count) / 2 + 1;
    if (isnan(rule->ordinary))
        calibration.ordinary = score_at(sorted, place_of_rank(sorted, middle));
    if (rule->contamination > 0)
        calibration.cut = contamination_cut(sorted, rule);
    return calibration;
}

bool lof_ranking_compute(LofEnv *env, LofRanking *ranking, const double *scores,
                         const int32_t *weights, int32_t count, const LofCutRule *rule)
{
    lof_begin_phase(env, "ranking");
    int32_t *order = lof_order_descending(env, scores, count);
    int32_t *ranks = LOF_NEW_SCATTERED(env, int32_t, count);
    Order sorted = {scores, weights, order, count, .ranks = ranks};
    sorted.rows_before = weights ? LOF_NEW(env, int32_t, (size_t) count + 1) : NULL;
    if (sorted.rows_before)
        count_rows(env, &sorted);
    if (!lof_parallel(env, count, 5, assign_ranks, &sorted))
        return false;
    if (rule)
        ranking->calibration = calibrate(&sorted, rule);
    lof_free(env, sorted.rows_before);
    lof_free(env, order);
    ranking->ranks = lof_ok(env) ? ranks : NULL;
    return lof_ok(env);
}
