#include "reference_space.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define EARTH_RADIUS 6371008.8

typedef struct Column {
    double *sorted;
    int count;
} Column;

int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *) a;
    double y = *(const double *) b;

    return (x > y) - (x < y);
}

static Column column_of(const RefPoints *points, int column)
{
    Column result = {NEW(double, points->count + 2), 0};

    for (int row = 0; row < points->count; row++)
        if (ref_usable(points, row) && !isnan(ref_point(points, row)[column]))
            result.sorted[result.count++] = ref_point(points, row)[column];
    qsort(result.sorted, result.count, sizeof(double), compare_doubles);
    return result;
}

static Real quantile(Column column, double fraction)
{
    double position = column.count > 0 ? fraction * (column.count - 1) : 0;
    const double *below = column.sorted + (int) position;

    return below[0] + (position - floor(position)) * ((Real) below[1] - below[0]);
}

double ref_quantile(const RefPoints *points, int column, double fraction)
{
    return (double) quantile(column_of(points, column), fraction);
}

double ref_range_of_different(const RefPoints *points, int column)
{
    Column values = column_of(points, column);
    int last = 0;

    for (int i = 1; i < values.count; i++)
        if (values.sorted[i] != values.sorted[last])
            values.sorted[++last] = values.sorted[i];
    return values.sorted[last - last / 4] - values.sorted[last / 4];
}

static Real spread_of_constant(double value)
{
    return value == 0 ? 1e-3 : fabs(value) / 1000;
}

Real ref_least_change(const RefSpace *space)
{
    Real most = 0;

    switch (space->options.metric) {
    case LOF_COSINE:
        return 1e-3 * 1e-3 / 2;
    case LOF_HAVERSINE:
        return 1e-3 * EARTH_RADIUS;
    case LOF_MAHALANOBIS:
        return 1;
    default:
        for (int j = 0; j < space->dims; j++)
            most = fmaxl(most, spread_of_constant(space->fill[j]) * space->weight[j]);
        return most;
    }
}

static Real mean(Column column)
{
    Real sum = 0;

    for (int i = 0; i < column.count; i++)
        sum += column.sorted[i] - (Real) column.sorted[0];
    return column.sorted[0] + (column.count > 0 ? sum / column.count : 0);
}

static Real standard_deviation(Column column)
{
    Real centre = mean(column);
    Real sum = 0;

    for (int i = 0; i < column.count; i++)
        sum += (column.sorted[i] - centre) * (column.sorted[i] - centre);
    return sqrtl(sum / column.count);
}

static Real robust_spread(Column column)
{
    Real range = quantile(column, 0.75) - quantile(column, 0.25);
    Real median = quantile(column, 0.5);
    double *deviations = NEW(double, column.count);
    int count = 0;

    if (range > 0)
        return range;
    for (int i = 0; i < column.count; i++)
        if (column.sorted[i] != median)
            deviations[count++] = (double) fabsl(column.sorted[i] - median);
    qsort(deviations, count, sizeof(double), compare_doubles);
    return deviations[(count - 1) / 2];
}

static void measure_column(RefSpace *space, int j, Column column)
{
    Real range = quantile(column, 1) - quantile(column, 0);
    Real spread = 1;

    space->varying += range > 0;
    space->is_constant[j] = range == 0;
    switch (space->options.scale) {
    case LOF_SCALE_NONE:
        space->weight[j] = 1;
        return;
    case LOF_SCALE_STANDARD:
        space->centre[j] = (double) mean(column);
        spread = range > 0 ? standard_deviation(column) : 0;
        break;
    case LOF_SCALE_MINMAX:
        space->centre[j] = column.sorted[0];
        spread = range;
        break;
    case LOF_SCALE_ROBUST:
        space->centre[j] = (double) quantile(column, 0.5);
        spread = range > 0 ? robust_spread(column) : 0;
        break;
    }
    space->weight[j] = (double) (1 / (spread > 0 ? spread : spread_of_constant(column.sorted[0])));
}

static Real *covariance_of(const RefSpace *space, const RefPoints *points)
{
    int dims = space->dims;
    Real *covariance = NEW(Real, dims * dims);
    Real *means = NEW(Real, dims);
    int count = column_of(points, 0).count;

    for (int j = 0; j < dims; j++)
        means[j] = mean(column_of(points, j));
    for (int row = 0; row < points->count; row++) {
        const double *x = ref_point(points, row);

        for (int i = 0; i < dims && count > 1 && ref_usable(points, row); i++)
            for (int j = 0; j < dims; j++)
                covariance[i * dims + j] += (x[i] - means[i]) * space->weight[i] *
                                            (x[j] - means[j]) * space->weight[j] / (count - 1);
    }
    return covariance;
}

