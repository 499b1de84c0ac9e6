/* How much nearer points can have come, since the space in which they were placed was learnt. */
#ifndef LOF_DRIFT_H
#define LOF_DRIFT_H

#include "space.h"

/* The same points have the same ids in any layout. */
typedef struct LofLayout {
    const LofSpace *space;
    const LofPoints *points;
    const int32_t *weights; /* rows at each */
} LofLayout;

/* A distance is now at least factor * (what it was - slack). */
typedef struct LofDrift {
    bool is_none;  /* no distance has changed */
    bool of_roots; /* the bound is on square roots, which obey the triangle inequality */
    double factor;
    double slack;
} LofDrift;

/* `may_move` is false if the two layouts are known to differ only in their columns' weights. */
LofDrift lof_drift_between(LofEnv *env, LofLayout then, LofLayout now, const int32_t *ids,
                           int32_t count, bool may_move);

/* The least that a finite distance can have become. */
double lof_drift_floor(const LofDrift *drift, double distance);

#endif
