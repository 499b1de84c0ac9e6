/* Sums over a neighbourhood, with one lane for each k of a range. */
#ifndef LOF_SIMD_LEVEL_SUMS_H
#define LOF_SIMD_LEVEL_SUMS_H

#include "core/knn/neighborhood.h"

enum {
    LEVEL_VECTORS = 2,
    LEVEL_STEP = LEVEL_VECTORS * DOUBLES
};

/* Adds entries [begin, end) to LEVEL_STEP levels; `ends` is NULL if all of them take each entry. */
LOF_INLINE void add_entries(const LofNeighborhood *neighborhood, const double *values, bool reach,
                            bool is_plain, double scale, int32_t begin, int32_t end,
                            const double *ends, Doubles sums[LEVEL_VECTORS])
{
    for (int32_t i = begin; i < end; i++) {
        int32_t id = neighborhood->ids[i];
        UNROLLED
        for (size_t v = 0; v < LEVEL_VECTORS; v++) {
            Doubles value = load_doubles(values + (size_t) id * neighborhood->levels + v * DOUBLES);
            if (reach)
                value = max_doubles(value, all_doubles(neighborhood->distances[i]));
            if (!is_plain)
                value *= neighborhood->weights ? neighborhood->weights[id] * scale : scale;
            if (ends)
                value = (Doubles) ((Longs) value &
                                   (Longs) (load_doubles(ends + v * DOUBLES) > (double) i));
            sums[v] += value;
        }
    }
}

LOF_INLINE void many_level_sums(const LofNeighborhood *neighborhood, const double *values,
                                bool reach, bool is_plain, double scale, double *restrict result)
{
    size_t levels = neighborhood->levels;
    for (size_t first = 0; first < levels; first += LEVEL_STEP) {
        Doubles sums[LEVEL_VECTORS] = {0};
        const double *own =
            values + first + (neighborhood->own_copies ? neighborhood->query * levels : 0);
        for (size_t v = 0; !is_plain && neighborhood->own_copies && v < LEVEL_VECTORS; v++)
            sums[v] = neighborhood->own_copies * scale * load_doubles(own + v * DOUBLES);
        size_t last = LOF_MIN(first + LEVEL_STEP, levels) - 1;
        size_t drop = neighborhood->distinct_levels; /* the one level at which `ends` can fall */
        bool drops = first < drop && drop <= last;
        int32_t shared =
            (int32_t) LOF_MIN(neighborhood->ends[first], neighborhood->ends[drops ? drop : first]);
        int32_t end = (int32_t) LOF_MAX(neighborhood->ends[last],
                                        neighborhood->ends[drops ? drop - 1 : last]);
        add_entries(neighborhood, values + first, reach, is_plain, scale, 0, shared, NULL, sums);
        add_entries(neighborhood, values + first, reach, is_plain, scale, shared, end,
                    neighborhood->ends + first, sums);
        memcpy(result + first, sums, sizeof sums);
    }
}

static void level_sums(const LofNeighborhood *neighborhood, const double *values, bool reach,
                       double scale, double *sums)
{
    if (neighborhood->weights || neighborhood->own_copies || scale != 1)
        many_level_sums(neighborhood, values, reach, false, scale, sums);
    else if (reach)
        many_level_sums(neighborhood, values, true, true, 1, sums);
    else
        many_level_sums(neighborhood, values, false, true, 1, sums);
}

#endif
