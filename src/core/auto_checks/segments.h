/* The usual residuals in each of a rule's segments, and how far a row deviates from them. */
#ifndef LOF_AUTO_SEGMENTS_H
#define LOF_AUTO_SEGMENTS_H

#include "core/auto_features/model.h"

/*
 * Sets the segments and the tail of a rule that has its other fields. Residuals that are NaN take
 * no part.
 */
bool lof_segments_fit(LofEnv *env, const LofAutoModel *model, const double *residuals,
                      const int32_t *segments, int32_t count, Rule *rule);

/* About 1 at the top of the usual range and -1 at the bottom. NaN in a segment without rows. */
static inline double deviation_in(const Segment *segment, double residual, double step)
{
    double offset = residual - segment->centre;
    return segment->count > 0 ? offset / LOF_MAX(step / 2, segment->reach[offset > 0]) : NAN;
}

#endif
