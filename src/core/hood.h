/* One neighbourhood: which candidates belong to it, for each level (each k from k to k_max). */
#ifndef LOF_HOOD_H
#define LOF_HOOD_H

#include "options.h"
#include "places.h"
#include "source.h"

typedef struct LofHood {
    int32_t query;
    int32_t own_copies; /* other rows at the query's own point; they are neighbours too */
    int32_t copies;     /* other rows at distance 0, those included */

    int32_t count;
    const int32_t *ids;      /* nearest first, by the distance that chose them */
    const double *distances; /* NULL where a pass has no need of them */
    const int32_t *weights;  /* by id; NULL if all are 1 */

    int32_t levels;
    int32_t piled_levels; /* the first levels, at which the query is in a pile of more than k */
    const double *k_distances;
    double *ends; /* for each level, how many entries belong to it; padded */
    double *rows; /* and how many rows the neighbourhood holds */
} LofHood;

static inline int32_t lof_levels(const LofOptions *options)
{
    return options->k_max - options->k + 1;
}

static inline int32_t lof_own_copies(const LofSource *source, int32_t query)
{
    return source->queries_are_points ? lof_weight(source->weights, query) - 1 : 0;
}

/* A newcomer joins a pile without adding to it. */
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

static inline double lof_hood_radius(const double *k_distances, int32_t level, int32_t piled)
{
    return level < piled ? 0 : k_distances[level] * LOF_TIE;
}

/* Of a pile of `size` rows that is spread over the gap to the nearest different row. */
static inline double lof_pile_k_distance(const LofSource *source, double gap, int32_t k,
                                         double size)
{
    return gap * pow(k / size, 1.0 / source->pile_dimensions);
}

/* Two whole words, which are returned in registers. */
typedef struct LofExtent {
    int32_t count;   /* leading candidates that are neighbours at some level */
    int32_t copies;  /* as in LofHood */
    int64_t witness; /* the point that sets the first k-distance, or bounds a pile; else -1 */
} LofExtent;

/* Finds a query's k-distances from its sorted candidates, under the duplicates policy. */
LofExtent lof_hood_settle(const LofSource *source, const LofOptions *options, int32_t query,
                          const LofList *candidates, double *k_distances);

/* Allocates `ends` and `rows`, as one block that begins at `ends`. */
bool lof_hood_make_room(LofEnv *env, const LofOptions *options, LofHood *hood);

/*
 * Completes a neighbourhood that has its query, copies, entries, levels, k-distances, and room for
 * `ends` and `rows`. It needs the distances only if there are several levels.
 */
LOF_INLINE void lof_hood_describe(const LofSource *source, const LofOptions *options, LofHood *hood)
{
    hood->own_copies = lof_own_copies(source, hood->query);
    hood->weights = source->weights;
    hood->piled_levels = lof_piled_levels(source, options, hood->copies, hood->levels);

    int32_t end = 0;
    int32_t rows = hood->own_copies;
    for (int32_t level = 0; level < hood->levels; level++) {
        int32_t begin = end;
        double farthest = lof_hood_radius(hood->k_distances, level, hood->piled_levels);
        if (level == hood->levels - 1)
            end = hood->count;
        while (end < hood->count && hood->distances[end] <= farthest)
            end++;
        rows += end - begin;
        for (int32_t i = begin; hood->weights && i < end; i++)
            rows += hood->weights[hood->ids[i]] - 1;
        hood->ends[level] = end;
        hood->rows[level] = rows;
    }
}

#endif
