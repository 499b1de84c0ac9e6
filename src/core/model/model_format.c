#include "core/model/model_format.h"

#include "core/base/numbers.h"

#define RANGE(low, high) ((LofBounds){low, high, false})
#define FINITE RANGE(-DBL_MAX, DBL_MAX)
#define MAGNITUDE RANGE(0, DBL_MAX)

/* Each of these moves a variable in place. */
#define INT(variable, name, low, high)                                                             \
    ((variable) = lof_codec_int(codec, name, (int32_t) (variable), low, high))
#define DOUBLE(variable, name, range) ((variable) = lof_codec_double(codec, name, variable, range))
#define DOUBLES(variable, name, range, ...)                                                        \
    ((variable) = lof_codec_doubles(codec, name, variable, (LofRecords){__VA_ARGS__}, range))

static void transfer_options(LofCodec *codec, LofOptions *options)
{
    INT(options->k, "k", 1, LOF_MAX_K);
    INT(options->k_max, "k_max", options->k, LOF_MAX_K);
    INT(options->metric, "metric", 0, LOF_METRIC_COUNT - 1);
    INT(options->scale, "scale", 0, options->metric == LOF_HAVERSINE ? 0 : LOF_SCALE_ROBUST);
    INT(options->missing, "missing", 0, LOF_MISSING_ERROR);
    INT(options->duplicates, "duplicates", 0, LOF_DUPLICATES_AUTO);
    INT(options->method, "method", 0, LOF_METHOD_COUNT - 1);
    lof_codec_require(codec, "method", !lof_method(options->method)->needs_dataset);
    DOUBLE(options->p, "p", RANGE(1, INFINITY));
    DOUBLE(options->threshold, "threshold", FINITE);
    DOUBLE(options->contamination, "contamination", RANGE(0, 0.5));
}

static void transfer_counts(LofCodec *codec, LofModel *head)
{
    bool is_on_globe = head->options.metric == LOF_HAVERSINE;
    INT(head->dims, "dimensions", is_on_globe ? 2 : 1, is_on_globe ? 2 : LOF_MAX_DIMS);
    INT(head->rows, "rows", 0, LOF_MAX_ROWS);
    bool has_enough = head->rows >= lof_fewest_rows(&head->options);
    INT(head->points, "points", has_enough, has_enough ? head->rows : 0);
    DOUBLE(head->cut, "cut", RANGE(-INFINITY, INFINITY));
}

/* Returns the columns that they take. */
static int64_t transfer_list(LofCodec *codec, LofModelFields *fields, int32_t least, int32_t most)
{
    INT(fields->count, "fields", least, most);
    if (lof_codec_has_input(codec)) {
        fields->widths = LOF_NEW_ZEROED(codec->env, int32_t, fields->count);
        fields->names = LOF_NEW_ZEROED(codec->env, const char *, fields->count);
    }
    int64_t columns = 0;
    for (int32_t i = 0; i < fields->count && lof_codec_ok(codec); i++) {
        INT(fields->widths[i], "field widths", 0, most);
        fields->names[i] =
            lof_codec_string(codec, "field names", fields->names[i], LOF_MODEL_LONGEST_NAME);
        columns += LOF_MAX(fields->widths[i], 1);
    }
    return columns;
}

static void transfer_fields(LofCodec *codec, LofModel *head, int32_t least)
{
    int64_t columns = transfer_list(codec, &head->fields, least, head->dims);
    lof_codec_require(codec, "field widths", head->fields.count == 0 || columns == head->dims);
}

/* Version 2 puts this before what version 1 holds. */
static void transfer_kind(LofCodec *codec, LofModel *head)
{
    INT(head->options.detector, "detector", 0, LOF_DETECTOR_AUTO);
    bool is_auto = head->options.detector == LOF_DETECTOR_AUTO;
    INT(head->takes_columns_by_name, "matching", !is_auto, true);
    transfer_list(codec, &head->group_columns, 0, is_auto ? LOF_MAX_DIMS : 0);
}

static void transfer_flags(LofCodec *codec, bool **flags, int32_t count)
{
    if (lof_codec_has_input(codec))
        *flags = LOF_NEW_ZEROED(codec->env, bool, count);
    for (int32_t i = 0; i < count && lof_codec_ok(codec); i++) {
        bool unset = false;
        bool *flag = *flags ? &(*flags)[i] : &unset;
        INT(*flag, "field flags", false, true);
    }
}

