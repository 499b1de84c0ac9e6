#include "core/auto_features/arithmetic.h"

#define SHORT_RUN 12

static void insertion_sort(double *values, int32_t count)
{
    for (int32_t i = 1; i < count; i++) {
        double carried = values[i];
        for (int32_t j = 0; j < i; j++) {
            double held = values[j];
            values[j] = LOF_MIN(held, carried);
            carried = LOF_MAX(held, carried);
        }
        values[i] = carried;
    }
}

/* Moves the values below a limit to the front, without branches, and counts them. */
LOF_INLINE int32_t partition(double *values, int32_t count, double limit, bool or_equal)
{
    int32_t below = 0;
    for (int32_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += or_equal ? value <= limit : value < limit;
    }
    return below;
}

/* Drawn by a hash, so that no order of the input is slow. */
static double choose_pivot(const double *values, int32_t count)
{
    uint64_t hash = hash_on(bits_of(values[0]), count);
    double drawn[3];
    for (int i = 0; i < 3; i++, hash >>= 21)
        drawn[i] = values[(hash & lof_low_bits(21)) * count >> 21];
    return LOF_CLAMP(drawn[0], LOF_MIN(drawn[1], drawn[2]), LOF_MAX(drawn[1], drawn[2]));
}

/* A quicksort that puts in place only the positions from `first` to `last`. */
static void sort_positions(double *values, int32_t count, int32_t first, int32_t last)
{
    while (count > SHORT_RUN && last >= 0) {
        double pivot = choose_pivot(values, count);
        int32_t done = partition(values, count, pivot, false);
        if (done == 0)
            done = partition(values, count, pivot, true);
        else if (first < done)
            sort_positions(values, done, first, last);
        values += done;
        count -= done;
        first -= done;
        last -= done;
    }
    if (last >= 0)
        insertion_sort(values, count);
}

void lof_auto_sort(double *values, int32_t count)
{
    sort_positions(values, count, 0, count - 1);
}

double lof_auto_quantile(double *values, int32_t count, double fraction)
{
    int32_t position = (int32_t) (fraction * (count - 1) + 0.5);
    sort_positions(values, count, position, position);
    return sorted_quantile(values, count, fraction);
}

int32_t lof_auto_copy_present(double *to, const double *from, int32_t count)
{
    int32_t present = 0;
    for (int32_t i = 0; i < count; i++) {
        double value = from[i];
        to[present] = value;
        present += !isnan(value);
    }
    return present;
}
