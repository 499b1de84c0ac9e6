#include "methods.h"

#include "kernel.h"
#include "numbers.h"
#include "places.h"

#define LOOP_LAMBDA 3
#define SHRINK 0x1p-32 /* no sum over all rows overflows at this scale */

/* The mean of `values` over the neighbourhood at each level. */
static void level_means(const LofEnv *env, const LofHood *hood, const double *values, bool reach,
                        double *means)
{
    env->kernel->level_sums(hood, values, reach, 1, means);
    bool overflowed = false;
    for (int32_t level = 0; level < hood->levels; level++) {
        overflowed |= means[level] > DBL_MAX;
        means[level] /= hood->rows[level];
    }
    if (!overflowed)
        return;
    env->kernel->level_sums(hood, values, reach, SHRINK, means);
    for (int32_t level = 0; level < hood->levels; level++) {
        double mean = means[level] / hood->rows[level];
        means[level] = isinf(mean) ? mean : lof_saturate(mean / SHRINK);
    }
}

/* The mean distance at each level, or the root mean square. Sums are in units of the farthest. */
static void mean_distances(const LofHood *hood, bool squares, double *means)
{
    double sum = 0;
    double unit = 0;
    for (int32_t level = 0, i = 0; level < hood->levels; level++) {
        int32_t end = (int32_t) hood->ends[level];
        double farthest = lof_largest_magnitude(hood->distances + i, end - i);
        if (farthest > unit) {
            sum *= squares ? (unit / farthest) * (unit / farthest) : unit / farthest;
            unit = farthest;
        }
        for (; i < end && unit > 0; i++) {
            double share = hood->distances[i] / unit;
            sum += lof_weight(hood->weights, hood->ids[i]) * (squares ? share * share : share);
        }
        double mean = sum / hood->rows[level];
        means[level] = unit * (squares ? sqrt(mean) : mean);
    }
}

static void sums_of_nearest(const LofHood *hood, int32_t first_k, double *sums)
{
    double sum = 0;
    int32_t taken = hood->own_copies;
    int32_t left_here = 0; /* rows not yet taken from entry i */
    for (int32_t level = 0, i = -1; level < hood->levels; level++) {
        while (taken < first_k + level && (left_here > 0 || i + 1 < hood->count)) {
            if (left_here == 0)
                left_here = lof_weight(hood->weights, hood->ids[++i]);
            int32_t rows = LOF_MIN(left_here, first_k + level - taken);
            sum += rows * hood->distances[i];
            taken += rows;
            left_here -= rows;
        }
        sums[level] = lof_saturate(sum);
    }
}

void lof_hood_sizes(const LofEnv *env, const LofOptions *options, const LofHood *hood,
                    const double *k_distances, double *sizes)
{
    /* In a pile, every neighbour is one k-distance away. */
    int32_t from_k_distance = hood->piled_levels;
    switch (options->method) {
    case LOF_METHOD_LOF:
        level_means(env, hood, k_distances, true, sizes);
        break;
    case LOF_METHOD_SIMPLIFIED:
    case LOF_METHOD_LOOP:
        mean_distances(hood, options->method == LOF_METHOD_LOOP, sizes);
        break;
    case LOF_METHOD_KNN:
        from_k_distance = hood->levels;
        break;
    case LOF_METHOD_KNN_WEIGHT:
        sums_of_nearest(hood, options->k, sizes);
        break;
    }
    for (int32_t level = 0; level < from_k_distance; level++) {
        int32_t terms = options->method == LOF_METHOD_KNN_WEIGHT ? options->k + level : 1;
        sizes[level] = lof_saturate(terms * hood->k_distances[level]);
    }
}

void lof_hood_ratios(const LofEnv *env, const LofOptions *options, const LofHood *hood,
                     const double *own_models, const double *models, double *ratios)
{
    level_means(env, hood, models, false, ratios);
    bool is_loop = options->method == LOF_METHOD_LOOP;
    bool allows_infinity = options->duplicates == LOF_DUPLICATES_INFINITE;
    for (int32_t level = 0; level < hood->levels; level++) {
        double mean = ratios[level];
        double ratio = is_loop ? own_models[level] / mean : mean / own_models[level];
        bool is_infinite = allows_infinity && mean == (is_loop ? 0 : INFINITY);
        double ceiling = is_infinite ? INFINITY : DBL_MAX;
        ratios[level] = isnan(ratio) || level < hood->piled_levels ? 1 : LOF_MIN(ratio, ceiling);
    }
}

double lof_loop_deviation(double ratio)
{
    return fabs(ratio - 1) <= LOF_TIE - 1 ? 0 : ratio - 1;
}

double lof_loop_probability(double deviation, double spread)
{
    if (isinf(deviation))
        return 1;
    /* With no spread, only a newcomer can deviate, and it is then certainly odd. */
    return deviation > 0 ? erf(deviation / spread / (LOOP_LAMBDA * M_SQRT2)) : 0;
}