static void rotate(Real *a, Real *b, int count, int stride, Real angle)
{
    Real cosine = cosl(angle);
    Real sine = sinl(angle);

    for (int i = 0; i < count * stride; i += stride) {
        Real first = a[i];

        a[i] = cosine * first - sine * b[i];
        b[i] = sine * first + cosine * b[i];
    }
}

/* Jacobi's method. Leaves the eigenvalues on the diagonal and returns the eigenvectors as rows. */
static Real *diagonalise(Real *matrix, int n)
{
    Real *vectors = NEW(Real, n * n);

    for (int i = 0; i < n; i++)
        vectors[i * n + i] = 1;
    for (int sweep = 0; sweep < 20; sweep++)
        for (int p = 0; p < n; p++)
            for (int q = p + 1; q < n; q++) {
                Real off = matrix[p * n + q];
                Real angle;

                if (off == 0)
                    continue;
                angle = atanl(2 * off / (matrix[q * n + q] - matrix[p * n + p])) / 2;
                rotate(&matrix[p * n], &matrix[q * n], n, 1, angle);
                rotate(&matrix[p], &matrix[q], n, n, angle);
                rotate(&vectors[p * n], &vectors[q * n], n, 1, angle);
            }
    return vectors;
}

/* Finds W such that W'W is the pseudo-inverse. */
static void fit_whitening(RefSpace *space, Real *covariance)
{
    int n = space->dims;
    Real *variances = NEW(Real, n);
    Real trace = 0;

    for (int i = 0; i < n; i++) {
        variances[i] = covariance[i * n + i];
        trace += variances[i];
    }
    space->whitening = diagonalise(covariance, n);
    for (int i = 0; i < n; i++) {
        Real value = covariance[i * n + i];
        Real *vector = &space->whitening[i * n];
        Real cancelled = 0;

        for (int j = 0; j < n; j++) {
            vector[j] *= value > 1e-16 * trace ? 1 / sqrtl(value) : 0;
            cancelled += vector[j] * vector[j] * variances[j];
        }
        space->ill_conditioned |= cancelled > 1e5;
    }
    /* No rotation has touched a constant column. */
    for (int j = 0; j < n; j++)
        if (space->is_constant[j])
            space->whitening[j * n + j] =
                1 / (spread_of_constant(space->fill[j]) * space->weight[j]);
}

static RefPoints copy_rows(const LofRows *rows, const LofOptions *options)
{
    size_t values = (size_t) rows->count * rows->dims;
    RefPoints points = {rows->count, rows->dims, NEW(double, values),
                        NEW(LofRowStatus, rows->count)};

    memcpy(points.values, rows->values, values * sizeof(double));
    for (int row = 0; row < rows->count; row++) {
        bool has_no_direction = options->metric == LOF_COSINE && options->scale == LOF_SCALE_NONE;
        int gaps = 0;

        for (int j = 0; j < rows->dims; j++) {
            gaps += isnan(ref_point(&points, row)[j]) != 0;
            has_no_direction &= ref_point(&points, row)[j] == 0;
        }
        if (gaps == 0 && !has_no_direction)
            points.status[row] = LOF_ROW_OK;
        else if (gaps > 0 && options->missing == LOF_MISSING_MEDIAN && gaps < rows->dims)
            points.status[row] = LOF_ROW_FILLED;
        else
            points.status[row] = LOF_ROW_MISSING;
    }
    return points;
}

static void fill_gaps(const RefSpace *space, RefPoints *points)
{
    for (int row = 0; row < points->count; row++)
        for (int j = 0; j < points->dims; j++)
            if (isnan(ref_point(points, row)[j]))
                ref_point(points, row)[j] = space->fill[j];
}

RefSpace ref_space(const LofRows *rows, const LofOptions *options)
{
    int dims = rows->dims;
    RefSpace space = {.options = *options,
                      .dims = dims,
                      .fill = NEW(double, dims),
                      .is_constant = NEW(bool, dims),
                      .centre = NEW(double, dims),
                      .weight = NEW(double, dims)};
    RefPoints points = copy_rows(rows, options);

    for (int j = 0; j < dims; j++)
        space.fill[j] = ref_quantile(&points, j, 0.5);
    fill_gaps(&space, &points);
    for (int j = 0; j < dims; j++)
        measure_column(&space, j, column_of(&points, j));
    if (options->metric == LOF_MAHALANOBIS)
        fit_whitening(&space, covariance_of(&space, &points));
    return space;
}

