/* The k-distance (Ramaswamy et al. 2000), and the sum of k distances (Angiulli, Pizzuti 2002). */
#include "core/score/scorer.h"

#define MEANING                                                                                    \
    "The higher the score, the farther a row is from the rows most like it, its neighbours."

LOF_INLINE void take_k_distance(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    (void) worker;
    lof_keep_score(scorer, neighborhood, neighborhood->k_distances);
}

LOF_INLINE void sum_distances(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    double *sums = lof_scratch(scorer, worker);
    double sum = 0;
    int32_t k = ((LofScorer *) scorer)->options->k;
    int32_t taken = neighborhood->own_copies;
    int32_t left_here = 0; /* rows not yet taken from entry i */
    for (int32_t level = 0, i = -1; level < neighborhood->levels; level++, k++) {
        while (taken < k && (left_here > 0 || i + 1 < neighborhood->count)) {
            if (left_here == 0)
                left_here = lof_weight(neighborhood->weights, neighborhood->ids[++i]);
            int32_t rows = LOF_MIN(left_here, k - taken);
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the pass reads distances */
            sum += rows * neighborhood->distances[i];
            taken += rows;
            left_here -= rows;
        }
        sums[level] = lof_saturate(
            lof_is_own_pile(neighborhood, level) ? k * neighborhood->k_distances[level] : sum);
    }
    lof_keep_score(scorer, neighborhood, sums);
}

LOF_PASS(k_distance_pass, take_k_distance, .reads_distances = false);
LOF_PASS(sum_pass, sum_distances, .reads_distances = true);

const LofMethodInfo lof_method_knn = {.name = "knn",
                                      .title = "Distance to the k-th neighbour",
                                      .meaning = MEANING,
                                      .passes = {&k_distance_pass}};

const LofMethodInfo lof_method_knn_weight = {.name = "knn_weight",
                                             .title = "Summed distance to the neighbours",
                                             .meaning = MEANING,
                                             .takes_k_rows = true,
                                             .passes = {&sum_pass}};
