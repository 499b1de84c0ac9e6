/* Plain loops over every value of the rows. They are here for the wider vectors alone. */
#ifndef LOF_SIMD_ROWS_H
#define LOF_SIMD_ROWS_H

#include "core/space/columns.h"

/* Dividing by the largest value first avoids overflow, and gives multiples the same bits. */
static bool find_direction(const LofScaling *scaling, const double *values, int32_t dims,
                           double *unit)
{
    LofScaling own = *scaling;
    for (int32_t j = 0; j < dims; j++)
        unit[j] = lof_saturate(lof_scaled(&own, j, values[j]));
    double largest = lof_largest_magnitude(unit, dims);
    if (largest == 0)
        return false;
    for (int32_t j = 0; j < dims; j++)
        unit[j] /= largest;
    double factor = 1 / sqrt(lof_sum_of_squares(unit, dims));
    for (int32_t j = 0; j < dims; j++)
        unit[j] *= factor;
    return true;
}

static void enclose_points(const LofPoints *points, int32_t begin, int32_t end, int32_t dims,
                           double *box)
{
    for (int32_t j = 0; j < dims; j++)
        box[j] = box[dims + j] = lof_point(points, begin)[j];
    /* Four at a time, since loading and storing the box is most of the work. */
    for (int32_t id = begin; id < end; id += 4) {
        const double *four[4];
        for (int i = 0; i < 4; i++)
            four[i] = lof_point(points, LOF_MIN(id + i, end - 1));
        double *restrict low = box;
        double *restrict high = box + dims;
        for (int32_t j = 0; j < dims; j++) {
            for (int i = 0; i < 4; i++) {
                low[j] = LOF_MIN(four[i][j], low[j]);
                high[j] = LOF_MAX(four[i][j], high[j]);
            }
        }
    }
}

#endif
