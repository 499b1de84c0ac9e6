/* Only what the newest row's score depends on is worked out: its neighbours, and theirs. */
#include "core/stream/stream.h"

#include "core/base/parallel.h"
#include "core/score/methods.h"
#include "core/score/scores.h"
#include "core/stream/snapshot.h"

#define LEAST_CAPACITY 256

typedef struct RowScorer {
    LofSnapshot snapshot;
    const LofOptions *options;
    size_t levels;
    double *densities; /* by id and level: first sizes, then densities */
    double *scratch;   /* by level */
    LofNeighborhoodRoom own;
    LofNeighborhoodRoom other;
} RowScorer;

static bool find_sizes(RowScorer *scorer, const LofNeighborhood *neighborhood)
{
    LofSnapshot *snapshot = &scorer->snapshot;
    if (!neighborhood)
        return false;
    for (int32_t i = 0; scorer->options->method == LOF_METHOD_LOF && i < neighborhood->count; i++) {
        if (!lof_snapshot_find_k_distances(snapshot, neighborhood->ids[i]))
            return false;
    }
    lof_neighborhood_sizes(snapshot->env, scorer->options, neighborhood, snapshot->k_distances,
                           scorer->scratch);
    for (size_t level = 0; level < scorer->levels; level++)
        scorer->densities[neighborhood->query * scorer->levels + level] = scorer->scratch[level];
    return true;
}

static bool find_all_sizes(RowScorer *scorer, const int32_t *distinct, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        if (!find_sizes(scorer,
                        lof_snapshot_neighborhood(&scorer->snapshot, distinct[i], &scorer->other)))
            return false;
    }
    return true;
}

static void turn_into_densities(RowScorer *scorer, int32_t point)
{
    double *values = scorer->densities + point * scorer->levels;
    for (size_t level = 0; level < scorer->levels; level++)
        values[level] =
            lof_size_to_density(scorer->options->method, values[level], scorer->snapshot.unit);
}

static void find_ratios(RowScorer *scorer, const LofNeighborhood *neighborhood)
{
    lof_neighborhood_ratios(scorer->snapshot.env, scorer->options, neighborhood,
                            scorer->densities + neighborhood->query * scorer->levels,
                            scorer->densities, scorer->scratch);
}

/* This and the next leave the newest row's score at each level in `scratch`. */
static bool score_by_neighbors(RowScorer *scorer)
{
    const LofNeighborhood *neighborhood =
        lof_snapshot_neighborhood(&scorer->snapshot, scorer->snapshot.newest, &scorer->own);
    if (!find_sizes(scorer, neighborhood))
        return false;
    if (!lof_method_is_local(scorer->options->method))
        return true;
    if (!find_all_sizes(scorer, neighborhood->ids, neighborhood->count))
        return false;
    turn_into_densities(scorer, neighborhood->query);
    for (int32_t i = 0; i < neighborhood->count; i++)
        turn_into_densities(scorer, neighborhood->ids[i]);
    find_ratios(scorer, neighborhood);
    return true;
}

/* LoOP's scale depends on every row of the window. Its densities are the sizes themselves. */
static bool score_loop(RowScorer *scorer)
{
    LofSnapshot *snapshot = &scorer->snapshot;
    size_t levels = scorer->levels;
    double *deviations = LOF_NEW_ZEROED(snapshot->env, double, (snapshot->points.count * levels));
    if (!deviations || !find_all_sizes(scorer, snapshot->distinct, snapshot->distinct_count))
        return false;
    for (int32_t i = 0; i < snapshot->distinct_count; i++) {
        const LofNeighborhood *neighborhood =
            lof_snapshot_neighborhood(snapshot, snapshot->distinct[i], &scorer->other);
        if (!neighborhood)
            return false;
        find_ratios(scorer, neighborhood);
        for (size_t level = 0; level < levels; level++)
            deviations[neighborhood->query * levels + level] =
                lof_loop_deviation(scorer->scratch[level]);
    }
    double *spreads = lof_loop_spreads(snapshot->env, deviations, snapshot->weights,
                                       snapshot->points.count, levels);
    for (size_t level = 0; spreads && level < levels; level++)
        scorer->scratch[level] =
            lof_loop_probability(deviations[snapshot->newest * levels + level], spreads[level]);
    return lof_ok(snapshot->env);
}

static double score_newest(LofEnv *env, LofStream *stream, const LofRows *window, uint8_t *status)
{
    RowScorer scorer = {.options = &stream->options, .levels = lof_levels(&stream->options)};
    scorer.densities =
        LOF_NEW(env, double, (stream->index->points.count * scorer.levels) + LOF_PADDING);
    scorer.scratch = LOF_NEW(env, double, scorer.levels + LOF_PADDING);
    if (!lof_snapshot_begin(env, &scorer.snapshot, stream->index, window, status) ||
        scorer.snapshot.newest < 0 ||
        lof_count_rows(status, window->count, &stream->options).too_few)
        return NAN;
    bool is_loop = stream->options.method == LOF_METHOD_LOOP;
    if (!(is_loop ? score_loop(&scorer) : score_by_neighbors(&scorer)))
        return NAN;
    stream->misses += scorer.snapshot.misses;
    return lof_largest_magnitude(scorer.scratch, (int32_t) scorer.levels);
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
