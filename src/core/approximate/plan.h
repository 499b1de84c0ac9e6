/* Whether an approximate search is worth making, and the order of the points that it needs. */
#ifndef LOF_APPROXIMATE_PLAN_H
#define LOF_APPROXIMATE_PLAN_H

#include "core/approximate/cells.h"

/*
 * A new array of the rows that stand for themselves, in an order that depends only on the values
 * in `rows`, and that has nothing to do with where they lie.
 */
LofIds lof_scramble_rows(LofEnv *env, const LofRows *rows, const int32_t *representatives);

/* New cells for scrambled points, not yet built; or NULL if the exact search would be as quick. */
LofCells *lof_plan_cells(LofEnv *env, const LofGeometry *geometry, LofPoints points, int32_t k_max);

#endif
