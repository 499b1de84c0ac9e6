#include "core/knn/neighborhood.h"

LOF_INLINE LofExtent find_k_distances(const LofSource *source, const LofOptions *options,
                                      int32_t query, const LofList *candidates, int32_t levels,
                                      double *k_distances)
{
    const int32_t *ids = candidates->ids;
    const double *distances = candidates->distances;
    int32_t count = candidates->count;
    LofExtent extent = {.copies = lof_own_copies(source, query)};
    int32_t apart = 0; /* the first candidate at a distance */
    for (; apart < count && distances[apart] == 0; apart++)
        extent.copies += lof_weight(source->weights, ids[apart]);

    int32_t distinct = lof_distinct_levels(source, options, levels);
    int32_t piled = lof_piled_levels(source, options, extent.copies, levels);
    bool spreads = options->duplicates != LOF_DUPLICATES_INFINITE && apart < count;
    int32_t reached = extent.copies; /* rows up to `counted` */
    int32_t counted = apart;
    int32_t end = apart;
    for (int32_t level = 0; level < levels; level++) {
        int32_t k = options->k + level;
        int32_t last;
        if (level < distinct || !source->weights) {
            last = apart + LOF_CLAMP(level < distinct ? k : k - reached, 0, count - apart);
        } else {
            for (; reached < k && counted < count; counted++)
                reached += source->weights[ids[counted]];
            last = counted;
        }
        end = LOF_MAX(last, end);
        k_distances[level] = last > 0 ? distances[last - 1] : 0;
        if (level < piled && level >= distinct && spreads)
            k_distances[level] = lof_pile_k_distance(source->pile_dimensions, distances[apart], k,
                                                     lof_pile_size(source, extent.copies));
    }

    double farthest = end > 0 ? distances[end - 1] * LOF_TIE : 0;
    while (end < count && distances[end] <= farthest)
        end++;
    extent.count = end;
    return extent;
}

LofExtent lof_find_k_distances(const LofSource *source, const LofOptions *options, int32_t query,
                               const LofList *candidates, double *k_distances)
{
    int32_t levels = lof_levels(options);
    return levels == 1 ? find_k_distances(source, options, query, candidates, 1, k_distances)
                       : find_k_distances(source, options, query, candidates, levels, k_distances);
}

bool lof_neighborhood_make_room(LofEnv *env, const LofOptions *options,
                                LofNeighborhood *neighborhood)
{
    size_t levels = lof_levels(options);
    neighborhood->ends = LOF_NEW_ZEROED(env, double, 2 * levels + LOF_PADDING);
    neighborhood->rows = neighborhood->ends ? neighborhood->ends + levels + LOF_PADDING : NULL;
    return neighborhood->ends != NULL;
}
