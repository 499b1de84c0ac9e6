/*
 * INFLO (Jin et al. 2006): a point's k-distance over that of its neighbours and of the points whose
 * neighbour it is, on average.
 */
#include "core/score/scorer.h"

#define FIXED_POINT 0x1p31

/*
 * Each point that has this one as a neighbour, but is none of its own, adds a ratio below 1. Those
 * come in any order, so they are summed as integers, in two parts.
 */
typedef struct Sums {
    double of_neighbors; /* NaN if each has the point as a neighbour too */
    _Atomic int64_t reverse_rows;
    _Atomic int64_t high;
    _Atomic int64_t low;
} Sums;

static Sums *sums_of(const LofScorer *scorer, int32_t point, int32_t level)
{
    return (Sums *) scorer->working + (size_t) point * lof_levels(scorer->options) + level;
}

static void add_reverse(Sums *sums, int64_t rows, double ratio)
{
    int64_t high = (int64_t) (ratio * FIXED_POINT);
    sums->reverse_rows += rows;
    sums->high += rows * high;
    sums->low += rows * (int64_t) ((ratio * FIXED_POINT - (double) high) * FIXED_POINT);
}

static void sum_level(const LofScorer *scorer, const LofNeighborhood *neighborhood, int32_t level)
{
    double own = neighborhood->k_distances[level];
    double sum = neighborhood->own_copies;
    bool is_mutual = true;
    for (int32_t i = 0; i < neighborhood->ends[level]; i++) {
        int32_t id = neighborhood->ids[i];
        double theirs = scorer->k_distances[(size_t) id * neighborhood->levels + level];
        double ratio = theirs > 0 ? LOF_MIN(own / theirs, 1e290) : INFINITY;
        sum += lof_weight(neighborhood->weights, id) * ratio;
        if (neighborhood->distances[i] > theirs * LOF_TIE) {
            is_mutual = false;
            add_reverse(sums_of(scorer, id, level), neighborhood->own_copies + 1, 1 / ratio);
        }
    }
    sums_of(scorer, neighborhood->query, level)->of_neighbors = is_mutual ? NAN : sum;
}

static void sum_ratios(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    (void) worker;
    for (int32_t level = 0; level < neighborhood->levels; level++)
        sum_level(scorer, neighborhood, level);
}

static void average(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    double *scores = lof_scratch(scorer, worker);
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        const Sums *sums = sums_of(scorer, neighborhood->query, level);
        double reverse = ((double) sums->high + (double) sums->low / FIXED_POINT) / FIXED_POINT;
        double mean = (sums->of_neighbors + reverse) /
                      (neighborhood->rows[level] + (double) sums->reverse_rows);
        scores[level] = lof_bounded_ratio(scorer, neighborhood, level, mean, isinf(mean), 1);
    }
    lof_keep_score(scorer, neighborhood, scores);
}

LOF_PASS(sum_pass, sum_ratios, .reads_distances = true, .reads_k_distances = true);
LOF_PASS(average_pass, average, .reads_distances = false);

const LofMethodInfo lof_method_inflo = {
    .name = "inflo",
    .title = "Influenced outlierness",
    .meaning = "A score near 1 is ordinary; at 2, a row is twice as isolated as its neighbours and "
               "the rows whose neighbour it is.",
    .is_local = true,
    .baseline = 1,
    .needs_dataset = true,
    .working_values = sizeof(Sums) / sizeof(double),
    .passes = {&sum_pass, &average_pass}};
