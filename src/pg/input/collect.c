#include "pg/input/collect.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "core/base/numbers.h"
#include "pg/input/vectors.h"
#include "pg/runtime/host.h"

#define ANY_ROW (-1)

Features *features_create(MemoryContext owner, FeatureType *type, const LofOptions *options)
{
    Features *features = MemoryContextAlloc(owner, sizeof(Features));

    *features = (Features){.type = feature_type_for_group(type, owner),
                           .options = *options,
                           .owner = owner,
                           .rows.dims = 1};
    buffer_init(&features->shifts, owner);
    buffer_init(&features->matrix, owner);
    return features;
}

static double *row_at(const Features *features, int32 row)
{
    return (double *) features->matrix.data + (size_t) row * features->rows.dims;
}

static double *last_row(const Features *features)
{
    return row_at(features, features->rows.count - 1);
}

static void fill_missing(double *values, int32 count)
{
    for (int32 i = 0; i < count; i++)
        values[i] = NAN;
}

/* Where in the last row a fault lies, as in `column "a" of row 7`. */
static char *place(const Features *features, const char *column)
{
    char *where = features->name_row
                      ? features->name_row(features->name_row_arg)
                      : psprintf("row %d", features->forgotten + features->rows.count);

    return column ? psprintf("column \"%s\" of %s", column, where) : where;
}

static char *place_of_column(Features *features, int32 index)
{
    FeatureColumn column = features_row_columns(features, features->rows.count - 1)[index];
    char *where = place(features, column.name);

    return column.is_element ? psprintf("element %d of %s", column.subscript, where) : where;
}

/* Makes room for more columns in every row so far, and leaves them missing. */
static void insert_columns(Features *features, int32 at, int32 extra)
{
    size_t old_dims = features->rows.dims;

    if (extra == 0)
        return;
    if (old_dims + extra > LOF_MAX_DIMS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("features cannot have more than %d dimensions", LOF_MAX_DIMS),
                errdetail("There are %zu in %s.", old_dims + extra, place(features, NULL)),
                errhint("Pass one array for each row, not one for the whole table."));
    buffer_extend(&features->matrix, (size_t) features->rows.count * extra * sizeof(double));
    features->rows.dims += extra;
    for (int32 row = features->rows.count - 1; row >= 0; row--) {
        const double *from = (double *) features->matrix.data + row * old_dims;
        double *to = row_at(features, row);

        CHECK_FOR_INTERRUPTS();
        memmove(to + at + extra, from + at, (old_dims - at) * sizeof(double));
        memmove(to, from, at * sizeof(double));
        fill_missing(to + at, extra);
    }
}

static void lay_out_fields(Features *features)
{
    const FeatureType *type = features->type;

    features->widths = MemoryContextAlloc(features->owner, type->count * sizeof(int32));
    features->lower_bounds = MemoryContextAlloc(features->owner, type->count * sizeof(int32));
    for (int i = 0; i < type->count; i++) {
        features->widths[i] = type->fields[i].is_array ? 0 : 1;
        features->lower_bounds[i] = 1;
    }
    /* Any earlier rows were NULL, and features_rows() may have made them wider than one column. */
    features->rows.dims = 1;
    features->matrix.size = features->rows.count * sizeof(double);
    insert_columns(features, 0, type->count - 1);
}

static void set_width(Features *features, int field, int32 first_column, int32 width)
{
    insert_columns(features, first_column, width - 1);
    features->widths[field] = width;
}

static void accept_shape(Features *features, int field, int32 first_column, Vector vector)
{
    const char *name = features->type->fields[field].name;
    const char *what = features->are_scores ? "scores" : "features";

    if (vector.dimensions != 1)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                vector.dimensions == 0 ? errmsg("array of %s is empty", what)
                                       : errmsg("array of %s is nested", what),
                errdetail("The array is in %s.", place(features, name)),
                errhint("Pass a one-dimensional array for each row, or NULL if it is missing."));
    if (features->widths[field] != 0)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("arrays of %s differ in length", what),
                errdetail("The length is %d in %s, but %d in earlier rows.", vector.length,
                          place(features, name), features->widths[field]),
                errhint("Give every row the same %s, with NULL for a missing one.", what));
    set_width(features, field, first_column, vector.length);
    features->lower_bounds[field] = vector.lower_bound;
}

