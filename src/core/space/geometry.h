/* Points, and the exact distance between them. */
#ifndef LOF_GEOMETRY_H
#define LOF_GEOMETRY_H

#include <float.h>

#include "core/base/list.h"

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
} LofPoints;

static inline const double *lof_point(const LofPoints *points, int32_t id)
{
    return points->values + (size_t) (points->slots ? points->slots[id] : id) * points->width;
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

/*
 * Distances from `query` to the listed points. `distances` needs LOF_PADDING spare places. A long
 * job has checkpoints, and if it is stopped, the distances that remain are 0.
 */
void lof_measure(LofEnv *env, const LofGeometry *geometry, const double *query,
                 const LofPoints *points, const int32_t *ids, int32_t count, double *distances);

/* The same, but the norms that the distances rise with. */
void lof_measure_norms(LofEnv *env, const LofGeometry *geometry, const double *query,
                       const LofPoints *points, const int32_t *ids, int32_t count, double *norms);
double lof_norm_between(LofEnv *env, const LofGeometry *geometry, const double *a, const double *b);

/* Fills in the distances of a list from one of the points. */
bool lof_measure_list(LofEnv *env, const LofGeometry *geometry, const LofPoints *points,
                      int32_t query, LofList *list);

#endif
