#include "hood.h"

/* Of the candidates that tie with the one at `place`, the first by its coordinates. */
LOF_INLINE int32_t choose_witness(const LofSource *source, const LofList *candidates, int32_t place)
{
    const double *distances = candidates->distances;
    double distance = distances[place];
    int32_t witness = candidates->ids[place];
    if (!source->points)
        return witness;
    while (place > 0 && distances[place - 1] * LOF_TIE >= distance)
        place--;
    for (; place < candidates->count && distances[place] <= distance * LOF_TIE; place++) {
        int32_t id = candidates->ids[place];
        if (id != witness && lof_point_precedes(source->points, id, witness))
            witness = id;
    }
    return witness;
}

LOF_INLINE LofExtent settle(const LofSource *source, const LofOptions *options, int32_t query,
                            const LofList *candidates, int32_t levels, double *k_distances)
{
    const int32_t *ids = candidates->ids;
    const double *distances = candidates->distances;
    int32_t count = candidates->count;
    LofExtent extent = {.copies = lof_own_copies(source, query), .witness = -1};
    int32_t apart = 0; /* the first candidate at a distance */
    for (; apart < count && distances[apart] == 0; apart++)
        extent.copies += lof_weight(source->weights, ids[apart]);

    bool counts_rows = options->duplicates != LOF_DUPLICATES_DISTINCT;
    int32_t piled = lof_piled_levels(source, options, extent.copies, levels);
    int32_t reached = counts_rows ? extent.copies : 0;
    int32_t end = apart;
    for (int32_t level = 0; level < levels; level++) {
        int32_t k = options->k + level;
        if (counts_rows && source->weights) {
            for (; reached < k && end < count; end++)
                reached += source->weights[ids[end]];
        } else {
            end = apart + LOF_CLAMP(k - reached, 0, count - apart);
        }
        k_distances[level] = end > 0 ? distances[end - 1] : 0;
        if (level < piled && options->duplicates == LOF_DUPLICATES_SPREAD && apart < count)
            k_distances[level] = lof_pile_k_distance(source, distances[apart], k,
                                                     lof_pile_size(source, extent.copies));
        if (level == 0 && apart < count)
            extent.witness =
                choose_witness(source, candidates, counts_rows ? LOF_MAX(end - 1, apart) : apart);
    }

    double farthest = lof_hood_radius(k_distances, levels - 1, piled);
    while (end < count && distances[end] <= farthest)
        end++;
    extent.count = end;
    return extent;
}

LofExtent lof_hood_settle(const LofSource *source, const LofOptions *options, int32_t query,
                          const LofList *candidates, double *k_distances)
{
    int32_t levels = lof_levels(options);
    return levels == 1 ? settle(source, options, query, candidates, 1, k_distances)
                       : settle(source, options, query, candidates, levels, k_distances);
}

bool lof_hood_make_room(LofEnv *env, const LofOptions *options, LofHood *hood)
{
    size_t levels = lof_levels(options);
    hood->ends = LOF_NEW_ZEROED(env, double, 2 * levels + LOF_PADDING);
    hood->rows = hood->ends ? hood->ends + levels + LOF_PADDING : NULL;
    return hood->ends != NULL;
}
