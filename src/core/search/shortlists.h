/* For each query, the points that the dense filter cannot rule out. quantized.h has the bound. */
#ifndef LOF_SHORTLISTS_H
#define LOF_SHORTLISTS_H

#include "core/search/quantized.h"

typedef struct LofShortlisted {
    float least; /* the true normalized distance is no less than this */
    int32_t id;
} LofShortlisted;

typedef struct LofShortlist {
    int32_t count;
    int32_t limit; /* the count at which to tighten the radius */
} LofShortlist;

typedef struct LofShortlists {
    const LofQuantized *queries;
    const LofQuantized *points; /* if the same, each pair is compared once and serves both */
    int32_t needed;
    int32_t capacity;
    float *radii; /* no neighbour is farther; -Infinity once a list is given up */
    LofShortlist *lists;
    LofShortlisted *entries;
} LofShortlists;

/* Compares every query with every point. A list that outgrows `capacity` is given up. */
bool lof_shortlists_build(LofEnv *env, LofShortlists *shortlists, const LofQuantized *queries,
                          const LofQuantized *points, int32_t needed, int32_t capacity);
void lof_shortlists_free(LofEnv *env, LofShortlists *shortlists);

static inline LofShortlisted *lof_shortlist_entries(const LofShortlists *shortlists, int32_t query)
{
    return shortlists->entries + (size_t) query * shortlists->capacity;
}

static inline bool lof_shortlist_is_whole(const LofShortlists *shortlists, int32_t query)
{
    return shortlists->radii[query] >= 0 && shortlists->radii[query] <= LOF_QUANTIZED_RANGE / 4;
}

#endif
