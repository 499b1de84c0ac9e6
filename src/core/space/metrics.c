#include "core/base/kernel.h"
#include "core/space/globe.h"
#include "core/space/space.h"

static bool direction(const LofEnv *env, const LofSpace *space, const double *row, double *point)
{
    return env->kernel->direction(&space->scaling, row, space->geometry.dims, point).largest > 0;
}

static bool whiten(const LofEnv *env, const LofSpace *space, const double *row, double *point)
{
    (void) env;
    lof_whiten(&space->whitening, row, point);
    return true;
}

static bool on_globe(const LofEnv *env, const LofSpace *space, const double *row, double *point)
{
    (void) env;
    (void) space;
    lof_globe_point(row[0], row[1], point);
    return true;
}

const LofMetricInfo lof_metrics[LOF_METRIC_COUNT] = {
    [LOF_EUCLIDEAN] = {"euclidean", .p = 2},
    [LOF_MANHATTAN] = {"manhattan", .p = 1},
    [LOF_CHEBYSHEV] = {"chebyshev", .p = INFINITY},
    [LOF_MINKOWSKI] = {"minkowski", .p = 0},
    /* Norms within this slack may have the same subnormal square. */
    [LOF_COSINE] = {"cosine", 2, LOF_FORM_HALF_SQUARE, .slack = 1e-161, .embed = direction},
    [LOF_MAHALANOBIS] = {"mahalanobis", .p = 2, .embed = whiten},
    [LOF_HAVERSINE] = {"haversine", 2, LOF_FORM_ARC, LOF_GLOBE_SLACK, LOF_GLOBE_DIMS,
                       LOF_GLOBE_WIDTH, on_globe}};
