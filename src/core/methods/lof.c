/* LOF (Breunig et al. 2000), and Simplified-LOF, which takes plain distances for reachability. */
#include "core/score/scorer.h"

#define MEANING                                                                                    \
    "A score near 1 is ordinary; at 2, a row is twice as isolated as its neighbours, the rows "    \
    "most like it."

LOF_INLINE void find_reachability(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    const LofScorer *self = scorer;
    double *sizes = lof_scratch(self, worker);
    lof_level_means(self->env, neighborhood, self->reference->k_distances, true, sizes);
    lof_keep_sizes(self, neighborhood, LOF_COMPARES_DENSITIES, sizes);
}

LOF_INLINE void find_mean_distance(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    double *sizes = lof_scratch(scorer, worker);
    lof_mean_distances(neighborhood, false, sizes);
    lof_keep_sizes(scorer, neighborhood, LOF_COMPARES_DENSITIES, sizes);
}

LOF_INLINE void compare_densities(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    lof_keep_score(scorer, neighborhood,
                   lof_size_ratios(scorer, worker, neighborhood, LOF_COMPARES_DENSITIES));
}

LOF_PASS(reachability, find_reachability, .reads_distances = true, .reads_k_distances = true);
LOF_PASS(mean_distance, find_mean_distance, .reads_distances = true);
LOF_PASS(comparison, compare_densities, .reads_distances = false);

const LofMethodInfo lof_method_lof = {.name = "lof",
                                      .title = "Local outlier factor",
                                      .meaning = MEANING,
                                      .is_local = true,
                                      .baseline = 1,
                                      .compares = LOF_COMPARES_DENSITIES,
                                      .passes = {&reachability, &comparison}};

const LofMethodInfo lof_method_simplified = {.name = "simplified",
                                             .title = "Simplified local outlier factor",
                                             .meaning = MEANING,
                                             .is_local = true,
                                             .baseline = 1,
                                             .compares = LOF_COMPARES_DENSITIES,
                                             .passes = {&mean_distance, &comparison}};

const LofMethodInfo lof_method_approximate = {.name = "approximate",
                                              .title = "Approximate local outlier factor",
                                              .meaning = MEANING,
                                              .is_local = true,
                                              .baseline = 1,
                                              .is_approximate = true,
                                              .compares = LOF_COMPARES_DENSITIES,
                                              .passes = {&reachability, &comparison}};
