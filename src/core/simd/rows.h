/* Plain loops over every value of the rows. They are here for the wider vectors alone. */
#ifndef LOF_SIMD_ROWS_H
#define LOF_SIMD_ROWS_H

#include "core/space/geometry.h"

/* Dividing by the largest value first avoids overflow, and gives multiples the same bits. */
static LofLength find_direction(const LofScaling *scaling, const double *values, int32_t dims,
                                double *unit)
{
    LofScaling own = *scaling;
    for (int32_t j = 0; j < dims; j++)
        unit[j] = lof_saturate(lof_scaled(&own, j, values[j]));
    double largest = lof_largest_magnitude(unit, dims);
    if (largest == 0)
        return (LofLength){0, 0};
    for (int32_t j = 0; j < dims; j++)
        unit[j] /= largest;
    double factor = 1 / sqrt(lof_sum_of_squares(unit, dims));
    for (int32_t j = 0; j < dims; j++)
        unit[j] *= factor;
    return (LofLength){largest, factor};
}

static void widen_row(const LofFloat4s *rows, size_t row, int32_t dims, double *restrict values)
{
    LofFloat4s own = *rows;
    for (int32_t j = 0; j < dims; j++)
        values[j] = lof_float4_value(own, row, dims, j);
}

static void enclose_points(const LofPoints *points, int32_t begin, int32_t end, int32_t dims,
                           double *box)
{
    for (int32_t j = 0; j < dims; j++)
        box[j] = box[dims + j] = lof_coordinate(points, begin, j);
    if (points->float4s.values) {
        double point[dims];
        for (int32_t id = begin; id < end; id++) {
            widen_row(&points->float4s, lof_slot(points, id), dims, point);
            lof_enclose(box, point, point, dims);
        }
        return;
    }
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
