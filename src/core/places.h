/* Rows collapsed into distinct points, each weighted by its copies, and numbered by a tree. */
#ifndef LOF_PLACES_H
#define LOF_PLACES_H

#include "tree.h"

typedef struct LofPlaces {
    LofTree tree;
    int32_t *point_of_row; /* -1 for a missing row */
    int32_t *weights;      /* rows at each point; NULL if that is always one */
    int32_t largest_pile;  /* the most rows at one point */
} LofPlaces;

/*
 * `leaders` gives, for each row of `values`, the row that stands for it (a leader stands for
 * itself), or -1. It is freed. At least one row must have a leader.
 */
bool lof_places_build(LofEnv *env, LofPlaces *places, const LofGeometry *geometry,
                      const double *values, int32_t *leaders, int32_t row_count);
void lof_places_free(LofEnv *env, LofPlaces *places);

static inline int32_t lof_weight(const int32_t *weights, int32_t point)
{
    return weights ? weights[point] : 1;
}

#endif
