/*
 * The bulk of the points, where a wide gap parts it from a few remote ones, such as rows with a
 * sentinel. Mixed in with the others, those would stretch the box of nearly every leaf.
 */
#ifndef LOF_BULK_H
#define LOF_BULK_H

#include "core/space/geometry.h"

typedef struct LofBulk {
    int32_t count;  /* all the points, if none is remote */
    double *centre; /* NULL if none is */
    double radius;  /* the bulk is within this norm of the centre, and the rest beyond 8 times it */
} LofBulk;

/*
 * Moves the bulk to the front of `rows`, which are the points' slots. `spare` has a place for each.
 * Remote points go unnoticed if they are too few to matter.
 */
LofBulk lof_bulk_find(LofEnv *env, const LofGeometry *geometry, const LofRows *values,
                      int32_t *rows, int32_t count, int32_t *spare);

/* If so, every point of the bulk is nearer to it than any remote one, and not by a tie. */
bool lof_bulk_holds(LofEnv *env, const LofBulk *bulk, const LofGeometry *geometry,
                    const double *point);

#endif
