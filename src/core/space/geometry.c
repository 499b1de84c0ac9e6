#include "core/space/geometry.h"

#include <string.h>

#include "core/base/kernel.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/space/globe.h"

#define VALUES_AT_ONCE 65536
#define POWER_COST 16 /* of one pow(), in plain values */

void lof_copy_point(const LofEnv *env, const LofPoints *points, int32_t id, double *copy)
{
    const double *point = lof_read_point(env, points, id, copy);
    if (point != copy)
        memcpy(copy, point, points->width * sizeof *copy);
}

LofPoints lof_choose_points(LofEnv *env, const LofPoints *points, const int32_t *ids, int32_t count)
{
    LofPoints chosen = *points;
    int32_t *slots = LOF_NEW(env, int32_t, count);
    for (int32_t i = 0; slots && i < count; i++)
        slots[i] = (int32_t) lof_slot(points, ids[i]);
    chosen.slots = slots;
    chosen.count = count;
    return chosen;
}

static double weighted_gap(double a, double b, double weight)
{
    double gap = fabs(a - b);
    double weighted = gap <= DBL_MAX ? gap * weight : fabs(a / 2 - b / 2) * weight * 2;
    return lof_kept_apart(weighted, gap > 0 && weight > 0);
}

double lof_safe_norm(const LofGeometry *geometry, const double *a, const double *b)
{
    double largest = 0;
    for (int32_t j = 0; j < geometry->dims; j++) {
        double gap = weighted_gap(a[j], b[j], geometry->weights[j]);
        largest = LOF_MAX(gap, largest);
    }
    if (largest == 0 || largest >= DBL_MAX || geometry->norm == LOF_NORM_MAX)
        return lof_saturate(largest);

    bool squares = geometry->norm == LOF_NORM_2;
    double sum = 0;
    for (int32_t j = 0; j < geometry->dims; j++) {
        double share = weighted_gap(a[j], b[j], geometry->weights[j]) / largest;
        sum += squares || share == 1 ? share * share : pow(share, geometry->p);
    }
    return lof_saturate(largest * (squares ? sqrt(sum) : pow(sum, 1 / geometry->p)));
}

double lof_distance_of_norm(const LofGeometry *geometry, double norm)
{
    if (geometry->form == LOF_FORM_ARC)
        return norm * LOF_GLOBE_RADIUS;
    return geometry->form == LOF_FORM_HALF_SQUARE ? norm * norm / 2 : norm;
}

/* Widens two points at a time, while the next two are fetched. */
static void float4_norms(const LofKernel *kernel, const LofGeometry *geometry, const double *query,
                         const LofPoints *points, const int32_t *ids, int32_t count, double *norms)
{
    size_t width = points->width;
    double values[2 * width];
    LofPoints pair = {values, .count = 2, .width = points->width};
    for (int32_t first = 0; first < count; first += 2) {
        int32_t size = LOF_MIN(count - first, 2);
        for (int32_t i = 0; i < size; i++) {
            lof_prefetch_point(points, ids[LOF_MIN(first + i + 2, count - 1)]);
            kernel->widen(&points->float4s, lof_slot(points, ids[first + i]), points->width,
                          values + i * width);
        }
        kernel->norms(geometry, query, &pair, (int32_t[]){0, 1}, size, norms + first);
    }
}

double lof_norm_bound(const LofGeometry *geometry, double distance)
{
    double norm = distance;
    if (geometry->form == LOF_FORM_ARC)
        norm = 2 * sin(LOF_MIN(distance / LOF_GLOBE_RADIUS, M_PI) / 2);
    else if (geometry->form == LOF_FORM_HALF_SQUARE)
        norm = sqrt(2 * distance);
    return (norm + 2 * geometry->slack) * (1 + 1e-9);
}

static void measure(const LofKernel *kernel, const LofGeometry *geometry, const double *query,
                    const LofPoints *points, const int32_t *ids, int32_t count, double *distances)
{
    if (geometry->form == LOF_FORM_ARC) {
        lof_globe_distances(query, points, ids, count, distances);
        return;
    }
    if (points->values)
        kernel->norms(geometry, query, points, ids, count, distances);
    else
        float4_norms(kernel, geometry, query, points, ids, count, distances);
    if (geometry->form == LOF_FORM_HALF_SQUARE) {
        for (int32_t i = 0; i < count; i++)
            distances[i] = lof_kept_apart(distances[i] * distances[i] / 2, distances[i] > 0);
    }
}

static int64_t point_cost(const LofGeometry *geometry)
{
    return (int64_t) geometry->width * (geometry->norm == LOF_NORM_P ? POWER_COST : 1);
}

__attribute__((noinline)) static void measure_in_steps(LofEnv *env, const LofGeometry *geometry,
                                                       const double *query, const LofPoints *points,
                                                       const int32_t *ids, int32_t count,
                                                       double *distances)
{
    int64_t cost = point_cost(geometry);
    int64_t step = cost * count > VALUES_AT_ONCE ? 1 + VALUES_AT_ONCE / cost : count;
    for (int64_t i = 0; i < count; i += step) {
        if (step < count && !lof_checkpoint(env)) {
            memset(distances + i, 0, (count - i) * sizeof *distances);
            return;
        }
        measure(env->kernel, geometry, query, points, ids + i, (int32_t) LOF_MIN(step, count - i),
                distances + i);
    }
}

void lof_measure(LofEnv *env, const LofGeometry *geometry, const double *query,
                 const LofPoints *points, const int32_t *ids, int32_t count, double *distances)
{
    if (geometry->form == LOF_FORM_NORM && points->values &&
        point_cost(geometry) * count <= VALUES_AT_ONCE)
        env->kernel->norms(geometry, query, points, ids, count, distances);
    else
        measure_in_steps(env, geometry, query, points, ids, count, distances);
}

__attribute__((noinline)) static void measure_from_float4s(LofEnv *env, const LofGeometry *geometry,
                                                           const LofPoints *queries, int32_t query,
                                                           const LofPoints *points,
                                                           const int32_t *ids, int32_t count,
                                                           double *distances)
{
    double room[queries->width];
    lof_measure(env, geometry, lof_read_point(env, queries, query, room), points, ids, count,
                distances);
}

void lof_measure_from(LofEnv *env, const LofGeometry *geometry, const LofPoints *queries,
                      int32_t query, const LofPoints *points, const int32_t *ids, int32_t count,
                      double *distances)
{
    if (queries->values)
        lof_measure(env, geometry, lof_point(queries, query), points, ids, count, distances);
    else
        measure_from_float4s(env, geometry, queries, query, points, ids, count, distances);
}

void lof_measure_norms(LofEnv *env, const LofGeometry *geometry, const double *query,
                       const LofPoints *points, const int32_t *ids, int32_t count, double *norms)
{
    LofGeometry plain = *geometry;
    plain.form = LOF_FORM_NORM;
    lof_measure(env, &plain, query, points, ids, count, norms);
}

double lof_norm_between(LofEnv *env, const LofGeometry *geometry, const double *a, const double *b)
{
    double norms[1 + LOF_PADDING];
    lof_measure_norms(env, geometry, a, &(LofPoints){b, .count = 1, .width = geometry->width},
                      (int32_t[]){0}, 1, norms);
    return norms[0];
}

bool lof_measure_list(LofEnv *env, const LofGeometry *geometry, const LofPoints *points,
                      int32_t query, LofList *list)
{
    lof_measure_from(env, geometry, points, query, points, list->ids, list->count, list->distances);
    return lof_ok(env);
}
