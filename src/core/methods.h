/*
 * The methods, one neighbourhood at a time. Each gives a point a size: how far its neighbours are.
 * The kNN methods stop there; the others compare that size with the neighbours' own.
 * Every array has one value for each level, and those that a kernel fills or reads are padded.
 */
#ifndef LOF_METHODS_H
#define LOF_METHODS_H

#include "hood.h"

static inline bool lof_method_is_local(LofMethod method)
{
    return method != LOF_METHOD_KNN && method != LOF_METHOD_KNN_WEIGHT;
}

/* The score of a row like its neighbours, from which oddness is counted. */
static inline double lof_method_baseline(LofMethod method)
{
    return method == LOF_METHOD_LOF || method == LOF_METHOD_SIMPLIFIED ? 1 : 0;
}

/* `k_distances` are those of the neighbours, by id and level. */
void lof_hood_sizes(const LofEnv *env, const LofOptions *options, const LofHood *hood,
                    const double *k_distances, double *sizes);

/*
 * What a local method averages over neighbours: `unit` / size, a density, or for LoOP the size
 * itself. A `unit` below 1 keeps the density of a subnormal size finite.
 */
static inline double lof_size_to_model(LofMethod method, double size, double unit)
{
    return method == LOF_METHOD_LOOP ? size : unit / size;
}

/* The `unit` that suits a point with this k-distance. The least over the points suits them all. */
static inline double lof_model_unit(double k_distance)
{
    return k_distance < 1e-280 && k_distance > 0 ? 0x1p-100 : 1;
}

/* How many times larger the query's size is than its neighbours'. `models` is by id and level. */
void lof_hood_ratios(const LofEnv *env, const LofOptions *options, const LofHood *hood,
                     const double *own_models, const double *models, double *ratios);

/* LoOP's PLOF, from a ratio. */
double lof_loop_deviation(double ratio);

/* `spread` is the root mean square of every row's finite deviation. */
double lof_loop_probability(double deviation, double spread);

#endif
