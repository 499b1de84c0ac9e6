/* LoOP (Kriegel et al. 2009). Its working values are the deviations that the paper calls PLOF. */
#include "core/score/scorer.h"

#define LAMBDA 3

LOF_INLINE void find_size(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    double *sizes = lof_scratch(scorer, worker);
    lof_mean_distances(neighborhood, true, sizes);
    lof_keep_sizes(scorer, neighborhood, LOF_COMPARES_SIZES, sizes);
}

LOF_INLINE void find_deviation(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    const double *ratios = lof_size_ratios(scorer, worker, neighborhood, LOF_COMPARES_SIZES);
    double *deviations = lof_own_values(((LofScorer *) scorer)->working, neighborhood);
    for (int32_t level = 0; level < neighborhood->levels; level++)
        deviations[level] = fabs(ratios[level] - 1) <= LOF_TIE - 1 ? 0 : ratios[level] - 1;
}

/* The root mean square of every row's finite deviation. Sums are in units of the largest so far. */
static void find_spreads(LofScorer *scorer)
{
    size_t levels = lof_levels(scorer->options);
    double *spreads = LOF_NEW_ZEROED(scorer->env, double, 3 * levels);
    if (!spreads)
        return;
    double *units = spreads + levels;
    double *rows = units + levels;
    int64_t spent = 0;
    for (int32_t query = 0;
         query < scorer->count && lof_pace(scorer->env, &spent, 2 * (int64_t) levels); query++) {
        int32_t weight = lof_weight(scorer->weights, query);
        for (size_t level = 0; level < levels; level++) {
            double size = fabs(scorer->working[query * levels + level]);
            if (isinf(size) || weight == 0)
                continue;
            if (size > units[level]) {
                spreads[level] *= (units[level] / size) * (units[level] / size);
                units[level] = size;
            }
            double share = size > 0 ? size / units[level] : 0;
            spreads[level] += weight * share * share;
            rows[level] += weight;
        }
    }
    for (size_t level = 0; level < levels; level++)
        spreads[level] = units[level] * sqrt(spreads[level] / LOF_MAX(rows[level], 1));
    scorer->scores->fitted.spreads = spreads;
}

/* With no spread, only a new row can deviate, and it is then certainly odd. */
static double probability_of(double deviation, double spread)
{
    if (isinf(deviation))
        return 1;
    return deviation > 0 ? erf(deviation / spread / (LAMBDA * M_SQRT2)) : 0;
}

LOF_INLINE void find_probability(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    const LofScorer *self = scorer;
    const double *deviations = lof_own_values(self->working, neighborhood);
    double *scores = lof_scratch(self, worker);
    for (int32_t level = 0; level < neighborhood->levels; level++)
        scores[level] = probability_of(deviations[level], self->reference->spreads[level]);
    lof_keep_score(self, neighborhood, scores);
}

LOF_PASS(size_pass, find_size, .reads_distances = true);
LOF_PASS(deviation_pass, find_deviation, .reads_distances = false);
LOF_PASS(probability_pass, find_probability, .summarise = find_spreads);

const LofMethodInfo lof_method_loop = {
    .name = "loop",
    .title = "Local outlier probability",
    .meaning = "Scores run from 0, for a row no more isolated than the rows most like it (its "
               "neighbours), up to 1.",
    .is_local = true,
    .is_probability = true,
    .compares = LOF_COMPARES_SIZES,
    .working_values = 1,
    .passes = {&size_pass, &deviation_pass, &probability_pass}};
