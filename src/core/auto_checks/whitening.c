#include "core/auto_checks/whitening.h"

#include "core/base/parallel.h"

#define LANDMARKS 16
#define MOST_STEPS 2048
#define WIDE_RIDGE 0.1 /* as a share of the mean variance */
#define LOCAL_RIDGE 0.3

typedef struct Fitting {
    Cloud *cloud;
    const float *points;
    int32_t count;
    int32_t ordinary;
    int32_t *listed;
    float *work;    /* room for as many points again */
    double *sizes;  /* and for two numbers for each */
    double *matrix; /* axes by axes */
} Fitting;

VECTORISED void lof_cloud_whiten(const Cloud *cloud, const float *points, int32_t count,
                                 float *whitened)
{
    int32_t axes = cloud->axes;
    for (int32_t i = 0; i < count; i++) {
        const float *point = points + i * axes;
        for (int32_t b = axes - 8; b >= 0; b -= 8) {
            EightFloats sums[2] = {0};
            for (int32_t a = 0; a < b + 8; a += 2) {
                sums[0] += point[a] * *(const EightFloats *) (cloud->whitening + a * axes + b);
                sums[1] +=
                    point[a + 1] * *(const EightFloats *) (cloud->whitening + (a + 1) * axes + b);
            }
            *(EightFloats *) (whitened + i * axes + b) = sums[0] + sums[1];
        }
    }
}

LOF_INLINE float squared_distance(const float *a, const float *b, int32_t axes)
{
    EightFloats sums = {0};
    for (int32_t i = 0; i < axes; i += 8) {
        EightFloats difference = *(const EightFloats *) (a + i) - *(const EightFloats *) (b + i);
        sums += difference * difference;
    }
    return ((sums[0] + sums[4]) + (sums[1] + sums[5])) +
           ((sums[2] + sums[6]) + (sums[3] + sums[7]));
}

static void find_mean(const Fitting *fitting, const float *points, int32_t trusted, float *mean)
{
    int32_t axes = fitting->cloud->axes;
    memset(mean, 0, axes * sizeof *mean);
    for (int32_t i = 0; i < trusted; i++) {
        for (int32_t a = 0; a < axes; a++)
            mean[a] += points[fitting->listed[i] * axes + a] * (1 / (float) trusted);
    }
}

/* Lists anew, by distance from the mean of the first `trusted` points in the list. */
VECTORISED static void list_ordinary(const Fitting *fitting, const float *points, int32_t trusted)
{
    int32_t axes = fitting->cloud->axes;
    int32_t count = fitting->count;
    float mean[MOST_AXES];
    find_mean(fitting, points, trusted, mean);
    double *sizes = fitting->sizes;
    for (int32_t i = 0; i < count; i++)
        sizes[count + i] = sizes[i] = squared_distance(points + i * axes, mean, axes);
    double limit = lof_auto_quantile(sizes + count, count, (fitting->ordinary - 1.0) / (count - 1));
    int32_t ties = fitting->ordinary;
    for (int32_t i = 0; i < count; i++)
        ties -= sizes[i] < limit;
    for (int32_t i = 0, first = 0, second = fitting->ordinary; i < count; i++) {
        bool is_ordinary = sizes[i] < limit || (sizes[i] == limit && ties-- > 0);
        fitting->listed[is_ordinary ? first++ : second++] = i;
    }
}

/* Steps to ordinary points from their mean or, to stay within clusters, from a near landmark. */
VECTORISED static int32_t take_steps(const Fitting *fitting, bool is_local)
{
    float mean[MOST_AXES];
    find_mean(fitting, fitting->points, fitting->ordinary, mean);
    int32_t axes = fitting->cloud->axes;
    int32_t count = LOF_MIN(fitting->ordinary - LANDMARKS, MOST_STEPS);
    for (int32_t i = 0; i < count; i++) {
        const float *point = fitting->points + fitting->listed[LANDMARKS + i] * axes;
        const float *nearest = mean;
        float least = is_local ? INFINITY : squared_distance(point, mean, axes);
        for (int32_t l = 0; l < LANDMARKS && is_local; l++) {
            const float *landmark = fitting->points + fitting->listed[l] * axes;
            float square = squared_distance(point, landmark, axes);
            nearest = square < least ? landmark : nearest;
            least = LOF_MIN(square, least);
        }
        for (int32_t a = 0; a < axes; a++)
            fitting->work[i * axes + a] = point[a] - nearest[a];
        fitting->sizes[count + i] = fitting->sizes[i] = sqrtf(least);
    }
    return count;
}

