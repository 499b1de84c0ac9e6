/* One neighbourhood: which candidates belong to it, for each level (each k from k to k_max). */
#ifndef LOF_NEIGHBORHOOD_H
#define LOF_NEIGHBORHOOD_H

#include "core/base/options.h"
#include "core/knn/source.h"

typedef struct LofNeighborhood {
    int32_t query;
    int32_t own_copies; /* other rows at the query's own point; they are neighbours too */
    int32_t copies;     /* other rows at distance 0, those included */

    int32_t count;
    const int32_t *ids;      /* nearest first, by the distance that chose them */
    const double *distances; /* NULL where a pass has no need of them */
    const int32_t *weights;  /* by id; NULL if all are 1 */
    struct LofTies *ties;    /* more neighbours, which only a method's passes get this way */

    int32_t levels;
    int32_t piled_levels;    /* the first levels, at which the query is in a pile of more than k */
    int32_t distinct_levels; /* the first levels, at which k counts points and not rows */
    const double *k_distances;
    double *ends; /* for each level, how many entries belong to it; padded */
    double *rows; /* and how many rows the neighbourhood holds */
} LofNeighborhood;

static inline int32_t lof_levels(const LofOptions *options)
{
    return options->k_max - options->k + 1;
}

static inline int32_t lof_own_copies(const LofSource *source, int32_t query)
{
    return source->queries_are_points ? lof_weight(source->weights, query) - 1 : 0;
}

/* A new row joins a pile without adding to it. */
static inline int32_t lof_pile_size(const LofSource *source, int32_t copies)
{
    return copies + source->queries_are_points;
}

static inline int32_t lof_piled_levels(const LofSource *source, const LofOptions *options,
                                       int32_t copies, int32_t levels)
{
    if (options->duplicates == LOF_DUPLICATES_DISTINCT)
        return 0;
    return LOF_CLAMP(lof_pile_size(source, copies) - options->k, 0, levels);
}

/*
 * Under `auto`, copies count once wherever a pile would otherwise set k-distances, if that leaves
 * enough points to tell a dense region from a sparse one.
 */
static inline int32_t lof_distinct_levels(const LofSource *source, const LofOptions *options,
                                          int32_t levels)
{
    if (options->duplicates != LOF_DUPLICATES_AUTO)
        return options->duplicates == LOF_DUPLICATES_DISTINCT ? levels : 0;
    if (source->largest_pile <= options->k || !lof_method(options->method)->is_local)
        return 0;
    int32_t least_other_k = LOF_MIN(source->largest_pile, (source->point_count + 1) / 2);
    return LOF_CLAMP(least_other_k - options->k, 0, levels);
}

/* Whether the query is in a pile that is its own neighbourhood. */
static inline bool lof_is_own_pile(const LofNeighborhood *neighborhood, int32_t level)
{
    return level < neighborhood->piled_levels && level >= neighborhood->distinct_levels;
}

/* Of a pile of `size` rows that is spread over the gap to the nearest different row. */
static inline double lof_pile_k_distance(int32_t dimensions, double gap, int32_t k, double size)
{
    return gap * pow(k / size, 1.0 / dimensions);
}

typedef struct LofExtent {
    int32_t count;  /* leading candidates that are neighbours at some level */
    int32_t copies; /* as in LofNeighborhood */
} LofExtent;

/* Finds a query's k-distances from its sorted candidates, under the duplicates policy. */
LofExtent lof_find_k_distances(const LofSource *source, const LofOptions *options, int32_t query,
                               const LofList *candidates, double *k_distances);

/* Allocates `ends` and `rows`, as one block that begins at `ends`. */
bool lof_neighborhood_make_room(LofEnv *env, const LofOptions *options,
                                LofNeighborhood *neighborhood);

/*
 * Completes a neighbourhood that has its query, copies, entries, levels, k-distances, and room for
 * `ends` and `rows`. It needs the distances only if there are several levels.
 */
LOF_INLINE void lof_neighborhood_describe(const LofSource *source, const LofOptions *options,
                                          LofNeighborhood *neighborhood)
{
    neighborhood->own_copies = lof_own_copies(source, neighborhood->query);
    neighborhood->weights = source->weights;
    neighborhood->piled_levels =
        lof_piled_levels(source, options, neighborhood->copies, neighborhood->levels);
    neighborhood->distinct_levels = lof_distinct_levels(source, options, neighborhood->levels);

    int32_t end = 0;
    int32_t rows = neighborhood->own_copies;
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        if (level == neighborhood->distinct_levels) { /* here neighbourhoods can shrink */
            end = 0;
            rows = neighborhood->own_copies;
        }
        int32_t begin = end;
        double farthest =
            lof_is_own_pile(neighborhood, level) ? 0 : neighborhood->k_distances[level] * LOF_TIE;
        if (neighborhood->levels == 1)
            end = neighborhood->count;
        while (end < neighborhood->count && neighborhood->distances[end] <= farthest)
            end++;
        rows += end - begin;
        for (int32_t i = begin; neighborhood->weights && i < end; i++)
            rows += neighborhood->weights[neighborhood->ids[i]] - 1;
        neighborhood->ends[level] = end;
        neighborhood->rows[level] = rows;
    }
}

#endif
