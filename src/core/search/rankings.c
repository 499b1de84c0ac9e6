#include "core/search/rankings.h"

#include "core/base/kernel.h"
#include "core/base/parallel.h"
#include "core/search/tiles.h"

typedef struct RankJob {
    const LofKernel *kernel;
    const LofRankings *rankings;
} RankJob;

static void clear_panels(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const LofRankings *rankings = argument;
    int32_t *keys = rankings->keys;
    int64_t panel = (int64_t) LOF_PANEL * rankings->depth;
    for (int64_t i = begin * panel; i < end * panel; i++)
        keys[i] = LOF_NO_KEY;
}

static void rank_pairs(void *context, int worker, LofPanelPair *pair)
{
    (void) worker;
    const RankJob *job = context;
    job->kernel->rank_pairs(pair, job->rankings);
}

bool lof_rankings_build(LofEnv *env, LofRankings *rankings, const LofQuantized *queries,
                        const LofQuantized *points, int32_t depth)
{
    int64_t panels = lof_divide_up(queries->count, LOF_PANEL);
    int id_bits = 32 - __builtin_clz((unsigned) (points->count - 1) | (LOF_PANEL - 1));
    *rankings = (LofRankings){depth, (int32_t) lof_low_bits(id_bits), env->kernel->lanes,
                              LOF_NEW(env, int32_t, (size_t) panels * LOF_PANEL * depth)};
    RankJob job = {env->kernel, rankings};
    return lof_parallel(env, panels, (double) LOF_PANEL * depth, clear_panels, rankings) &&
           lof_visit_panels(env, queries, points, rank_pairs, &job);
}

int32_t lof_ranking_read(const LofRankings *rankings, int32_t query, LofShortlisted *entries,
                         float *horizon)
{
    const int32_t *keys = lof_ranking_keys(rankings, query);
    int32_t id_mask = rankings->id_mask;
    int32_t count = 0;
    for (size_t at = 0; count < rankings->depth; count++, at += rankings->lanes) {
        int32_t bits = keys[at] & ~id_mask;
        float least;
        memcpy(&least, &bits, sizeof least);
        /* A point that is out of range, or no point at all, has a key beyond this. */
        if (!(least < LOF_QUANTIZED_RANGE / 4))
            break;
        entries[count] = (LofShortlisted){least, keys[at] & id_mask};
    }
    *horizon = count < rankings->depth ? LOF_QUANTIZED_RANGE / 4 : entries[count - 1].least;
    return count;
}
