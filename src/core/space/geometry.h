/* Points, and the exact distance between them. */
#ifndef LOF_GEOMETRY_H
#define LOF_GEOMETRY_H

#include <float.h>

#include "core/base/list.h"
#include "core/space/float4_rows.h"

typedef enum LofNorm {
    LOF_NORM_2,
    LOF_NORM_1,
    LOF_NORM_MAX,
    LOF_NORM_P
} LofNorm;

/* Every metric rises with a norm of the difference, so searches need to know norms only. */
typedef enum LofForm {
    LOF_FORM_NORM,
    LOF_FORM_HALF_SQUARE, /* 1 - cos, between unit vectors */
    LOF_FORM_ARC          /* metres on the globe; the norm is the chord of the unit sphere */
} LofForm;

typedef struct LofGeometry {
    int32_t dims;  /* coordinates that the norm covers */
    int32_t width; /* values in a point: those, then any that the form needs */
    LofNorm norm;
    double p;
    LofForm form;
    const double *weights; /* they multiply the differences, so scaling disturbs no tie */
    double slack;          /* how far the norm may be from the one that the distance implies */
} LofGeometry;

typedef struct LofPoints {
    const double *values;
    const int32_t *slots; /* where each point is in `values`; NULL if they are in order */
    int32_t count;
    int32_t width;
    LofFloat4s float4s; /* in place of `values`, if that is NULL */
} LofPoints;

static inline LofPoints lof_points_in(const LofRows *rows, const int32_t *slots, int32_t count)
{
    return (LofPoints){rows->values, slots, count, rows->dims, rows->float4s};
}

static inline size_t lof_slot(const LofPoints *points, int32_t id)
{
    return points->slots ? points->slots[id] : id;
}

/* For points that are held in float8. The next two take any. */
static inline const double *lof_point(const LofPoints *points, int32_t id)
{
    return points->values + lof_slot(points, id) * points->width;
}

static inline double lof_coordinate(const LofPoints *points, int32_t id, int32_t axis)
{
    LofRows rows = {points->values, points->count, points->width, points->float4s};
    return lof_value(&rows, lof_slot(points, id), axis);
}

/* As lof_read_row(). */
static inline const double *lof_read_point(const LofEnv *env, const LofPoints *points, int32_t id,
                                           double *room)
{
    LofRows rows = {points->values, points->count, points->width, points->float4s};
    return lof_read_row(env, &rows, lof_slot(points, id), room);
}

LOF_INLINE void lof_prefetch_point(const LofPoints *points, int32_t id)
{
    const char *all =
        points->values ? (const char *) points->values : (const char *) points->float4s.values;
    size_t bytes = points->width * (points->values ? sizeof(double) : sizeof(float));
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch(all + lof_slot(points, id) * bytes + at);
}

void lof_copy_point(const LofEnv *env, const LofPoints *points, int32_t id, double *copy);

/* The listed points, with new slots that the caller frees. */
LofPoints lof_choose_points(LofEnv *env, const LofPoints *points, const int32_t *ids,
                            int32_t count);

/* An order that depends on the coordinates alone. */
static inline bool lof_point_precedes(const LofPoints *points, int32_t a, int32_t b)
{
    int32_t j = 0;
    while (j < points->width - 1 && lof_coordinate(points, a, j) == lof_coordinate(points, b, j))
        j++;
    return lof_coordinate(points, a, j) < lof_coordinate(points, b, j);
}

/* Searches count on different points being apart, so their distance may not underflow to 0. */
static inline double lof_kept_apart(double distance, bool differ)
{
    return distance == 0 && differ ? DBL_TRUE_MIN : distance;
}

/* The norm of a - b with no overflow or underflow on the way. It saturates at DBL_MAX. */
double lof_safe_norm(const LofGeometry *geometry, const double *a, const double *b);

/* The distance that goes with a small norm. */
double lof_distance_of_norm(const LofGeometry *geometry, double norm);

/* No two points within a distance have a greater norm, even by rounding. */
double lof_norm_bound(const LofGeometry *geometry, double distance);

/*
 * Distances from `query` to the listed points. `distances` needs LOF_PADDING spare places. A long
 * job has checkpoints, and if it is stopped, the distances that remain are 0.
 */
void lof_measure(LofEnv *env, const LofGeometry *geometry, const double *query,
                 const LofPoints *points, const int32_t *ids, int32_t count, double *distances);

/* The same, from one of some points. */
void lof_measure_from(LofEnv *env, const LofGeometry *geometry, const LofPoints *queries,
                      int32_t query, const LofPoints *points, const int32_t *ids, int32_t count,
                      double *distances);

/* The same, but the norms that the distances rise with. */
void lof_measure_norms(LofEnv *env, const LofGeometry *geometry, const double *query,
                       const LofPoints *points, const int32_t *ids, int32_t count, double *norms);
double lof_norm_between(LofEnv *env, const LofGeometry *geometry, const double *a, const double *b);

/* Fills in the distances of a list from one of the points. */
bool lof_measure_list(LofEnv *env, const LofGeometry *geometry, const LofPoints *points,
                      int32_t query, LofList *list);

#endif
