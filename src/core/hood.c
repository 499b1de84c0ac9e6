#include "hood.h"

#include "numbers.h"
#include "places.h"

static int32_t own_copies(const LofSource *source, int32_t query)
{
    return source->queries_are_points ? lof_weight(source->weights, query) - 1 : 0;
}

/* A newcomer joins a pile without adding to it. */
static int32_t pile_size(const LofSource *source, int32_t copies)
{
    return copies + source->queries_are_points;
}

static int32_t piled_levels(const LofSource *source, const LofOptions *options, int32_t copies)
{
    if (options->duplicates == LOF_DUPLICATES_DISTINCT)
        return 0;
    return LOF_CLAMP(pile_size(source, copies) - options->k, 0, lof_levels(options));
}

static double radius(const double *k_distances, int32_t level, int32_t piled)
{
    return level < piled ? 0 : k_distances[level] * LOF_TIE;
}

/* Of the candidates that tie with the one at `place`, the first by its coordinates. */
static int32_t choose_witness(const LofSource *source, const LofList *candidates, int32_t place)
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

LofExtent lof_hood_settle(const LofSource *source, const LofOptions *options, int32_t query,
                          const LofList *candidates, double *k_distances)
{
    const int32_t *ids = candidates->ids;
    const double *distances = candidates->distances;
    int32_t count = candidates->count;
    LofExtent extent = {.copies = own_copies(source, query), .witness = -1};
    int32_t apart = 0; /* the first candidate at a distance */
    for (; apart < count && distances[apart] == 0; apart++)
        extent.copies += lof_weight(source->weights, ids[apart]);

    bool counts_rows = options->duplicates != LOF_DUPLICATES_DISTINCT;
    int32_t levels = lof_levels(options);
    int32_t piled = piled_levels(source, options, extent.copies);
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
            k_distances[level] =
                lof_pile_k_distance(source, distances[apart], k, pile_size(source, extent.copies));
        if (level == 0 && apart < count)
            extent.witness =
                choose_witness(source, candidates, counts_rows ? LOF_MAX(end - 1, apart) : apart);
    }

    double farthest = radius(k_distances, levels - 1, piled);
    while (end < count && distances[end] <= farthest)
        end++;
    extent.count = end;
    return extent;
}

void lof_hood_describe(const LofSource *source, const LofOptions *options, LofHood *hood)
{
    hood->own_copies = own_copies(source, hood->query);
    hood->weights = source->weights;
    hood->levels = lof_levels(options);
    hood->piled_levels = piled_levels(source, options, hood->copies);

    int32_t end = 0;
    int32_t rows = hood->own_copies;
    for (int32_t level = 0; level < hood->levels; level++) {
        int32_t begin = end;
        double farthest = radius(hood->k_distances, level, hood->piled_levels);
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

bool lof_hood_make_room(LofEnv *env, const LofOptions *options, LofHood *hood)
{
    size_t levels = lof_levels(options);
    hood->ends = LOF_NEW_ZEROED(env, double, 2 * levels + LOF_PADDING);
    hood->rows = hood->ends ? hood->ends + levels + LOF_PADDING : NULL;
    return hood->ends != NULL;
}
