/* From an analysis to a stored model. */
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/model/model_format.h"
#include "core/space/copies.h"

static size_t measure(LofEnv *env, LofModelParts parts)
{
    LofCodec codec = {.env = env, .mode = LOF_CODEC_MEASURE};
    lof_model_transfer(&codec, &parts);
    return codec.position;
}

/* Collapses copies as an analysis would, and corrects the counts. */
static void count_points(LofEnv *env, const LofRows *rows, LofModelParts *parts)
{
    LofModel *head = &parts->head;
    LofColumns columns = {*rows, NULL};
    uint8_t *status = lof_classify_rows(env, rows, &head->options);
    head->rows = head->points = 0;
    if (!status || lof_count_rows(status, rows->count, &head->options).too_few)
        return;

    columns.rows = lof_space_fit(env, &parts->space, rows, status, &head->options, NULL);
    columns.status = status;
    const int32_t *representatives = columns.rows.values ? lof_first_copies(env, &columns) : NULL;
    int64_t spent = 0;
    for (int32_t row = 0; representatives && row < rows->count && lof_pace(env, &spent, 1); row++) {
        head->rows += representatives[row] >= 0;
        head->points += representatives[row] == row;
    }
}

size_t lof_model_forecast(LofEnv *env, const LofRows *rows, const LofOptions *options,
                          LofModelFields fields, size_t limit)
{
    /* At worst every row is a point, and yet their copies are stored. */
    LofModelParts parts = {.head = {.options = *options,
                                    .rows = rows->count + 1,
                                    .points = rows->count,
                                    .dims = rows->dims,
                                    .fields = fields},
                           .space.whitening.rank = rows->dims};
    if (measure(env, parts) > limit)
        count_points(env, rows, &parts);
    return measure(env, parts);
}

static LofModelParts parts_of(const LofModel *model)
{
    const LofAnalysis *analysis = model->analysis;
    if (!analysis)
        return (LofModelParts){.version = lof_model_version(model), .head = *model};
    LofModelParts parts = {.version = lof_model_version(model),
                           .head = {.options = analysis->data.options,
                                    .rows = analysis->data.counts.usable,
                                    .points = analysis->data.distinct.points.count,
                                    .dims = analysis->data.rows.dims,
                                    .cut = lof_cut(analysis),
                                    .fields = model->fields,
                                    .takes_columns_by_name = model->takes_columns_by_name},
                           .calibration = analysis->ranking.calibration,
                           .space = analysis->data.space,
                           .fitted = analysis->scores.fitted,
                           .values = analysis->data.rows.values};
    if (analysis->data.options.metric != LOF_MINKOWSKI)
        parts.head.options.p = 2;
    return parts;
}

size_t lof_model_size(LofEnv *env, const LofModel *model)
{
    return measure(env, parts_of(model));
}

static void order_points(LofEnv *env, const LofAnalysis *analysis, LofModelParts *parts)
{
    const LofDistinctPoints *distinct = &analysis->data.distinct;
    int32_t count = parts->head.points;
    int32_t *rows = LOF_NEW(env, int32_t, count);
    int32_t *points = LOF_NEW(env, int32_t, count);
    double *weights = distinct->weights ? LOF_NEW(env, double, count) : NULL;
    if (!lof_ok(env))
        return;
    int64_t spent = 0;
    for (int32_t row = 0, stored = 0; stored < count && lof_pace(env, &spent, 8); row++) {
        int32_t point = distinct->point_of_row[row];
        if (point < 0 || distinct->row_of_point[point] != row)
            continue;
        rows[stored] = row;
        points[stored++] = point;
        if (weights)
            weights[point] = distinct->weights[point];
    }
    parts->row_order = rows;
    parts->point_order = points;
    parts->weights = weights;
}

const char *lof_model_write(LofEnv *env, const LofModel *model, void *bytes, size_t size)
{
    lof_begin_phase(env, "writing the model");
    LofModelParts parts = parts_of(model);
    LofCodec codec = {.env = env, .mode = LOF_CODEC_WRITE, .output = bytes, .size = size};
    if (model->analysis)
        order_points(env, model->analysis, &parts);
    lof_model_transfer(&codec, &parts);
    return codec.problem;
}
