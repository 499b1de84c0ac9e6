/*
 * The methods, one neighbourhood at a time. Each gives a point a size: how far its neighbours are.
 * The kNN methods stop there; the others compare that size with the neighbours' own.
 * Every array has one value for each level, and those that a kernel fills or reads are padded.
 */
#ifndef LOF_METHODS_H
#define LOF_METHODS_H

#include "core/score/means.h"

#define LOF_LOOP_LAMBDA 3

/* So that scores can be summed, squared and cast to `real`. */
#define LOF_MAX_RATIO 1e30

/* The score of a row like its neighbours, from which oddness is counted. */
static inline double lof_method_baseline(LofMethod method)
{
    return method == LOF_METHOD_LOF || method == LOF_METHOD_SIMPLIFIED ? 1 : 0;
}

/* `k_distances` are those of the neighbours, by id and level. */
LOF_INLINE void lof_neighborhood_sizes(const LofEnv *env, const LofOptions *options,
                                       const LofNeighborhood *neighborhood,
                                       const double *k_distances, double *sizes)
{
    /* In a pile that is spread, every neighbour is one k-distance away. */
    int32_t first = neighborhood->distinct_levels;
    int32_t from_k_distance = neighborhood->piled_levels;
    switch (options->method) {
    case LOF_METHOD_LOF:
        lof_level_means(env, neighborhood, k_distances, true, sizes);
        break;
    case LOF_METHOD_SIMPLIFIED:
    case LOF_METHOD_LOOP:
        lof_mean_distances(neighborhood, options->method == LOF_METHOD_LOOP, sizes);
        break;
    case LOF_METHOD_KNN:
        first = 0;
        from_k_distance = neighborhood->levels;
        break;
    case LOF_METHOD_KNN_WEIGHT:
        lof_sums_of_nearest(neighborhood, options->k, sizes);
        break;
    }
    for (int32_t level = first; level < from_k_distance; level++) {
        int32_t terms = options->method == LOF_METHOD_KNN_WEIGHT ? options->k + level : 1;
        sizes[level] = lof_saturate(terms * neighborhood->k_distances[level]);
    }
}

/*
 * What a local method averages over neighbours: `unit` / size, a density, or for LoOP the size
 * itself. A `unit` below 1 keeps the density of a subnormal size finite.
 */
static inline double lof_size_to_density(LofMethod method, double size, double unit)
{
    return method == LOF_METHOD_LOOP ? size : unit / size;
}

/* The `unit` that suits a point with this k-distance. The least over the points suits them all. */
static inline double lof_density_unit(double k_distance)
{
    return k_distance < 1e-280 && k_distance > 0 ? 0x1p-100 : 1;
}

/* How many times larger the query's size is than its neighbours'. `densities` is by id and level.
 */
LOF_INLINE void lof_neighborhood_ratios(const LofEnv *env, const LofOptions *options,
                                        const LofNeighborhood *neighborhood,
                                        const double *own_densities, const double *densities,
                                        double *ratios)
{
    lof_level_means(env, neighborhood, densities, false, ratios);
    bool is_loop = options->method == LOF_METHOD_LOOP;
    bool allows_infinity = options->duplicates == LOF_DUPLICATES_INFINITE;
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        double mean = ratios[level];
        double ratio = is_loop ? own_densities[level] / mean : mean / own_densities[level];
        bool is_infinite = allows_infinity && mean == (is_loop ? 0 : INFINITY);
        double ceiling = is_infinite ? INFINITY : LOF_MAX_RATIO;
        ratios[level] =
            isnan(ratio) || level < neighborhood->piled_levels ? 1 : LOF_MIN(ratio, ceiling);
    }
}

/* LoOP's PLOF, from a ratio. */
static inline double lof_loop_deviation(double ratio)
{
    return fabs(ratio - 1) <= LOF_TIE - 1 ? 0 : ratio - 1;
}

/* `spread` is the root mean square of every row's finite deviation. */
static inline double lof_loop_probability(double deviation, double spread)
{
    if (isinf(deviation))
        return 1;
    /* With no spread, only a new row can deviate, and it is then certainly odd. */
    return deviation > 0 ? erf(deviation / spread / (LOF_LOOP_LAMBDA * M_SQRT2)) : 0;
}

#endif
