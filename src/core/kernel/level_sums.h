/* Sums over a neighbourhood, with one lane for each k of a range. */
#ifndef LOF_KERNEL_LEVEL_SUMS_H
#define LOF_KERNEL_LEVEL_SUMS_H

#include "core/hood.h"

enum {
    LEVEL_VECTORS = 2,
    LEVEL_STEP = LEVEL_VECTORS * DOUBLES
};

/* Adds entries [begin, end) to LEVEL_STEP levels; `ends` is NULL if all of them take each entry. */
LOF_INLINE void add_entries(const LofHood *hood, const double *values, bool reach, bool is_plain,
                            double scale, int32_t begin, int32_t end, const double *ends,
                            Doubles sums[LEVEL_VECTORS])
{
    for (int32_t i = begin; i < end; i++) {
        int32_t id = hood->ids[i];
        UNROLLED
        for (size_t v = 0; v < LEVEL_VECTORS; v++) {
            Doubles value = load_doubles(values + (size_t) id * hood->levels + v * DOUBLES);
            if (reach)
                value = max_doubles(value, all_doubles(hood->distances[i]));
            if (!is_plain)
                value *= hood->weights ? hood->weights[id] * scale : scale;
            if (ends)
                value = (Doubles) ((Longs) value &
                                   (Longs) (load_doubles(ends + v * DOUBLES) > (double) i));
            sums[v] += value;
        }
    }
}

LOF_INLINE void many_level_sums(const LofHood *hood, const double *values, bool reach,
                                bool is_plain, double scale, double *restrict result)
{
    size_t levels = hood->levels;
    for (size_t first = 0; first < levels; first += LEVEL_STEP) {
        Doubles sums[LEVEL_VECTORS] = {0};
        const double *own = values + first + (hood->own_copies ? hood->query * levels : 0);
        for (size_t v = 0; !is_plain && hood->own_copies && v < LEVEL_VECTORS; v++)
            sums[v] = hood->own_copies * scale * load_doubles(own + v * DOUBLES);
        size_t last = LOF_MIN(first + LEVEL_STEP, levels) - 1;
        size_t drop = hood->distinct_levels; /* the one level at which `ends` can fall */
        bool drops = first < drop && drop <= last;
        int32_t shared = (int32_t) LOF_MIN(hood->ends[first], hood->ends[drops ? drop : first]);
        int32_t end = (int32_t) LOF_MAX(hood->ends[last], hood->ends[drops ? drop - 1 : last]);
        add_entries(hood, values + first, reach, is_plain, scale, 0, shared, NULL, sums);
        add_entries(hood, values + first, reach, is_plain, scale, shared, end, hood->ends + first,
                    sums);
        memcpy(result + first, sums, sizeof sums);
    }
}

static void level_sums(const LofHood *hood, const double *values, bool reach, double scale,
                       double *sums)
{
    if (hood->weights || hood->own_copies || scale != 1)
        many_level_sums(hood, values, reach, false, scale, sums);
    else if (reach)
        many_level_sums(hood, values, true, true, 1, sums);
    else
        many_level_sums(hood, values, false, true, 1, sums);
}

#endif
