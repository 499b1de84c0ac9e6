#include "pg/input/collect.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "core/base/numbers.h"
#include "pg/input/feature_checks.h"
#include "pg/input/float4_matrix.h"
#include "pg/values/vectors.h"

static const char ragged[] = "arrays of differing lengths";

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
    return unlikely(features->staged) ? features->staged
                                      : row_at(features, features->rows.count - 1);
}

static size_t row_bytes(const Features *features)
{
    return features->rows.dims * (unlikely(features->staged) ? sizeof(float) : sizeof(double));
}

static void fill_missing(double *values, int32 count)
{
    for (int32 i = 0; i < count; i++)
        values[i] = NAN;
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
                errdetail("There are %zu in %s.", old_dims + extra, features_place(features, NULL)),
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

static bool can_be_code(const Field *field)
{
    Oid type = field->is_array || field->cast ? InvalidOid : field->number->oid;

    return field->is_untyped || type == INT2OID || type == INT4OID || type == INT8OID ||
           type == NUMERICOID;
}

static void prepare_for_auto(Features *features)
{
    const FeatureType *type = features->type;

    features->left_out = MemoryContextAllocZero(features->owner, type->count * sizeof(char *));
    features->categories =
        MemoryContextAllocZero(features->owner, type->count * sizeof(Categories *));
    for (int i = 0; i < type->count; i++) {
        const Field *field = &type->fields[i];
        FieldRule rule =
            features->rules ? features->rules[i] : (FieldRule){.ignores_case = field->ignores_case};

        if (rule.is_unread)
            features->left_out[i] = ragged;
        if (field->is_category || (rule.is_code && can_be_code(field)))
            features->categories[i] =
                categories_create(features->owner, getBaseType(field->type), rule.ignores_case);
    }
}

static inline Categories *categories_of(const Features *features, int field)
{
    return features->categories ? features->categories[field] : NULL;
}

static void lay_out_fields(Features *features)
{
    const FeatureType *type = features->type;

    feature_type_check(type, &features->options);
    if (features->options.detector == LOF_DETECTOR_AUTO)
        prepare_for_auto(features);
    features->widths = MemoryContextAlloc(features->owner, type->count * sizeof(int32));
    features->lower_bounds = MemoryContextAlloc(features->owner, type->count * sizeof(int32));
    for (int i = 0; i < type->count; i++) {
        features->widths[i] = type->fields[i].is_array && !categories_of(features, i) ? 0 : 1;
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

static inline bool is_left_out(const Features *features, int field)
{
    return features->left_out && features->left_out[field];
}

/* Makes it an array that was always NULL, so that the length that came first leaves no trace. */
static void drop_field(Features *features, int field, int32 at)
{
    size_t old_dims = features->rows.dims;
    int32 width = Max(features->widths[field], 1);

    features->rows.dims -= width - 1;
    for (int32 row = 0; row < features->rows.count; row++) {
        const double *from = (double *) features->matrix.data + row * old_dims;
        double *to = row_at(features, row);

        CHECK_FOR_INTERRUPTS();
        memmove(to, from, at * sizeof(double));
        to[at] = NAN;
        memmove(to + at + 1, from + at + width, (old_dims - at - width) * sizeof(double));
    }
    features->matrix.size = features->rows.count * row_bytes(features);
    features->widths[field] = 0;
    features->left_out[field] = ragged;
}

static void accept_shape(Features *features, int field, int32 first_column, Vector vector)
{
    const char *name = features->type->fields[field].name;
    const char *what = features->are_scores ? "scores" : "features";

    if (vector.dimensions != 1)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                vector.dimensions == 0 ? errmsg("array of %s is empty", what)
                                       : errmsg("array of %s is nested", what),
                errdetail("The array is in %s.", features_place(features, name)),
                errhint("Pass a one-dimensional array for each row, or NULL if it is missing."));
    if (features->widths[field] != 0)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
                errmsg("arrays of %s differ in length", what),
                errdetail("The length is %d in %s, but %d in earlier rows.", vector.length,
                          features_place(features, name), features->widths[field]),
                errhint("Give every row the same %s, with NULL for a missing one.", what));
    set_width(features, field, first_column, vector.length);
    features->lower_bounds[field] = vector.lower_bound;
}

static pg_noinline void keep_lower_bound(Features *features, int field, int32 lower_bound)
{
    size_t gap =
        features_shift_offset(features, features->rows.count - 1, field) - features->shifts.size;

    memset(buffer_extend(&features->shifts, gap + sizeof(int32)), 0, gap);
    ((int32 *) (features->shifts.data + features->shifts.size))[-1] =
        lower_bound - features->lower_bounds[field];
}

static pg_attribute_always_inline void read_field(Features *features, int index, int32 column,
                                                  NullableDatum datum)
{
    const Field *field = &features->type->fields[index];
    Categories *categories = categories_of(features, index);

    if (unlikely(field->cast && !datum.isnull && !categories))
        datum = field_cast(features->type, field, datum.value);
    if (unlikely(datum.isnull || (field->is_array && is_left_out(features, index)))) {
        fill_missing(last_row(features) + column, Max(features->widths[index], 1));
    } else if (categories) {
        last_row(features)[column] = categories_code(categories, datum.value);
    } else if (field->is_array) {
        Vector vector = vector_open(datum.value);
        bool is_new_shape = vector.dimensions != 1 || vector.length != features->widths[index];

        if (unlikely(is_new_shape && features->drops_ragged) &&
            (vector.dimensions != 1 || features->widths[index] != 0)) {
            drop_field(features, index, column);
            return;
        }
        if (unlikely(is_new_shape))
            accept_shape(features, index, column, vector);
        if (unlikely(vector.lower_bound != features->lower_bounds[index]))
            keep_lower_bound(features, index, vector.lower_bound);
        vector_read(vector, field->number, last_row(features) + column);
    } else {
        last_row(features)[column] = field->number->read(datum.value);
    }
}

static inline void begin_row(Features *features)
{
    check_row_count((int64) features->rows.count + 1);
    if (unlikely(features->matrix.size + row_bytes(features) > features->matrix.capacity))
        float4_matrix_consider(features, features->rows.count + 1);
    buffer_extend(&features->matrix, row_bytes(features));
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

static inline void end_row(Features *features)
{
    const double *row = last_row(features);

    if (unlikely(!all_finite(row, features->rows.dims) ||
                 features->options.metric == LOF_HAVERSINE ||
                 features->options.missing == LOF_MISSING_ERROR))
        features_check_row(features, row);
    if (unlikely(features->staged))
        float4_matrix_store(features, features->rows.count - 1, row);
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
    float4_matrix_consider(features, count);

    size_t bytes = count * row_bytes(features);

    if (bytes > features->matrix.capacity)
        buffer_grow(&features->matrix, bytes);
}

void features_forget(Features *features, int32 count)
{
    float4_matrix_widen(features);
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

const LofRows *features_rows_as_held(Features *features)
{
    /* Every row was NULL, but the core still expects a latitude and a longitude. */
    if (features->options.metric == LOF_HAVERSINE && features->rows.dims == 1) {
        insert_columns(features, 0, 1);
        if (features->widths)
            features->widths[0] = 2;
    }
    features->rows.values = features->staged ? NULL : row_at(features, 0);
    features->rows.float4s.values = features->staged ? (float *) features->matrix.data : NULL;
    return &features->rows;
}

const LofRows *features_rows(Features *features)
{
    float4_matrix_widen(features);
    return features_rows_as_held(features);
}

const double *features_row(const Features *features, int32 row)
{
    return features->staged
               ? float4_matrix_read(features, row, palloc(features->rows.dims * sizeof(double)))
               : row_at(features, row);
}

void features_warn(const Features *features, LofCounts counts, CallState *call_state)
{
    if (counts.missing > 0)
        call_warn_missing(call_state, counts.missing, features->rows.count);
    if (counts.too_few && counts.usable > 0)
        call_warn_too_few(call_state, counts.usable, &features->options);
}