static size_t shift_offset(const Features *features, int32 row, int field)
{
    return ((size_t) row * features->type->count + field) * sizeof(int32);
}

static pg_noinline void keep_lower_bound(Features *features, int field, int32 lower_bound)
{
    size_t gap = shift_offset(features, features->rows.count - 1, field) - features->shifts.size;

    memset(buffer_extend(&features->shifts, gap + sizeof(int32)), 0, gap);
    ((int32 *) (features->shifts.data + features->shifts.size))[-1] =
        lower_bound - features->lower_bounds[field];
}

static int32 lower_bound_in_row(const Features *features, int32 row, int field)
{
    size_t offset = shift_offset(features, row, field);
    bool has_shift = row != ANY_ROW && offset < features->shifts.size;

    return features->lower_bounds[field] +
           (has_shift ? *(int32 *) (features->shifts.data + offset) : 0);
}

static pg_attribute_always_inline void read_field(Features *features, int index, int32 column,
                                                  NullableDatum datum)
{
    const Field *field = &features->type->fields[index];

    if (unlikely(field->cast && !datum.isnull))
        datum = field_cast(features->type, field, datum.value);
    if (unlikely(datum.isnull)) {
        fill_missing(last_row(features) + column, Max(features->widths[index], 1));
    } else if (field->is_array) {
        Vector vector = vector_open(datum.value);

        if (unlikely(vector.dimensions != 1 || vector.length != features->widths[index]))
            accept_shape(features, index, column, vector);
        if (unlikely(vector.lower_bound != features->lower_bounds[index]))
            keep_lower_bound(features, index, vector.lower_bound);
        vector_read(vector, field->number, last_row(features) + column);
    } else {
        last_row(features)[column] = field->number->read(datum.value);
    }
}

static void refuse_missing(const char *detail)
{
    ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("a feature is missing"),
            errdetail("%s", detail),
            errhint("Filter such rows out, or set missing to 'skip' or 'median'."));
}

static void check_value(Features *features, int32 column, double value)
{
    if (isinf(value) && !features->are_scores)
        ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
                errmsg("features must be finite"),
                errdetail("The value in %s is infinite, or too large for double precision.",
                          place_of_column(features, column)),
                errhint("Filter such rows out, or replace the value with NULL."));
    if (isnan(value) && features->options.missing == LOF_MISSING_ERROR)
        refuse_missing(
            psprintf("The value in %s is NULL or NaN.", place_of_column(features, column)));
}

static void check_position(Features *features, const double *row)
{
    bool length_known = features->widths && features->widths[0] != 0;

    if (features->rows.dims > 2 || (features->rows.dims < 2 && length_known))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("metric \"haversine\" needs two features"),
                errdetail("The count is %d in %s.", features->rows.dims, place(features, NULL)),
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
                            place(features, NULL)));
}

static inline void begin_row(Features *features)
{
    check_row_count((int64) features->rows.count + 1);
    buffer_extend(&features->matrix, features->rows.dims * sizeof(double));
    features->rows.count++;
    if (unlikely(!features->widths) && features->type->count > 0)
        lay_out_fields(features);
}

static inline bool all_finite(const double *values, int32 count)
{
    uint64 carries = 0;

    /* A short row was written a value at a time, and a vector load would wait for those writes. */
    if (count < 8) {
        int32 finite = 0;

        while (finite < count && isfinite(values[finite]))
            finite++;
        return finite == count;
    }
    for (int32 i = 0; i < count; i++)
        carries |= lof_exponent_carry(&values[i]);
    return carries <= PG_INT64_MAX;
}

static pg_noinline void check_closely(Features *features, const double *row)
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

static inline void end_row(Features *features)
{
    const double *row = last_row(features);

    if (unlikely(!all_finite(row, features->rows.dims) ||
                 features->options.metric == LOF_HAVERSINE ||
                 features->options.missing == LOF_MISSING_ERROR))
        check_closely(features, row);
}

void features_add_columns(Features *features, const Datum *values, const bool *nulls)
{
    const FeatureType *type = features->type;
    int32 column = 0;

    begin_row(features);
    for (int i = 0; i < type->count; i++) {
        int position = type->fields[i].position;

        read_field(features, i, column, (NullableDatum){values[position], nulls[position]});
        column += Max(features->widths[i], 1);
    }
    end_row(features);
}

