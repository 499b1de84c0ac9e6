/* How rows become points: gaps filled, columns scaled, and the metric turned into a norm. */
#ifndef LOF_SPACE_H
#define LOF_SPACE_H

#include "core/space/columns.h"
#include "core/space/metrics.h"
#include "core/space/row_status.h"
#include "core/space/whiten.h"

typedef struct LofSpace {
    LofMetric metric;
    double *medians; /* NULL unless gaps are filled */
    LofScaling scaling;
    LofWhitening whitening; /* under mahalanobis */
    int32_t varying;        /* input columns that are not constant */
    LofGeometry geometry;
} LofSpace;

/*
 * Learns a space from rows, and returns them as lof_space_embed() would. At least two of them must
 * be usable. `overwritable` is NULL, or the rows' own values if they may be overwritten.
 */
LofRows lof_space_fit(LofEnv *env, LofSpace *space, const LofRows *rows, uint8_t *status,
                      const LofOptions *options, double *overwritable);

/* Completes a space that was learnt or stored, with its geometry and its constant columns. */
bool lof_space_complete(LofEnv *env, LofSpace *space, int32_t dims, const LofOptions *options);

/* The distance of lof_least_change(), in a space that was learnt from this point alone. */
double lof_space_least_change(const LofSpace *space, const double *point);

/*
 * Returns geometry.width values for each row: the rows' own, where they serve. Under cosine, a row
 * that filling or centring makes zero becomes missing. On failure there are no rows.
 */
LofRows lof_space_embed(LofEnv *env, const LofSpace *space, const LofRows *rows, uint8_t *status);

#endif
