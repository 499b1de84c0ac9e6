/* The points of a leaf that lie within a distance of one point, by way of the float32 filter. */
#ifndef LOF_BALL_H
#define LOF_BALL_H

#include "core/index/index.h"

typedef struct LofBall {
    const LofIndex *index;
    const double *centre;
    float *normalized; /* the centre; the caller gives the room */
    float error;
    double norm; /* no point of the ball is beyond it */
    float bound; /* nor has a greater key */
} LofBall;

/* The points that a scan has measured. */
typedef struct LofLeafScan {
    int32_t ids[LOF_LEAF + LOF_PADDING];
    double distances[LOF_LEAF + LOF_PADDING];
} LofLeafScan;

LofBall lof_ball_around(const LofIndex *index, int32_t point, double radius, float *room);
void lof_ball_resize(LofBall *ball, double radius);

/*
 * Measures those of the `wanted` points of a leaf that may be in the ball, and counts them. The
 * index's blocks must be filled.
 */
int lof_ball_scan(const LofBall *ball, LofEnv *env, const LofNode *leaf, uint64_t wanted,
                  LofLeafScan *scan);

#endif
