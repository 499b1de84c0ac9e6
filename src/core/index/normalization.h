/*
 * Float32 coordinates for the filters, and the bound that keeps the tree's filter exact.
 *
 * A normalization maps a point x to x' = (x - centre) * factors. Let D be the true norm of q' - x',
 * and N the one that a kernel computes. With u = 2^-24:
 *
 *  - Rounding q' and x' to float32 moves the norm by at most u(|q'| + |x'|) <= u(2|q'| + D), where
 *    |q'| is the 1-norm, which no other norm exceeds. Underflow adds at most the `slack`.
 *  - The kernel's own arithmetic adds at most (dims + 4)uD, or 3e-5 D more where it takes powers.
 *
 * So |N - D| <= E + rD, where E is lof_normalization_error() and r is a third of the filter's
 * margin. If k points have N <= T, the k-distance is at most (T + E) / (1 - r), and every
 * neighbour, ties included, has N <= (T + 2E)(1 + 3r). That is lof_filter_bound(). Rounding is
 * monotonic, so a box's corners still enclose its points, and the same bound prunes boxes.
 */
#ifndef LOF_NORMALIZATION_H
#define LOF_NORMALIZATION_H

#include "core/base/env.h"
#include "core/base/numbers.h"
#include "core/space/geometry.h"

typedef struct LofNormalization {
    int32_t dims;
    const double *centre;
    double *factors; /* the geometry's weights, times `scale` */
    double scale;    /* a power of two that brings a typical point near 1 */
    double slack;
} LofNormalization;

typedef struct LofFilter {
    bool squares; /* keys are squared norms */
    float p;
    float widening;
} LofFilter;

/* Centres on a sample's medians, which no sentinel moves. */
bool lof_normalization_fit(LofEnv *env, LofNormalization *normalization,
                           const LofGeometry *geometry, const LofPoints *points);
void lof_normalization_free(LofEnv *env, LofNormalization *normalization);

/* Another for the same geometry, which brings `gap` near 1. `factors` is room for its own. */
LofNormalization lof_normalization_around(const LofGeometry *geometry, const double *centre,
                                          double gap, double *factors);

LofFilter lof_filter_for(const LofGeometry *geometry);

/* Halves cannot overflow. */
static inline double lof_scaled_gap(double a, double b, double factor)
{
    return (a / 2 - b / 2) * factor * 2;
}

/* A result beyond float32 becomes infinite, and so does its key. */
static inline void lof_normalize(const LofNormalization *normalization, const double *point,
                                 float *restrict normalized, size_t stride)
{
    const double *centre = normalization->centre;
    const double *factors = normalization->factors;
    for (int32_t j = 0, dims = normalization->dims; j < dims; j++)
        normalized[j * stride] = (float) lof_scaled_gap(point[j], centre[j], factors[j]);
}

/* E for a normalized query. It is not finite if the query is beyond float32's range. */
static inline float lof_normalization_error(const LofNormalization *normalization,
                                            const float *query)
{
    double length = 0;
    for (int32_t j = 0; j < normalization->dims; j++)
        length += fabsf(query[j]);
    return (float) ((length * 0x1p-23 + normalization->slack) * 1.001);
}

/* The greatest key that a neighbour can have, given that enough keys are within `threshold`. */
static inline float lof_filter_bound(const LofFilter *filter, float threshold, float error)
{
    float norm = ((filter->squares ? sqrtf(threshold) : threshold) + 2 * error) * filter->widening;
    float key = filter->squares ? norm * norm : norm;
    /* Near the end of float32's range, a neighbour's own coordinates may have overflowed. */
    return key < 0x1p100F ? key : FLT_MAX;
}

#endif
