/*
 * A neighbourhood as it is kept between passes. These take more memory than anything else, so ids
 * that lie close together, as a tree's mostly do, are kept in 16 bits.
 */
#ifndef LOF_STORED_NEIGHBORHOOD_H
#define LOF_STORED_NEIGHBORHOOD_H

#include <string.h>

#include "core/knn/source.h"

#define LOF_WHOLE_IDS (-1)
#define LOF_WHOLE_IDS_AND_RUNS (-2)

/* Followed by the distances, if it has them, the ids, and any LofTiedRuns with its items. */
typedef struct LofStoredNeighborhood {
    uint32_t count : 31;
    uint32_t has_distances : 1;
    int32_t base; /* what 16-bit ids are counted from; or one of the two above */
} LofStoredNeighborhood;

/* Ids are taken four at a time, since a loop that ends exactly costs more than a short list. */
typedef uint32_t LofFourIds __attribute__((vector_size(16), aligned(4), may_alias));
typedef int16_t LofFourOffsets __attribute__((vector_size(8), may_alias));

/* Describes how the first `count` entries of a padded list would be stored. */
static inline LofStoredNeighborhood lof_stored_header(const LofList *list, int32_t count,
                                                      bool has_distances)
{
    if (count < 4)
        return (LofStoredNeighborhood){count, has_distances, LOF_WHOLE_IDS};
    int32_t base = list->ids[0];
    uint32_t lowest = (uint32_t) base + INT16_MIN;
    LofFourIds spread = *(const LofFourIds *) (list->ids + count - 4) - lowest;
    for (int32_t i = 0; i < count - 4; i += 4)
        spread |= *(const LofFourIds *) (list->ids + i) - lowest;
    bool is_close = (spread[0] | spread[1] | spread[2] | spread[3]) <= UINT16_MAX;
    return (LofStoredNeighborhood){count, has_distances, is_close ? base : LOF_WHOLE_IDS};
}

static inline size_t lof_stored_bytes(LofStoredNeighborhood header)
{
    size_t entry = (header.has_distances ? sizeof(double) : 0) +
                   (header.base < 0 ? sizeof(int32_t) : sizeof(int16_t));
    return sizeof header + (header.count * entry + 7) / 8 * 8;
}

static inline LofTiedRuns *lof_stored_runs(LofStoredNeighborhood *stored)
{
    return (LofTiedRuns *) ((char *) stored + lof_stored_bytes(*stored));
}

static inline double *lof_stored_distances(LofStoredNeighborhood *stored)
{
    return stored->has_distances ? (double *) (stored + 1) : NULL;
}

static inline void *lof_stored_id_space(LofStoredNeighborhood *stored)
{
    return (double *) (stored + 1) + (stored->has_distances ? stored->count : 0);
}

static inline void lof_store_neighborhood(LofStoredNeighborhood *stored,
                                          LofStoredNeighborhood header, const LofList *list)
{
    memcpy(stored, &header, sizeof header); /* bit fields would read the fresh page first */
    const int32_t *ids = list->ids;
    if (header.has_distances)
        memcpy(lof_stored_distances(stored), list->distances, header.count * sizeof(double));
    if (header.base < 0) {
        memcpy(lof_stored_id_space(stored), ids, header.count * sizeof *ids);
        return;
    }
    LofFourOffsets *offsets = lof_stored_id_space(stored);
    for (int32_t i = 0; i < (int32_t) header.count; i += 4)
        *offsets++ =
            __builtin_convertvector(*(const LofFourIds *) (ids + i) - header.base, LofFourOffsets);
}

/* Returns the ids, unpacked into `room` if they need it. */
static inline int32_t *lof_stored_ids(LofStoredNeighborhood *stored, int32_t *restrict room)
{
    LofStoredNeighborhood header = *stored;
    if (header.base < 0)
        return lof_stored_id_space(stored);
    const LofFourOffsets *offsets = lof_stored_id_space(stored);
    for (int32_t i = 0; i < (int32_t) header.count; i += 4)
        *(LofFourIds *) (room + i) = __builtin_convertvector(*offsets++, LofFourIds) + header.base;
    return room;
}

#endif
