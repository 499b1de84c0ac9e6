/* How much nearer points can have come, since the space in which they were placed was learnt. */
#ifndef LOF_RESCALING_BOUND_H
#define LOF_RESCALING_BOUND_H

#include "core/space/space.h"

/* The same points have the same ids in any layout. */
typedef struct LofLayout {
    const LofSpace *space;
    const LofPoints *points;
    const int32_t *weights; /* rows at each */
} LofLayout;

/* A distance is now at least factor * (what it was - slack). */
typedef struct LofRescaling {
    bool is_none;  /* no distance has changed */
    bool of_roots; /* the bound is on square roots, which obey the triangle inequality */
    double factor;
    double slack;
} LofRescaling;

/* `may_move` is false if the two layouts are known to differ only in their columns' weights. */
LofRescaling lof_rescaling_between(LofEnv *env, LofLayout then, LofLayout now, const int32_t *ids,
                                   int32_t count, bool may_move);

/* The least that a finite distance can have become. */
double lof_rescaling_floor(const LofRescaling *rescaling, double distance);

#endif