/* Dividing by the largest value first gives parallel rows the same bits. */
static bool to_unit_length(const RefSpace *space, double *x)
{
    double largest = 0;
    double sum = 0;

    for (int j = 0; j < space->dims; j++) {
        x[j] = (x[j] - space->centre[j]) * space->weight[j];
        largest = fmax(largest, fabs(x[j]));
    }
    if (largest == 0)
        return false;
    for (int j = 0; j < space->dims; j++) {
        x[j] /= largest;
        sum += x[j] * x[j];
    }
    for (int j = 0; j < space->dims; j++)
        x[j] /= sqrt(sum);
    return true;
}

static void whiten(const RefSpace *space, double *x)
{
    int dims = space->dims;
    Real centred[dims];

    for (int j = 0; j < dims; j++)
        centred[j] = ((Real) x[j] - space->fill[j]) * space->weight[j];
    for (int i = 0; i < dims; i++) {
        Real sum = 0;

        for (int j = 0; j < dims; j++)
            sum += space->whitening[i * dims + j] * centred[j];
        x[i] = (double) sum;
    }
}

/* Gives each place on the globe one name. */
static void normalise_longitude(double *place)
{
    place[1] = fabs(place[0]) == 90 ? 0 : remainder(place[1], 360);
    if (place[1] == -180)
        place[1] = 180;
}

RefPoints ref_points(const RefSpace *space, const LofRows *rows)
{
    RefPoints points = copy_rows(rows, &space->options);

    fill_gaps(space, &points);
    for (int row = 0; row < points.count; row++) {
        double *x = ref_point(&points, row);

        if (space->options.metric == LOF_COSINE && !to_unit_length(space, x))
            points.status[row] = LOF_ROW_MISSING;
        else if (space->options.metric == LOF_MAHALANOBIS)
            whiten(space, x);
        else if (space->options.metric == LOF_HAVERSINE)
            normalise_longitude(x);
    }
    return points;
}

/* The weights may be NULL. */
static Real sum_of_squares(const double *a, const double *b, const double *weight, int dims)
{
    double sum = 0;
    Real wide_sum = 0;

    for (int j = 0; j < dims; j++) {
        double gap = (a[j] - b[j]) * (weight ? weight[j] : 1);

        sum += gap * gap;
    }
    if (sum > 1e-280 && isfinite(sum))
        return sum;
    for (int j = 0; j < dims; j++) {
        Real gap = ((Real) a[j] - b[j]) * (weight ? weight[j] : 1);

        wide_sum += gap * gap;
    }
    return wide_sum;
}

static Real p_norm(const RefSpace *space, const double *a, const double *b, double p)
{
    Real gaps[space->dims];
    Real largest = 0;
    Real sum = 0;

    for (int j = 0; j < space->dims; j++) {
        gaps[j] = fabsl((Real) a[j] - b[j]) * space->weight[j];
        largest = gaps[j] > largest ? gaps[j] : largest;
        sum += gaps[j];
    }
    if (p == 1)
        return sum;
    if (isinf(p) || largest == 0)
        return largest;
    sum = 0;
    for (int j = 0; j < space->dims; j++)
        sum += pow((double) (gaps[j] / largest), p);
    return largest * pow((double) sum, 1 / p);
}

static double haversine_of(double degrees)
{
    double sine = sin(degrees * M_PI / 360);

    return sine * sine;
}

/* Measuring to the antipode as well keeps the digits of a distance near half the globe. */
static Real great_circle(const double *a, const double *b)
{
    double cosines = sin((90 - fabs(a[0])) * M_PI / 180) * sin((90 - fabs(b[0])) * M_PI / 180);
    double apart = fabs(remainder(a[1] - b[1], 360));
    double near = haversine_of(a[0] - b[0]) + cosines * haversine_of(apart);
    double far = haversine_of(a[0] + b[0]) + cosines * haversine_of(180 - apart);

    return 2 * EARTH_RADIUS * atan2(sqrt(near), sqrt(far));
}

Real ref_distance(const RefSpace *space, const double *a, const double *b)
{
    switch (space->options.metric) {
    case LOF_EUCLIDEAN:
        return sqrtl(sum_of_squares(a, b, space->weight, space->dims));
    case LOF_MANHATTAN:
        return p_norm(space, a, b, 1);
    case LOF_CHEBYSHEV:
        return p_norm(space, a, b, INFINITY);
    case LOF_MINKOWSKI:
        return p_norm(space, a, b, space->options.p);
    case LOF_COSINE:
        return sum_of_squares(a, b, NULL, space->dims) / 2;
    case LOF_MAHALANOBIS:
        return sqrtl(sum_of_squares(a, b, NULL, space->dims));
    case LOF_HAVERSINE:
        return great_circle(a, b);
    case LOF_METRIC_COUNT:
        break;
    }
    abort();
}
