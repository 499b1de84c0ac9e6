/*
 * Points that differ by rounding alone, and so are copies. Which ones do depends on nothing but the
 * set of points. Finding them takes a sort, so it is done only where they could sway a score.
 */
#ifndef LOF_NEAR_DUPLICATES_H
#define LOF_NEAR_DUPLICATES_H

#include "core/base/options.h"
#include "core/space/geometry.h"

/* Whether copies count as such, however far from them their k-th neighbour is. */
static inline bool lof_near_duplicates_always_matter(const LofOptions *options,
                                                     int32_t largest_pile)
{
    return options->duplicates == LOF_DUPLICATES_DISTINCT || largest_pile > options->k;
}

/* No copy of a point is farther from it than this. A k-distance within it may be mere rounding. */
double lof_rounding_reach(const LofGeometry *geometry, const double *point);

/*
 * Takes `count` different points, which `ids` lists unless it is NULL. Returns a new array with the
 * id of the point that stands for each, or NULL if each stands for itself, or on failure.
 */
int32_t *lof_near_duplicate_representatives(LofEnv *env, const LofGeometry *geometry,
                                            const LofPoints *points, const int32_t *ids,
                                            int32_t count);

#endif
