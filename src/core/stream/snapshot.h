/*
 * A stream's window as lof_analyse() would see it: in the space learnt from its own rows, with its
 * copies merged. Neighbourhoods are made on demand, from the index's lists where those provably
 * hold them. A snapshot lasts for one row, and its caller frees all that it allocates.
 */
#ifndef LOF_SNAPSHOT_H
#define LOF_SNAPSHOT_H

#include "core/knn/neighborhood.h"
#include "core/stream/incremental_index.h"
#include "core/stream/rescaling_bound.h"

/* Room for one neighbourhood. It starts zeroed. */
typedef struct LofNeighborhoodRoom {
    LofList entries;
    LofNeighborhood neighborhood;
} LofNeighborhoodRoom;

/* Points have the index's ids. */
typedef struct LofSnapshot {
    LofEnv *env;
    LofIncrementalIndex *index;
    LofSpace space;
    LofColumns embedded;
    LofPoints points;
    LofRescaling rescaling;

    int32_t *distinct; /* the points that stand for their copies */
    int32_t distinct_count;
    int32_t *weights; /* by id; 0 for any other point */
    int32_t newest;   /* the last row's point, or -1 if it is missing */
    LofSource source;

    double *k_distances; /* by id and level, where `has_k_distances` */
    bool *has_k_distances;
    double unit; /* for the densities of the points measured so far */
    LofNeighborhoodRoom spare;
    int64_t spent;

    int32_t misses; /* searches that the rescaling may have caused */
} LofSnapshot;

/* The window must be the index's, and have enough usable rows. */
bool lof_snapshot_begin(LofEnv *env, LofSnapshot *snapshot, LofIncrementalIndex *index,
                        const LofRows *window, uint8_t *status);

/* Sets a point's k-distances. */
bool lof_snapshot_find_k_distances(LofSnapshot *snapshot, int32_t point);

/* Sets them too, and returns the neighbourhood, or NULL on failure. */
const LofNeighborhood *lof_snapshot_neighborhood(LofSnapshot *snapshot, int32_t point,
                                                 LofNeighborhoodRoom *room);

#endif
