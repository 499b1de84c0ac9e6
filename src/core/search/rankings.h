/*
 * For each query, a fixed number of the points that may be nearest, in order. Among a few thousand
 * points this is several times quicker than shortlists, which spend their time on points that
 * come and go.
 *
 * A key is the bits of a least distance (see quantized.h), with the point's id in place of the
 * lowest. Clearing those only lowers it. No point that is left out has a lower one than the last
 * key.
 */
#ifndef LOF_RANKINGS_H
#define LOF_RANKINGS_H

#include "core/search/shortlists.h"

#define LOF_MOST_RANKED_POINTS 32768 /* longer ids would leave too little of the distance */

typedef struct LofRankings {
    int32_t depth; /* keys for each query; a multiple of LOF_RANK_STEP */
    int32_t id_mask;
    int lanes; /* queries whose keys are interleaved */
    int32_t *keys;
} LofRankings;

bool lof_rankings_build(LofEnv *env, LofRankings *rankings, const LofQuantized *queries,
                        const LofQuantized *points, int32_t depth);

/*
 * Writes a query's entries, which need room for `depth`, and counts them. Every point that may be
 * nearer than `*horizon` is among them.
 */
int32_t lof_ranking_read(const LofRankings *rankings, int32_t query, LofShortlisted *entries,
                         float *horizon);

/* A query's first key. The others follow at intervals of `lanes`. */
static inline int32_t *lof_ranking_keys(const LofRankings *rankings, int32_t query)
{
    int32_t place = query & (rankings->lanes - 1);
    return rankings->keys + (size_t) (query - place) * rankings->depth + place;
}

#endif
