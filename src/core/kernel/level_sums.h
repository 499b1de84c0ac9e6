/* Sums over a neighbourhood, with one lane for each k of a range. */
#ifndef LOF_KERNEL_LEVEL_SUMS_H
#define LOF_KERNEL_LEVEL_SUMS_H

#include "core/hood.h"

LOF_INLINE double single_level_sum(const LofHood *hood, const int32_t *weights,
                                   const double *values, bool reach, double scale)
{
    double sum = hood->own_copies ? hood->own_copies * scale * values[hood->query] : 0;
    for (int32_t i = 0; i < hood->count; i++) {
        int32_t id = hood->ids[i];
        double value = reach ? LOF_MAX(values[id], hood->distances[i]) : values[id];
        sum += (weights ? weights[id] * scale : scale) * value;
    }
    return sum;
}

static void level_sums(const LofHood *hood, const double *values, bool reach, double scale,
                       double *sums)
{
    if (hood->levels == 1) {
        sums[0] = single_level_sum(hood, hood->weights, values, reach, scale);
        return;
    }
    size_t levels = hood->levels;
    for (size_t first = 0; first < levels; first += DOUBLES) {
        size_t last = LOF_MIN(first + DOUBLES, levels) - 1;
        Doubles ends = load_doubles(hood->ends + first);
        Doubles sum = {0};
        if (hood->own_copies)
            sum = hood->own_copies * scale * load_doubles(values + hood->query * levels + first);
        Doubles position = {0};
        for (int32_t i = 0, end = (int32_t) hood->ends[last]; i < end; i++, position += 1) {
            int32_t id = hood->ids[i];
            Doubles value = load_doubles(values + id * levels + first);
            if (reach)
                value = max_doubles(value, all_doubles(hood->distances[i]));
            value *= hood->weights ? hood->weights[id] * scale : scale;
            sum += (Doubles) ((Longs) value & (Longs) (position < ends));
        }
        store_doubles(sums + first, sum);
    }
}

#endif
