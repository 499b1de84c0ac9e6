/* Rows flattened onto their first two principal components, for drawing. */
#ifndef LOF_PROJECTION_H
#define LOF_PROJECTION_H

#include "core/base/env.h"
#include "core/base/options.h"

typedef struct LofProjection {
    double *coordinates[2]; /* of each row */
    double variance_shares[2];
} LofProjection;

/*
 * Learns medians, scaling and components from the first `fitted` rows, of which there is at least
 * one, and projects all. It makes many passes, so give it a sample.
 */
bool lof_project(LofEnv *env, const LofRows *rows, int32_t fitted, LofScale scale,
                 LofProjection *projection);

#endif
