/* Joins points that are within a distance of each other, without listing the pairs. */
#ifndef LOF_COMPONENTS_H
#define LOF_COMPONENTS_H

#include "core/base/union_find.h"
#include "core/index/distinct_points.h"

/*
 * Unites the sets of any two chosen points that are within `radius`. The more of them are united
 * already, the quicker it is. The points must be indexed.
 */
bool lof_unite_within(LofEnv *env, const LofDistinctPoints *distinct, const bool *is_chosen,
                      double radius, LofParent *parents);

#endif
