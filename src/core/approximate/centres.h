/* Centres that share points out about evenly, found by halving a sample again and again. */
#ifndef LOF_CENTRES_H
#define LOF_CENTRES_H

#include "core/approximate/compare.h"

/* The sample that each centre is the mean of. */
#define LOF_POINTS_FOR_CENTRE 32

/* Writes `count` centres. `listed` is in no order of place, and has enough points for them. */
bool lof_find_centres(LofEnv *env, const LofGeometry *geometry, const LofPoints *points,
                      LofIds listed, int32_t count, double *centres);

#endif
