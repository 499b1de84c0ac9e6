/* From a stored model to an analysis. Only the tree is rebuilt: no neighbour is searched for. */
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/model/model_format.h"

/* Whether each row is one that a fit could have used. */
static bool are_usable(LofEnv *env, const LofAnalysis *analysis)
{
    const LofRows *rows = &analysis->data.rows;
    bool is_on_globe = analysis->data.options.metric == LOF_HAVERSINE;
    const double *medians = analysis->data.space.medians;
    bool usable = !(is_on_globe && medians && fabs(medians[0]) > 90);
    int64_t spent = 0;
    for (int32_t row = 0; row < rows->count && lof_pace(env, &spent, 1); row++) {
        usable &= analysis->data.status[row] != LOF_ROW_MISSING;
        usable &= !(is_on_globe && fabs(rows->values[(size_t) row * rows->dims]) > 90);
    }
    return usable;
}

static bool embed(LofCodec *codec, LofAnalysis *analysis)
{
    LofEnv *env = codec->env;
    LofSpace *space = &analysis->data.space;
    lof_space_complete(env, space, analysis->data.rows.dims, &analysis->data.options);
    analysis->data.status = lof_classify_rows(env, &analysis->data.rows, &analysis->data.options);
    if (!lof_ok(env))
        return false;
    analysis->data.embedded =
        lof_space_embed(env, space, &analysis->data.rows, analysis->data.status);
    return lof_ok(env) && lof_codec_require(codec, "values", are_usable(env, analysis));
}

static bool index_points(LofEnv *env, LofAnalysis *analysis)
{
    int32_t count = analysis->data.rows.count;
    int32_t *representatives = LOF_NEW(env, int32_t, count);
    for (int32_t row = 0; representatives && row < count; row++)
        representatives[row] = row;
    return representatives &&
           lof_distinct_build(env, &analysis->data.distinct, &analysis->data.space.geometry,
                              &analysis->data.embedded, representatives) &&
           lof_distinct_index(env, &analysis->data.distinct);
}

static void renumber_weights(LofCodec *codec, LofAnalysis *analysis, const double *stored)
{
    LofEnv *env = codec->env;
    LofDistinctPoints *distinct = &analysis->data.distinct;
    int32_t count = analysis->data.rows.count;
    distinct->weights = LOF_NEW(env, int32_t, count);
    int64_t rows = 0;
    bool are_whole = true;
    int64_t spent = 0;
    for (int32_t point = 0; distinct->weights && point < count && lof_pace(env, &spent, 8);
         point++) {
        double weight = stored[distinct->row_of_point[point]];
        distinct->weights[point] = (int32_t) weight;
        are_whole &= distinct->weights[point] == weight;
        rows += distinct->weights[point];
        distinct->largest_pile = LOF_MAX(distinct->weights[point], distinct->largest_pile);
    }
    lof_codec_require(codec, "copies", are_whole && rows == analysis->data.counts.usable);
    lof_free(env, (double *) stored);
}

/* Puts an array with a value for each level in the points' order, and frees the stored one. */
static double *renumber(LofEnv *env, const LofAnalysis *analysis, const double *stored)
{
    size_t levels = lof_levels(&analysis->data.options);
    size_t count = analysis->data.rows.count;
    double *values = stored ? lof_new_padded(env, count * levels) : NULL;
    if (!values)
        return NULL;
    int64_t spent = 0;
    for (size_t point = 0; point < count && lof_pace(env, &spent, 8 + (int64_t) levels); point++) {
        const double *from = stored + analysis->data.distinct.row_of_point[point] * levels;
        for (size_t level = 0; level < levels; level++)
            values[point * levels + level] = from[level];
    }
    lof_free(env, (double *) stored);
    return values;
}

static const LofAnalysis *rebuild(LofCodec *codec, const LofModelParts *parts)
{
    LofEnv *env = codec->env;
    const LofModel *head = &parts->head;
    LofAnalysis *analysis = LOF_NEW(env, LofAnalysis, 1);
    if (!analysis)
        return NULL;
    *analysis =
        (LofAnalysis){.data = {.options = head->options,
                               .rows = {parts->values, head->points, head->dims},
                               .reference = &analysis->data,
                               .counts = {.usable = head->rows, .too_few = head->points == 0},
                               .space = parts->space},
                      .reference = analysis,
                      .scores.fitted = parts->fitted,
                      .ranking.calibration = parts->calibration};
    if (analysis->data.counts.too_few)
        return analysis;

    if (!embed(codec, analysis) || !index_points(env, analysis))
        return NULL;
    if (parts->weights)
        renumber_weights(codec, analysis, parts->weights);
    LofFitted *fitted = &analysis->scores.fitted;
    fitted->k_distances = renumber(env, analysis, fitted->k_distances);
    fitted->densities = renumber(env, analysis, fitted->densities);
    return lof_codec_ok(codec) ? analysis : NULL;
}

static const char *read_model(LofEnv *env, LofCodecMode mode, int version, const void *bytes,
                              size_t size, LofModel *model)
{
    lof_begin_phase(env, "reading the model");
    LofCodec codec = {.env = env, .mode = mode, .input = bytes, .size = size};
    LofModelParts parts = {.version = version};
    if (lof_model_transfer(&codec, &parts) && mode == LOF_CODEC_READ && !parts.head.auto_model)
        parts.head.analysis = rebuild(&codec, &parts);
    *model = parts.head;
    return codec.problem;
}

const char *lof_model_check(LofEnv *env, int version, const void *bytes, size_t size,
                            LofModel *model)
{
    return read_model(env, LOF_CODEC_CHECK, version, bytes, size, model);
}

const char *lof_model_open(LofEnv *env, int version, const void *bytes, size_t size,
                           LofModel *model)
{
    return read_model(env, LOF_CODEC_READ, version, bytes, size, model);
}
