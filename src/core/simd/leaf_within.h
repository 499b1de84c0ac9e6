/* The tree's filter for one query, one leaf and a bound that is known beforehand. */
#ifndef LOF_SIMD_LEAF_WITHIN_H
#define LOF_SIMD_LEAF_WITHIN_H

#include "core/simd/walk.h"

LOF_INLINE uint64_t within_by(LofNorm norm, const LofGeometry *geometry, const float *block,
                              const float *query, float bound)
{
    Targets targets = {0};
    for (int t = 0; t < TARGETS; t++) {
        targets.low[t] = query;
        targets.bounds[t] = bound;
    }
    TargetKeys keys;
    block_keys(norm, (float) LOF_MIN(geometry->p, 1e30), geometry->dims, block, targets, false,
               keys);
    uint64_t within = 0;
    UNROLLED
    for (size_t v = 0; v < LEAF_VECTORS; v++)
        within |= (uint64_t) bits_at_most(keys[0][v], all_floats(bound)) << v * FLOATS;
    return within;
}

static uint64_t leaf_within(const LofGeometry *geometry, const float *block, const float *query,
                            float bound)
{
    if (geometry->norm == LOF_NORM_2)
        return within_by(LOF_NORM_2, geometry, block, query, bound);
    if (geometry->norm == LOF_NORM_1)
        return within_by(LOF_NORM_1, geometry, block, query, bound);
    if (geometry->norm == LOF_NORM_MAX)
        return within_by(LOF_NORM_MAX, geometry, block, query, bound);
    return within_by(LOF_NORM_P, geometry, block, query, bound);
}

#endif