/*
 * Local steps count by their direction more than their length, so that wide clusters do not decide.
 */
VECTORISED static void add_products(const Fitting *fitting, int32_t count, float *sums)
{
    int32_t axes = fitting->cloud->axes;
    double typical = LOF_MAX(lof_auto_quantile(fitting->sizes + count, count, 0.5), 0.01);
    for (int32_t i = 0; i < count; i++) {
        const float *step = fitting->work + i * axes;
        double scale = fitting->cloud->is_local ? typical / (fitting->sizes[i] + 0.3 * typical) : 1;
        float weight = (float) (scale * scale / count);
        for (int32_t a = 0; a < axes; a++) {
            for (int32_t b = 0; b <= a; b += 8)
                *(EightFloats *) (sums + a * axes + b) +=
                    weight * step[a] * *(const EightFloats *) (step + b);
        }
    }
}

/* Writes the transposed inverse of the Cholesky factor of the lower triangle, which it spoils. */
static void invert_factor(double *matrix, int32_t axes, double least_pivot, float *inverse)
{
    for (int32_t a = 0; a < axes; a++) {
        double *row = matrix + a * axes;
        for (int32_t b = 0; b < a; b++)
            row[b] = (row[b] - lof_dot(row, matrix + b * axes, b)) / matrix[b * axes + b];
        double pivot = row[a] - lof_dot(row, row, a);
        row[a] = sqrt(LOF_MAX(pivot, least_pivot));
    }
    for (int32_t a = 0; a < axes; a++) {
        double solved[MOST_AXES] = {0};
        for (int32_t b = a; b < axes; b++)
            solved[b] = ((a == b) - lof_dot(matrix + b * axes + a, solved + a, b - a)) /
                        matrix[b * axes + b];
        for (int32_t b = 0; b < axes; b++)
            inverse[a * axes + b] = (float) held_to(solved[b], 1e6);
    }
}

static void fit_to_steps(const Fitting *fitting, bool is_local)
{
    int32_t axes = fitting->cloud->axes;
    int32_t count = take_steps(fitting, is_local);
    float *sums = memset(fitting->cloud->whitening, 0, (size_t) axes * axes * sizeof *sums);
    add_products(fitting, count, sums);
    double trace = 0;
    int32_t varying = 0;
    for (int32_t a = 0; a < axes; a++) {
        trace += sums[a * axes + a];
        varying += sums[a * axes + a] > 0;
    }

    /* The ridge keeps a direction in which steps are tiny, perhaps by chance, from ruling. */
    double share = fitting->cloud->is_local ? LOCAL_RIDGE : WIDE_RIDGE;
    double ridge = varying > 0 ? LOF_MAX((share / varying + 1.0 / count) * trace, 1e-6) : 1;
    for (int32_t i = 0; i < axes * axes; i++)
        fitting->matrix[i] = sums[i] + (i % (axes + 1) == 0 ? ridge : 0);
    invert_factor(fitting->matrix, axes, ridge, fitting->cloud->whitening);
}

bool lof_cloud_fit_axes(LofEnv *env, Cloud *cloud, float *points, int32_t count, int32_t ordinary,
                        int32_t *listed)
{
    size_t axes = cloud->axes;
    Fitting fitting = {cloud,
                       points,
                       count,
                       ordinary,
                       listed,
                       LOF_NEW(env, float, count *axes),
                       LOF_NEW(env, double, 2 * (size_t) count),
                       LOF_NEW(env, double, axes *axes)};
    if (!lof_ok(env))
        return false;
    for (int32_t i = 0; i < count; i++)
        listed[i] = i;
    if (ordinary < count)
        list_ordinary(&fitting, points, count);
    for (int round = 0; round < 2 && ordinary < count && lof_checkpoint(env); round++) {
        fit_to_steps(&fitting, false);
        lof_cloud_whiten(cloud, points, count, fitting.work);
        list_ordinary(&fitting, fitting.work, ordinary);
    }
    fit_to_steps(&fitting, cloud->is_local);
    lof_cloud_whiten(cloud, points, count, points);
    lof_free(env, fitting.work);
    lof_free(env, fitting.sizes);
    lof_free(env, fitting.matrix);
    return lof_ok(env);
}
