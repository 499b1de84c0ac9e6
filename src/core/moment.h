/*
 * A stream's window as lof_analyse() would see it: in the space learnt from its own rows, with its
 * copies merged. Neighbourhoods are made on demand, from the tracker's lists where those provably
 * hold them. A moment lasts for one row, and its caller frees all that it allocates.
 */
#ifndef LOF_MOMENT_H
#define LOF_MOMENT_H

#include "drift.h"
#include "hood.h"
#include "tracker.h"

/* Room for one neighbourhood. It starts zeroed. */
typedef struct LofHoodRoom {
    LofList entries;
    LofHood hood;
} LofHoodRoom;

/* Points have the tracker's ids. */
typedef struct LofMoment {
    LofEnv *env;
    LofTracker *tracker;
    LofSpace space;
    LofColumns embedded;
    LofPoints points;
    LofDrift drift;

    int32_t *places; /* the points that stand for their copies */
    int32_t place_count;
    int32_t *weights; /* by id; 0 for any other point */
    int32_t newest;   /* the last row's place, or -1 if it is missing */
    LofSource source;

    double *k_distances; /* by id and level, where `is_settled` */
    bool *is_settled;
    double unit; /* for the models of the points settled so far */
    LofHoodRoom spare;
    int64_t spent;

    int32_t misses; /* searches that the drift may have caused */
} LofMoment;

/* The window must be the tracker's, and have enough usable rows. */
bool lof_moment_begin(LofEnv *env, LofMoment *moment, LofTracker *tracker, const LofRows *window,
                      uint8_t *status);

/* Sets a place's k-distances. */
bool lof_moment_settle(LofMoment *moment, int32_t place);

/* Sets them too, and returns the neighbourhood, or NULL on failure. */
const LofHood *lof_moment_hood(LofMoment *moment, int32_t place, LofHoodRoom *room);

#endif
