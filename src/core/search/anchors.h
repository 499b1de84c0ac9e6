/*
 * From a new row far outside the points' box, float32 cannot tell their distances apart. Such a
 * query q is replaced by its anchor c, the nearest place in the box.
 *
 * Let g = |q' - c'| and t = |c' - x'| on each axis, so that |q' - x'| = g + t there. The 1-norm is
 * then sum(t), and the squared 2-norm sum(t (t + 2g)), each plus a constant that the key leaves
 * out. 2g is the axis's pull. No term is negative, so the key errs as normalization.h says, and by
 * at most P = sum(2g (2^-23 |c'| + slack)) more for the rounding of t in the pulls' terms. The same
 * bound therefore holds once the threshold has a margin of 2P, and of what a tie can add to the
 * constant.
 */
#ifndef LOF_ANCHORS_H
#define LOF_ANCHORS_H

#include "core/index/index.h"

/* Whether a query is far enough to need an anchor, and not so far that it may meet a speck. */
bool lof_wants_anchor(LofEnv *env, const LofIndex *index, const double *query, double *scratch);

/* Writes the normalized anchor and the pulls, and returns the margin. */
float lof_anchor(const LofIndex *index, const double *query, float *anchor, float *pulls);

/* The largest key from an anchor to some normalized points. */
float lof_largest_anchored_key(const LofIndex *index, const float *anchor, const float *pulls,
                               const float *points, int32_t count);

#endif
