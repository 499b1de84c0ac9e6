/* LDOF (Zhang et al. 2009): the mean distance to the neighbours, over the mean between them. */
#include "core/score/scorer.h"

#define ORDINARY 0.5

/* Sums over the first `count` entries and the query's copies, in units of the farthest entry. */
typedef struct Sums {
    int32_t count;
    double unit;
    double from_query;
    double between; /* rows at different points */
} Sums;

static void add_entry(const LofScorer *scorer, const LofNeighborhood *neighborhood, Sums *sums,
                      double *distances)
{
    int32_t i = sums->count++;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the pass reads distances */
    double distance = neighborhood->distances[i];
    sums->from_query *= sums->unit / distance;
    sums->between *= sums->unit / distance;
    sums->unit = distance;
    scorer->source->measure(scorer->source, scorer->env, neighborhood->ids[i], neighborhood->ids, i,
                            distances);
    double between = neighborhood->own_copies;
    for (int32_t j = 0; j < i; j++)
        between +=
            lof_weight(neighborhood->weights, neighborhood->ids[j]) * (distances[j] / distance);
    double rows = lof_weight(neighborhood->weights, neighborhood->ids[i]);
    sums->from_query += rows;
    sums->between += rows * between;
}

/* The rows of a pile that is spread are one k-distance apart. */
static double within_piles(const LofScorer *scorer, const LofNeighborhood *neighborhood,
                           int32_t level, const Sums *sums)
{
    double sum = 0;
    for (int32_t i = 0; neighborhood->weights && i < sums->count; i++) {
        size_t id = neighborhood->ids[i];
        double rows = neighborhood->weights[id];
        if (rows > scorer->options->k + level && level >= neighborhood->distinct_levels)
            sum += rows * (rows - 1) / 2 *
                   (scorer->k_distances[id * neighborhood->levels + level] / sums->unit);
    }
    return sum;
}

static void find_factor(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    LofList room = lof_scratch_list(scorer, worker, neighborhood->count);
    double *scores = lof_scratch(scorer, worker);
    Sums sums = {0};
    int64_t spent = 0;
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        if (neighborhood->ends[level] < sums.count)
            sums = (Sums){0};
        while (sums.count < neighborhood->ends[level]) {
            if (!room.ids || !lof_pace_measuring(scorer, &spent, sums.count))
                return;
            add_entry(scorer, neighborhood, &sums, room.distances);
        }
        double between = sums.between + within_piles(scorer, neighborhood, level, &sums);
        double factor = sums.from_query * (neighborhood->rows[level] - 1) / (2 * between);
        scores[level] =
            lof_bounded_ratio(scorer, neighborhood, level, factor, between == 0, ORDINARY);
    }
    lof_keep_score(scorer, neighborhood, scores);
}

LOF_PASS(factor_pass, find_factor, .reads_distances = true, .reads_k_distances = true);

const LofMethodInfo lof_method_ldof = {
    .name = "ldof",
    .title = "Local distance-based outlier factor",
    .meaning = "A score below 1 is ordinary; at 2, a row is twice as far from its neighbours, the "
               "rows most like it, as they are from each other.",
    .is_local = true,
    .baseline = ORDINARY,
    .needs_dataset = true,
    .least_k = 2,
    .passes = {&factor_pass}};
