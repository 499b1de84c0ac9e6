#include "pg/input/feature_checks.h"

#include <math.h>

#include "pg/input/feature_columns.h"

char *features_place(const Features *features, const char *column)
{
    char *where = features->name_row
                      ? features->name_row(features->name_row_arg)
                      : psprintf("row %d", features->forgotten + features->rows.count);

    return column ? psprintf("column \"%s\" of %s", column, where) : where;
}

static char *place_of_column(Features *features, int32 index)
{
    FeatureColumn column = features_row_columns(features, features->rows.count - 1)[index];
    char *where = features_place(features, column.name);

    return column.is_element ? psprintf("element %d of %s", column.subscript, where) : where;
}

static void refuse_missing(const char *detail)
{
    ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("a feature is missing"),
            errdetail("%s", detail),
            errhint("Filter such rows out, or set missing to 'skip' or 'median'."));
}

/* Under method auto, a NULL category is a value, and a column that is left out holds only gaps. */
static bool may_be_missing(const Features *features, int32 column)
{
    if (!features->categories)
        return false;

    int field = 0;

    while ((column -= Max(features->widths[field], 1)) >= 0)
        field++;
    return features->categories[field] || features->left_out[field];
}

static void check_value(Features *features, int32 column, double value)
{
    if (isinf(value) && !features->are_scores && features->options.detector != LOF_DETECTOR_AUTO)
        ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
                errmsg("features must be finite"),
                errdetail("The value in %s is infinite, or too large for double precision.",
                          place_of_column(features, column)),
                errhint("Filter such rows out, or replace the value with NULL."));
    if (isnan(value) && features->options.missing == LOF_MISSING_ERROR &&
        !may_be_missing(features, column))
        refuse_missing(
            psprintf("The value in %s is NULL or NaN.", place_of_column(features, column)));
}

static void check_position(Features *features, const double *row)
{
    bool length_known = features->widths && features->widths[0] != 0;

    if (features->rows.dims > 2 || (features->rows.dims < 2 && length_known))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("metric \"haversine\" needs two features"),
                errdetail("The count is %d in %s.", features->rows.dims,
                          features_place(features, NULL)),
                errhint("Pass latitude and longitude, in degrees."));
    if (fabs(row[0]) > 90)
        ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
                errmsg("latitude %.15g is not between -90 and 90", row[0]),
                errdetail("The value is in %s.", place_of_column(features, 0)),
                errhint("Pass latitude first and longitude second, in degrees."));
}

static void check_direction(const Features *features, const double *row)
{
    for (int32 i = 0; i < features->rows.dims; i++)
        if (row[i] != 0)
            return;
    refuse_missing(psprintf("The features of %s are all zero, which has no cosine distance.",
                            features_place(features, NULL)));
}

void features_check_row(Features *features, const double *row)
{
    const LofOptions *options = &features->options;

    for (int32 i = 0; i < features->rows.dims; i++)
        check_value(features, i, row[i]);
    if (options->metric == LOF_HAVERSINE)
        check_position(features, row);
    if (options->metric == LOF_COSINE && options->missing == LOF_MISSING_ERROR &&
        options->scale == LOF_SCALE_NONE)
        check_direction(features, row);
}
