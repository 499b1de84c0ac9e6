/*
 * What a method is made of: passes, each of which visits every neighbourhood once. Batches, new
 * rows, contexts and streams run the same passes, and differ only in whose neighbourhoods they
 * show. Arrays have one value for each level, and those that a kernel fills or reads are padded.
 *
 * Beyond the first k_max, neighbours may come as ties.h's runs, so passes sum through means.h.
 */
#ifndef LOF_SCORER_H
#define LOF_SCORER_H

#include "core/knn/visit.h"
#include "core/score/means.h"
#include "core/score/scores.h"

/* So that scores can be summed, squared and cast to `real`. */
#define LOF_MAX_RATIO 1e30

typedef struct LofScorer {
    LofEnv *env;
    LofScores *scores;
    const LofOptions *options;
    int32_t count;             /* of queries */
    const int32_t *weights;    /* the rows that count at each query; NULL if that is always one */
    const double *k_distances; /* by query and level */
    const LofSource *source;   /* of a kNN graph; NULL for contexts and streams */

    /* The rest starts unset. */
    const LofFitted *reference; /* what neighbours have: the scores' own, but for new rows */
    double *working;            /* the method's working values, zeroed */
    double *scratch;
    LofList *lists; /* one for each worker, if the method needs a dataset */
} LofScorer;

typedef struct LofPass {
    LofVisitor visit; /* its context is the scorer */
    LofWork loop;     /* the same, compiled into a loop over stored neighbourhoods */
    bool reads_distances;
    bool reads_k_distances; /* of the neighbours */

    /* Comes first, if the pass needs a summary of all points. New rows use their reference's. */
    void (*summarise)(LofScorer *scorer);
} LofPass;

/* Defines a pass from its visitor and its other fields. */
#define LOF_PASS(name, visitor, ...)                                                               \
    static void name##_loop(void *visit, int worker, int64_t begin, int64_t end)                   \
    {                                                                                              \
        lof_present_stored(visit, worker, begin, end, 1, visitor);                                 \
    }                                                                                              \
    static const LofPass name = {visitor, name##_loop, __VA_ARGS__}

/* Shows a pass the neighbourhoods that it needs. `pass` points into the method's list. */
typedef bool (*LofPassRunner)(void *self, LofScorer *scorer, const LofPass *const *pass);

/* Runs the method's passes. For `unit`, see lof_density_unit(). */
bool lof_run_passes(LofScorer *scorer, double unit, LofPassRunner run, void *self);

/* What densities are counted in: below 1 if that keeps the density of a subnormal size finite. */
static inline double lof_density_unit(const double *k_distances, size_t count, size_t levels)
{
    for (size_t i = 0; i < count * levels; i += levels) {
        if (k_distances[i] < 1e-280 && k_distances[i] > 0)
            return 0x1p-100;
    }
    return 1;
}

/* Room for a value at each level. No two workers' rooms share a cache line. */
static inline double *lof_scratch(const LofScorer *scorer, int worker)
{
    return scorer->scratch + worker * (lof_levels(scorer->options) + 2 * (size_t) LOF_PADDING);
}

/* A worker's own list, with room for so many entries. It has no arrays on failure. */
static inline LofList lof_scratch_list(const LofScorer *scorer, int worker, int64_t entries)
{
    LofList *list = &scorer->lists[worker];
    return lof_list_reserve(scorer->env, list, entries + 1) ? *list : (LofList){0};
}

/* A checkpoint for a method that measures between neighbours, before it measures so many. */
static inline bool lof_pace_measuring(const LofScorer *scorer, int64_t *spent, int64_t count)
{
    return lof_pace(scorer->env, spent, count * (2 + scorer->source->points->width));
}

/* A query's part of an array that is by query and level. */
static inline double *lof_own_values(double *values, const LofNeighborhood *neighborhood)
{
    return values + (size_t) neighborhood->query * neighborhood->levels;
}

/* Keeps a query's sizes for its neighbours to compare. */
LOF_INLINE void lof_keep_sizes(const LofScorer *scorer, const LofNeighborhood *neighborhood,
                               LofCompared compared, const double *sizes)
{
    const LofFitted *fitted = &scorer->scores->fitted;
    double *kept = lof_own_values(fitted->densities, neighborhood);
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        double size =
            lof_is_own_pile(neighborhood, level) ? neighborhood->k_distances[level] : sizes[level];
        kept[level] = compared == LOF_COMPARES_SIZES ? size : fitted->unit / size;
    }
}

/* A pile is ordinary, as is a ratio of 0 to 0. Only a division by 0 may give Infinity. */
LOF_INLINE double lof_bounded_ratio(const LofScorer *scorer, const LofNeighborhood *neighborhood,
                                    int32_t level, double ratio, bool divides_by_zero,
                                    double ordinary)
{
    if (isnan(ratio) || level < neighborhood->piled_levels)
        return ordinary;
    bool is_infinite = divides_by_zero && scorer->options->duplicates == LOF_DUPLICATES_INFINITE;
    return is_infinite ? ratio : LOF_MIN(ratio, LOF_MAX_RATIO);
}

/* How many times larger the query's size is than its neighbours', in the worker's scratch. */
LOF_INLINE double *lof_size_ratios(const LofScorer *scorer, int worker,
                                   const LofNeighborhood *neighborhood, LofCompared compared)
{
    double *ratios = lof_scratch(scorer, worker);
    const double *own = lof_own_values(scorer->scores->fitted.densities, neighborhood);
    lof_level_means(scorer->env, neighborhood, scorer->reference->densities, false, ratios);
    bool are_sizes = compared == LOF_COMPARES_SIZES;
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        double mean = ratios[level];
        double ratio = are_sizes ? own[level] / mean : mean / own[level];
        ratios[level] = lof_bounded_ratio(scorer, neighborhood, level, ratio,
                                          mean == (are_sizes ? 0 : INFINITY), 1);
    }
    return ratios;
}

/*
 * Gives a query the highest of its scores. A higher level must be clearly better, so that rounding
 * does not choose the details shown.
 */
LOF_INLINE void lof_keep_score(const LofScorer *scorer, const LofNeighborhood *neighborhood,
                               const double *by_level)
{
    LofScores *scores = scorer->scores;
    double highest = by_level[0];
    for (int32_t level = 1; level < neighborhood->levels; level++)
        highest = LOF_MAX(by_level[level], highest);
    int32_t best = 0;
    while (best < neighborhood->levels - 1 && by_level[best] * LOF_TIE < highest)
        best++;
    scores->scores[neighborhood->query] = highest;
    scores->neighbors[neighborhood->query] = (int32_t) neighborhood->rows[best];
    if (scores->levels)
        scores->levels[neighborhood->query] = best;
}

#endif
