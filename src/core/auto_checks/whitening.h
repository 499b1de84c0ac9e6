/* A change of axes after which neighbouring rows differ about as much in every direction. */
#ifndef LOF_AUTO_WHITENING_H
#define LOF_AUTO_WHITENING_H

#include "core/auto_features/model.h"

/*
 * Sets the cloud's whitening, and applies it to the points. It lists first the `ordinary` points
 * that lie nearest the middle, which it learns from, and then the rest, each in their order.
 */
bool lof_cloud_fit_axes(LofEnv *env, Cloud *cloud, float *points, int32_t count, int32_t ordinary,
                        int32_t *listed);

/* `whitened` may be `points`. */
void lof_cloud_whiten(const Cloud *cloud, const float *points, int32_t count, float *whitened);

#endif
