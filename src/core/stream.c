/* Only what the newest row's score depends on is worked out: its neighbours, and theirs. */
#include "stream.h"

#include "methods.h"
#include "moment.h"
#include "parallel.h"
#include "scores.h"

#define LEAST_CAPACITY 256

typedef struct RowScorer {
    LofMoment moment;
    const LofOptions *options;
    size_t levels;
    double *models;  /* by id and level: first sizes, then models */
    double *scratch; /* by level */
    LofHoodRoom own;
    LofHoodRoom other;
} RowScorer;

static bool find_sizes(RowScorer *scorer, const LofHood *hood)
{
    LofMoment *moment = &scorer->moment;
    if (!hood)
        return false;
    for (int32_t i = 0; scorer->options->method == LOF_METHOD_LOF && i < hood->count; i++) {
        if (!lof_moment_settle(moment, hood->ids[i]))
            return false;
    }
    lof_hood_sizes(moment->env, scorer->options, hood, moment->k_distances, scorer->scratch);
    for (size_t level = 0; level < scorer->levels; level++)
        scorer->models[hood->query * scorer->levels + level] = scorer->scratch[level];
    return true;
}

static bool find_all_sizes(RowScorer *scorer, const int32_t *places, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        if (!find_sizes(scorer, lof_moment_hood(&scorer->moment, places[i], &scorer->other)))
            return false;
    }
    return true;
}

static void turn_into_models(RowScorer *scorer, int32_t place)
{
    double *values = scorer->models + place * scorer->levels;
    for (size_t level = 0; level < scorer->levels; level++)
        values[level] =
            lof_size_to_model(scorer->options->method, values[level], scorer->moment.unit);
}

static void find_ratios(RowScorer *scorer, const LofHood *hood)
{
    lof_hood_ratios(scorer->moment.env, scorer->options, hood,
                    scorer->models + hood->query * scorer->levels, scorer->models, scorer->scratch);
}

/* This and the next leave the newest row's score at each level in `scratch`. */
static bool score_by_neighbors(RowScorer *scorer)
{
    const LofHood *hood = lof_moment_hood(&scorer->moment, scorer->moment.newest, &scorer->own);
    if (!find_sizes(scorer, hood))
        return false;
    if (!lof_method_is_local(scorer->options->method))
        return true;
    if (!find_all_sizes(scorer, hood->ids, hood->count))
        return false;
    turn_into_models(scorer, hood->query);
    for (int32_t i = 0; i < hood->count; i++)
        turn_into_models(scorer, hood->ids[i]);
    find_ratios(scorer, hood);
    return true;
}

/* LoOP's scale depends on every row of the window. Its models are the sizes themselves. */
static bool score_loop(RowScorer *scorer)
{
    LofMoment *moment = &scorer->moment;
    size_t levels = scorer->levels;
    double *deviations = LOF_NEW_ZEROED(moment->env, double, (moment->points.count * levels));
    if (!deviations || !find_all_sizes(scorer, moment->places, moment->place_count))
        return false;
    for (int32_t i = 0; i < moment->place_count; i++) {
        const LofHood *hood = lof_moment_hood(moment, moment->places[i], &scorer->other);
        if (!hood)
            return false;
        find_ratios(scorer, hood);
        for (size_t level = 0; level < levels; level++)
            deviations[hood->query * levels + level] = lof_loop_deviation(scorer->scratch[level]);
    }
    double *spreads =
        lof_loop_spreads(moment->env, deviations, moment->weights, moment->points.count, levels);
    for (size_t level = 0; spreads && level < levels; level++)
        scorer->scratch[level] =
            lof_loop_probability(deviations[moment->newest * levels + level], spreads[level]);
    return lof_ok(moment->env);
}

static double score_newest(LofEnv *env, LofStream *stream, const LofRows *window, uint8_t *status)
{
    RowScorer scorer = {.options = &stream->options, .levels = lof_levels(&stream->options)};
    scorer.models =
        LOF_NEW(env, double, (stream->tracker->points.count * scorer.levels) + LOF_PADDING);
    scorer.scratch = LOF_NEW(env, double, scorer.levels + LOF_PADDING);
    if (!lof_moment_begin(env, &scorer.moment, stream->tracker, window, status) ||
        scorer.moment.newest < 0 || lof_count_rows(status, window->count, &stream->options).too_few)
        return NAN;
    bool is_loop = stream->options.method == LOF_METHOD_LOOP;
    if (!(is_loop ? score_loop(&scorer) : score_by_neighbors(&scorer)))
        return NAN;
    stream->misses += scorer.moment.misses;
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

/* A new tracker costs a search for each row, so it waits until drift has cost as many. */
static bool is_outworn(const LofStream *stream, const LofRows *window)
{
    const LofTracker *tracker = stream->tracker;
    return window->count > tracker->points.count || window->dims != tracker->dims ||
           stream->misses > tracker->id_count;
}

static LofTracker *create_tracker(LofEnv *env, const LofStream *stream, const LofRows *window)
{
    LofCounts counts = {.too_few = true};
    lof_free(env, survey(env, stream, window, &counts));
    if (counts.too_few)
        return NULL;
    int64_t capacity = LOF_MAX(4 * (int64_t) window->count, LEAST_CAPACITY);
    return lof_tracker_create(env, window, &stream->options,
                              (int32_t) LOF_MIN(capacity, stream->history + 1));
}

static bool track(LofEnv *env, LofStream *stream, const LofRows *window)
{
    if (!stream->tracker || is_outworn(stream, window)) {
        lof_free_since(env, stream->tracker);
        stream->tracker = create_tracker(env, stream, window);
        stream->misses = 0;
    }
    while (stream->tracker && stream->tracker->row_count < window->count && lof_ok(env))
        lof_tracker_add(env, stream->tracker, window);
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
    if (stream->tracker && window->count > stream->history && lof_ok(env))
        lof_tracker_drop_first(env, stream->tracker);
    return lof_ok(env);
}
