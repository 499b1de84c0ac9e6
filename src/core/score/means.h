/* Means and sums over a neighbourhood, one for each of its levels. */
#ifndef LOF_MEANS_H
#define LOF_MEANS_H

#include "core/base/kernel.h"
#include "core/knn/ties.h"

#define LOF_SHRINK 0x1p-32 /* no sum over all rows overflows at this scale */

LOF_INLINE double lof_term(const LofNeighborhood *neighborhood, const double *values, bool reach,
                           bool is_plain, double scale, int32_t i)
{
    int32_t id = neighborhood->ids[i];
    double value = reach ? LOF_MAX(values[id], neighborhood->distances[i]) : values[id];
    return is_plain ? value
                    : (neighborhood->weights ? neighborhood->weights[id] * scale : scale) * value;
}

/* Terms are added in fours, so that few additions wait for the one before. */
LOF_INLINE double lof_single_level_sum(const LofNeighborhood *neighborhood, const double *values,
                                       bool reach, bool is_plain, double scale)
{
    double sum = !is_plain && neighborhood->own_copies
                     ? neighborhood->own_copies * scale * values[neighborhood->query]
                     : 0;
    int32_t i = 0;
    for (; i + 4 <= neighborhood->count; i += 4) {
        double terms[4];
        for (int j = 0; j < 4; j++)
            terms[j] = lof_term(neighborhood, values, reach, is_plain, scale, i + j);
        sum += (terms[0] + terms[1]) + (terms[2] + terms[3]);
    }
    for (; i < neighborhood->count; i++)
        sum += lof_term(neighborhood, values, reach, is_plain, scale, i);
    return sum;
}

LOF_INLINE void lof_level_sums(const LofEnv *env, const LofNeighborhood *neighborhood,
                               const double *values, bool reach, double scale, double *sums)
{
    if (neighborhood->levels > 1)
        env->kernel->level_sums(neighborhood, values, reach, scale, sums);
    else if (neighborhood->weights || neighborhood->own_copies || scale != 1)
        sums[0] = lof_single_level_sum(neighborhood, values, reach, false, scale);
    else
        sums[0] = lof_single_level_sum(neighborhood, values, reach, true, 1);
    if (neighborhood->ties)
        lof_add_tied_sums(neighborhood, values, reach, scale, sums);
}

/* The mean of `values` over the neighbourhood at each level. */
LOF_INLINE void lof_level_means(const LofEnv *env, const LofNeighborhood *neighborhood,
                                const double *values, bool reach, double *means)
{
    lof_level_sums(env, neighborhood, values, reach, 1, means);
    bool overflowed = false;
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        overflowed |= means[level] > DBL_MAX;
        means[level] /= neighborhood->rows[level];
    }
    if (__builtin_expect(!overflowed, true))
        return;
    lof_level_sums(env, neighborhood, values, reach, LOF_SHRINK, means);
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        double mean = means[level] / neighborhood->rows[level];
        means[level] = isinf(mean) ? mean : lof_saturate(mean / LOF_SHRINK);
    }
}

/* The mean distance at each level, or the root mean square. Sums are in units of the farthest. */
LOF_INLINE void lof_mean_distances(const LofNeighborhood *neighborhood, bool squares, double *means)
{
    double sum = 0;
    double unit = 0;
    for (int32_t level = 0, i = 0; level < neighborhood->levels; level++) {
        int32_t end = (int32_t) neighborhood->ends[level];
        if (end < i)
            sum = unit = i = 0;
        double farthest = lof_largest_magnitude(neighborhood->distances + i, end - i);
        if (farthest > unit) {
            sum *= squares ? (unit / farthest) * (unit / farthest) : unit / farthest;
            unit = farthest;
        }
        for (; i < end && unit > 0; i++) {
            double share = neighborhood->distances[i] / unit;
            sum += lof_weight(neighborhood->weights, neighborhood->ids[i]) *
                   (squares ? share * share : share);
        }
        double tied =
            neighborhood->ties ? lof_tied_distances(neighborhood, level, unit, squares) : 0;
        double mean = (sum + tied) / neighborhood->rows[level];
        means[level] = unit * (squares ? sqrt(mean) : mean);
    }
}

#endif
