#include "core/explain/projection.h"

#include <string.h>

#include "core/base/numbers.h"
#include "core/base/order.h"
#include "core/base/parallel.h"
#include "core/space/columns.h"

#define MAX_ITERATIONS 50
#define SETTLED 1e-6

/* Values count up to this many times the size of a large row, so that no sentinel sets an axis. */
#define LARGE_ROW 0.99
#define REACH 3

typedef struct Cloud {
    double *values;
    int32_t count;
    int32_t dims;
} Cloud;

static double *row_of(const Cloud *cloud, int32_t row)
{
    return cloud->values + (size_t) row * cloud->dims;
}

/* Scaled, with the medians as origin and in place of gaps. */
static bool scale_rows(LofEnv *env, const LofRows *rows, int32_t fitted, LofScale scale,
                       const Cloud *cloud)
{
    LofColumns columns = {{rows->values, fitted, .dims = rows->dims},
                          LOF_NEW_ZEROED(env, uint8_t, fitted)};
    LofScaling scaling;
    if (!lof_ok(env) || !lof_column_scaling(env, &columns, scale, &scaling))
        return false;
    scaling.centres = lof_column_medians(env, &columns);
    for (int32_t row = 0; row < rows->count && lof_checkpoint(env); row++) {
        const double *values = rows->values + (size_t) row * rows->dims;
        for (int32_t j = 0; j < rows->dims; j++)
            row_of(cloud, row)[j] =
                isnan(values[j]) ? 0 : lof_saturate(lof_scaled(&scaling, j, values[j]));
    }
    return lof_ok(env);
}

static double find_reach(LofEnv *env, const Cloud *cloud, double *sizes)
{
    for (int32_t row = 0; row < cloud->count && lof_checkpoint(env); row++)
        sizes[row] = lof_largest_magnitude(row_of(cloud, row), cloud->dims);
    double large = lof_select(env, sizes, cloud->count, (int32_t) (LARGE_ROW * (cloud->count - 1)));
    if (large == 0)
        large = lof_largest_magnitude(sizes, cloud->count);
    return large > 0 ? lof_saturate(REACH * large) : 1;
}

/* Copies the rows to be fitted, clamped, in units of the reach and centred on their mean. */
static void tame(LofEnv *env, const Cloud *scaled, double reach, const Cloud *tamed)
{
    for (int32_t j = 0; j < tamed->dims && lof_checkpoint(env); j++) {
        double mean = 0;
        for (int32_t row = 0; row < tamed->count; row++) {
            row_of(tamed, row)[j] = LOF_CLAMP(row_of(scaled, row)[j], -reach, reach) / reach;
            mean += row_of(tamed, row)[j] / tamed->count;
        }
        for (int32_t row = 0; row < tamed->count; row++)
            row_of(tamed, row)[j] -= mean;
    }
}

static double normalise(double *vector, int32_t dims)
{
    double length = sqrt(lof_sum_of_squares(vector, dims));
    for (int32_t j = 0; j < dims && length > 0; j++)
        vector[j] /= length;
    return length;
}

/* Power iteration. It takes the component out of the cloud, and returns its sum of squares. */
static double take_component(LofEnv *env, const Cloud *cloud, double *axis, double *next)
{
    int32_t dims = cloud->dims;
    double variance = 0;
    double previous = -1;
    int64_t spent = 0;

    /* Any start will do that data is unlikely to be at right angles to. */
    for (int32_t j = 0; j < dims; j++)
        axis[j] = 1 + sin(j + 1.0) / 2;
    for (int i = 0; i < MAX_ITERATIONS && fabs(variance - previous) > SETTLED * variance; i++) {
        memset(next, 0, dims * sizeof *next);
        for (int32_t row = 0; row < cloud->count && lof_pace(env, &spent, dims); row++)
            lof_add_multiple(next, row_of(cloud, row), lof_dot(row_of(cloud, row), axis, dims),
                             dims);
        previous = variance;
        variance = normalise(next, dims);
        memcpy(axis, next, dims * sizeof *next);
        if (!lof_checkpoint(env))
            return 0;
    }
    for (int32_t row = 0; row < cloud->count && lof_pace(env, &spent, dims); row++)
        lof_add_multiple(row_of(cloud, row), axis, -lof_dot(row_of(cloud, row), axis, dims), dims);
    return variance;
}

static double coordinate(const double *values, const double *axis, int32_t dims)
{
    double sum = 0;
    for (int32_t j = 0; j < dims; j++)
        sum = lof_saturate(sum + values[j] * axis[j]);
    return sum;
}

bool lof_project(LofEnv *env, const LofRows *rows, int32_t fitted, LofScale scale,
                 LofProjection *projection)
{
    size_t dims = rows->dims;
    Cloud scaled = {LOF_NEW(env, double, dims * rows->count), rows->count, rows->dims};
    Cloud tamed = {LOF_NEW_SCATTERED(env, double, (dims * fitted)), fitted, rows->dims};
    double *axis = LOF_NEW(env, double, 2 * dims);
    double *coordinates = LOF_NEW(env, double, 2 * (size_t) rows->count);
    if (!lof_ok(env) || !scale_rows(env, rows, fitted, scale, &scaled))
        return false;
    tame(env, &scaled, find_reach(env, &(Cloud){scaled.values, fitted, rows->dims}, coordinates),
         &tamed);

    double total = 0;
    for (int32_t row = 0; row < fitted && lof_checkpoint(env); row++)
        total += lof_sum_of_squares(row_of(&tamed, row), rows->dims);
    for (int c = 0; c < 2 && lof_ok(env); c++) {
        double variance = take_component(env, &tamed, axis, axis + dims);

        /* What rounding leaves of rows on a line is no component. */
        bool is_real = variance > DBL_EPSILON * total;
        projection->variance_shares[c] = is_real ? variance / total : 0;
        projection->coordinates[c] = coordinates + (size_t) c * rows->count;
        for (int32_t row = 0; row < rows->count && lof_checkpoint(env); row++)
            projection->coordinates[c][row] =
                is_real ? coordinate(row_of(&scaled, row), axis, rows->dims) : 0;
    }
    return lof_ok(env);
}
