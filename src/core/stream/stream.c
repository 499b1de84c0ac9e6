/* Only what the newest row's score depends on is worked out: its neighbours, and theirs. */
#include "core/stream/stream.h"

#include "core/score/scorer.h"
#include "core/stream/snapshot.h"

#define LEAST_CAPACITY 256

typedef struct Newest {
    LofSnapshot snapshot;
    const LofNeighborhood *neighborhood;
    LofNeighborhoodRoom own;
    LofNeighborhoodRoom other;
} Newest;

static bool visit(Newest *newest, LofScorer *scorer, const LofPass *pass,
                  const LofNeighborhood *neighborhood)
{
    for (int32_t i = 0; neighborhood && pass->reads_k_distances && i < neighborhood->count; i++) {
        if (!lof_snapshot_find_k_distances(&newest->snapshot, neighborhood->ids[i]))
            return false;
    }
    if (neighborhood)
        pass->visit(scorer, 0, neighborhood);
    return neighborhood != NULL;
}

/* The last pass needs only the newest point, the one before its neighbours too, and others all. */
static bool run_pass(void *self, LofScorer *scorer, const LofPass *const *pass)
{
    Newest *newest = self;
    LofSnapshot *snapshot = &newest->snapshot;
    bool needs_all = pass[1] && (pass[1]->summarise || pass[2]);
    const int32_t *others = needs_all ? snapshot->distinct : newest->neighborhood->ids;
    int32_t count = needs_all ? snapshot->distinct_count : newest->neighborhood->count;
    for (int32_t i = 0; pass[1] && i < count; i++) {
        if (!visit(newest, scorer, *pass,
                   lof_snapshot_neighborhood(snapshot, others[i], &newest->other)))
            return false;
    }
    return visit(newest, scorer, *pass, newest->neighborhood);
}

static double score_newest(LofEnv *env, LofStream *stream, const LofRows *window, uint8_t *status)
{
    Newest newest = {0};
    LofSnapshot *snapshot = &newest.snapshot;
    if (!lof_snapshot_begin(env, snapshot, stream->index, window, status) || snapshot->newest < 0 ||
        lof_count_rows(status, window->count, &stream->options).too_few)
        return NAN;
    newest.neighborhood = lof_snapshot_neighborhood(snapshot, snapshot->newest, &newest.own);
    LofScores scores;
    LofScorer scorer = {.env = env,
                        .scores = &scores,
                        .options = &stream->options,
                        .count = snapshot->points.count,
                        .weights = snapshot->weights,
                        .k_distances = snapshot->k_distances};
    do { /* a second time if a k-distance found on the way needs a smaller unit */
        if (!lof_run_passes(&scorer, snapshot->unit, run_pass, &newest))
            return NAN;
    } while (scores.fitted.unit != snapshot->unit);
    stream->misses += snapshot->misses;
    return scores.scores[snapshot->newest];
}

/* Returns the rows' status, which is the first block of the work on one row. */
static uint8_t *survey(LofEnv *env, const LofStream *stream, const LofRows *window,
                       LofCounts *counts)
{
    uint8_t *status = lof_classify_rows(env, window, &stream->options);
    if (status)
        *counts = lof_count_rows(status, window->count, &stream->options);
    return status;
}

/* A new index costs a search for each row, so it waits until rescaling has cost as many. */
static bool is_outworn(const LofStream *stream, const LofRows *window)
{
    const LofIncrementalIndex *index = stream->index;
    return window->count > index->points.count || window->dims != index->dims ||
           stream->misses > index->id_count;
}

static LofIncrementalIndex *create_index(LofEnv *env, const LofStream *stream,
                                         const LofRows *window)
{
    LofCounts counts = {.too_few = true};
    lof_free(env, survey(env, stream, window, &counts));
    if (counts.too_few)
        return NULL;
    int64_t capacity = LOF_MAX(4 * (int64_t) window->count, LEAST_CAPACITY);
    return lof_incremental_create(env, window, &stream->options,
                                  (int32_t) LOF_MIN(capacity, stream->history + 1));
}

static bool track(LofEnv *env, LofStream *stream, const LofRows *window)
{
    if (!stream->index || is_outworn(stream, window)) {
        lof_free_since(env, stream->index);
        stream->index = create_index(env, stream, window);
        stream->misses = 0;
    }
    while (stream->index && stream->index->row_count < window->count && lof_ok(env))
        lof_incremental_add(env, stream->index, window);
    return lof_ok(env);
}

bool lof_stream_score(LofEnv *env, LofStream *stream, const LofRows *window, LofStreamScore *result)
{
    *result = (LofStreamScore){.score = NAN};
    lof_begin_phase(env, "scoring rows");
    uint8_t *status =
        track(env, stream, window) ? survey(env, stream, window, &result->counts) : NULL;
    if (!status)
        return false;
    const uint8_t *newest = &status[window->count - 1];
    if (*newest != LOF_ROW_MISSING && !result->counts.too_few)
        result->score = score_newest(env, stream, window, status);
    result->is_missing = *newest == LOF_ROW_MISSING;
    lof_free_since(env, status);
    if (stream->index && window->count > stream->history && lof_ok(env))
        lof_incremental_drop_first(env, stream->index);
    return lof_ok(env);
}