void features_add(Features *features, Datum value, bool isnull)
{
    FeatureType *type = features->type;

    if (type->is_row && !isnull) {
        feature_type_split(type, value);
        features_add_columns(features, type->values, type->nulls);
        return;
    }
    begin_row(features);
    if (isnull)
        fill_missing(last_row(features), features->rows.dims);
    else
        read_field(features, 0, 0, (NullableDatum){.value = value});
    end_row(features);
}

void features_reserve(Features *features, int32 count)
{
    size_t bytes = (size_t) count * features->rows.dims * sizeof(double);

    if (bytes > features->matrix.capacity)
        buffer_grow(&features->matrix, bytes);
}

void features_forget(Features *features, int32 count)
{
    features->forgotten += count;
    features->shifts.size = 0;
    features->rows.count -= count;
    features->matrix.size = (size_t) features->rows.count * features->rows.dims * sizeof(double);
    memmove(row_at(features, 0), row_at(features, count), features->matrix.size);
}

void features_refuse_mismatch(const char *other, const char *what, int32 count, int32 other_count)
{
    ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("features do not match those of the %s", other),
            errdetail("The %s is %d, but %d in the %s.", what, count, other_count, other),
            errhint("Give new rows the same features as the %s.", other));
}

void features_conform(Features *features, const char *other, int count, const int32 *widths)
{
    int32 column = 0;

    if (count != features->type->count)
        features_refuse_mismatch(other, "number of columns", features->type->count, count);
    if (count > 0 && !features->widths)
        lay_out_fields(features);
    for (int i = 0; i < count; i++) {
        if (features->widths[i] == 0 && widths[i] != 0)
            set_width(features, i, column, widths[i]);
        if (features->widths[i] != widths[i] && widths[i] != 0)
            features_refuse_mismatch(other, "length", features->widths[i], widths[i]);
        column += Max(features->widths[i], 1);
    }
}

void features_match(Features *features, Features *reference)
{
    int count = reference->type->count;

    if (count > 0 && !reference->widths)
        lay_out_fields(reference);
    features_conform(features, "reference", count, reference->widths);
    features_conform(reference, "source", count, features->widths);
}

const LofRows *features_rows(Features *features)
{
    /* Every row was NULL, but the core still expects a latitude and a longitude. */
    if (features->options.metric == LOF_HAVERSINE && features->rows.dims == 1) {
        insert_columns(features, 0, 1);
        if (features->widths)
            features->widths[0] = 2;
    }
    features->rows.values = row_at(features, 0);
    return &features->rows;
}

FeatureColumn *features_row_columns(const Features *features, int32 row)
{
    FeatureColumn *columns = palloc(features->rows.dims * sizeof(FeatureColumn));
    int32 count = 0;

    for (int i = 0; features->widths && i < features->type->count; i++) {
        const Field *field = &features->type->fields[i];
        bool has_elements = field->is_array && features->widths[i] > (field->is_untyped ? 1 : 0);

        for (int32 j = 0; j < Max(features->widths[i], 1); j++)
            columns[count++] = (FeatureColumn){field->name, field->number->oid, has_elements,
                                               lower_bound_in_row(features, row, i) + j};
    }
    while (count < features->rows.dims)
        columns[count++] = (FeatureColumn){.type = FLOAT8OID};
    return columns;
}

FeatureColumn *features_columns(const Features *features)
{
    return features_row_columns(features, ANY_ROW);
}

void features_warn(const Features *features, LofCounts counts, CallState *call_state)
{
    if (counts.missing > 0)
        call_warn_missing(call_state, counts.missing, features->rows.count);
    if (counts.too_few && counts.usable > 0)
        call_warn_too_few(call_state, counts.usable, &features->options);
}

LofAnalysis *features_analyse(Features *features, LofEnv *env, CallState *call_state)
{
    LofAnalysis *analysis = (features->is_expendable ? lof_analyse_in_place : lof_analyse)(
        env, features_rows(features), &features->options);

    host_check(env);
    features_warn(features, lof_counts(analysis), call_state);
    return analysis;
}