static void transfer_auto(LofCodec *codec, LofModel *head)
{
    INT(head->dims, "dimensions", 1, LOF_MAX_DIMS);
    DOUBLE(head->cut, "cut", RANGE(-INFINITY, INFINITY));
    transfer_fields(codec, head, 0);
    transfer_flags(codec, &head->fields.ignores_case, head->fields.count);
    transfer_flags(codec, &head->group_columns.ignores_case, head->group_columns.count);
    head->auto_model = lof_auto_code(codec, head->auto_model);
    if (!head->auto_model)
        return;
    const LofAutoInfo *info = lof_auto_info(head->auto_model);
    bool agree = info->column_count == head->fields.count;
    for (int32_t i = 0; agree && i < info->column_count; i++)
        agree = info->columns[i].width == LOF_MAX(head->fields.widths[i], 1);
    lof_codec_require(codec, "field widths", agree);
    head->rows = head->points = info->row_count;
}

static void transfer_scaling(LofCodec *codec, LofScaling *scaling, size_t dims)
{
    DOUBLES(scaling->centres, "centres", FINITE, 1, dims, NULL);
    DOUBLES(scaling->weights, "column weights", MAGNITUDE, 1, dims, NULL);
}

static void transfer_space(LofCodec *codec, const LofModel *head, LofSpace *space)
{
    size_t dims = head->dims;
    space->metric = head->options.metric;
    INT(space->varying, "varying columns", 0, head->dims);
    if (head->options.missing == LOF_MISSING_MEDIAN)
        DOUBLES(space->medians, "medians", FINITE, 1, dims, NULL);
    transfer_scaling(codec, &space->scaling, dims);
    if (space->metric != LOF_MAHALANOBIS)
        return;
    LofWhitening *whitening = &space->whitening;
    whitening->dims = head->dims;
    INT(whitening->rank, "rank", 1, head->dims);
    transfer_scaling(codec, &whitening->scaling, dims);
    DOUBLES(whitening->matrix, "whitening", FINITE, dims, whitening->rank, NULL);
}

/* Release 0.1.0 wrote the mean and deviation of the scores here. A mean serves as ordinary. */
static void transfer_calibration(LofCodec *codec, const LofModel *head, LofCalibration *calibration)
{
    DOUBLE(calibration->ordinary, "ordinary score", MAGNITUDE);
    lof_codec_double(codec, "score deviation", 0, MAGNITUDE);
    if (lof_method(head->options.method)->is_local)
        calibration->ordinary = lof_method(head->options.method)->baseline;
}

static void transfer_points(LofCodec *codec, LofModelParts *parts)
{
    const LofModel *head = &parts->head;
    LofFitted *fitted = &parts->fitted;
    size_t count = head->points;
    size_t levels = lof_levels(&head->options);
    LofBounds values = {-DBL_MAX, DBL_MAX, head->options.missing == LOF_MISSING_MEDIAN};

    DOUBLES(parts->values, "values", values, count, head->dims, parts->row_order);
    if (head->points < head->rows)
        DOUBLES(parts->weights, "copies", RANGE(1, head->rows), count, 1, parts->point_order);
    DOUBLES(fitted->k_distances, "k-distances", MAGNITUDE, count, levels, parts->point_order);
    if (lof_method(head->options.method)->compares == LOF_COMPARES_NOTHING)
        return;
    DOUBLE(fitted->unit, "unit", RANGE(DBL_MIN, 1));
    DOUBLES(fitted->densities, "densities", RANGE(0, INFINITY), count, levels, parts->point_order);
    if (lof_method(head->options.method)->is_probability)
        DOUBLES(fitted->spreads, "LoOP spreads", MAGNITUDE, 1, levels, NULL);
}

static void transfer_neighbors(LofCodec *codec, LofModelParts *parts)
{
    LofModel *head = &parts->head;
    transfer_counts(codec, head);
    transfer_fields(codec, head, head->rows > 0);
    parts->calibration.cut = head->cut;
    if (head->points > 0) {
        transfer_calibration(codec, head, &parts->calibration);
        transfer_space(codec, head, &parts->space);
        transfer_points(codec, parts);
    }
}

bool lof_model_transfer(LofCodec *codec, LofModelParts *parts)
{
    LofModel *head = &parts->head;
    if (parts->version >= 2)
        transfer_kind(codec, head);
    transfer_options(codec, &head->options);
    if (head->options.detector == LOF_DETECTOR_AUTO)
        transfer_auto(codec, head);
    else
        transfer_neighbors(codec, parts);
    return lof_codec_require(codec, "length",
                             codec->mode == LOF_CODEC_MEASURE || codec->position == codec->size);
}
