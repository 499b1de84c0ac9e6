/* Collects the features of a partition's rows as the core's matrix, refusing bad input. */
#ifndef LOF_PG_COLLECT_H
#define LOF_PG_COLLECT_H

#include "pg/runtime/compat.h"

#include "core/base/options.h"
#include "pg/input/fields.h"
#include "pg/input/groups.h"
#include "pg/runtime/call_state.h"
#include "pg/runtime/memory.h"

/* New rows are read as their history was, whatever their own types. */
typedef struct FieldRule {
    bool is_code; /* whole numbers and untyped literals are categories */
    bool ignores_case;
    bool is_unread; /* its arrays count as NULL */
} FieldRule;

typedef struct Features {
    FeatureType *type;
    LofOptions options;
    bool are_scores;    /* of detectors, rather than features: they may be infinite */
    bool is_expendable; /* nothing reads the matrix once it has been scored */
    MemoryContext owner;
    ByteBuffer matrix;
    LofRows rows; /* `values` is set by features_rows() */
    int32 forgotten;

    /* A large matrix of `real` is held in float4. A row is then read into `staged`, and stored. */
    double *staged;
    bool needs_float8;

    /*
     * Each field's columns. An array that has only been NULL so far has width 0 and one column
     * of NaN, and gets its other columns when its length is known. NULL before the first value.
     */
    int32 *widths;

    /*
     * Arrays need not begin at subscript 1. Each field's first array gives its lower bound, and
     * `shifts` has an int32 for each field of each row, as far as the last that departs from it.
     */
    int32 *lower_bounds;
    ByteBuffer shifts;

    /* For method auto. A category takes one column of the matrix, which holds its code. */
    Categories **categories; /* by field, with NULL for a number */
    const FieldRule *rules;  /* by field, or NULL to go by their types */
    bool are_default;        /* the caller did not choose the fields */
    bool drops_ragged; /* a field whose arrays differ in length is left out, rather than an error */
    const char **left_out; /* by field: why it proved to be of no use, or NULL */
    Groups *groups;        /* NULL if there are none */

    /* Names the row being added, for errors. Without it, that is "row" and its position. */
    char *(*name_row)(void *arg);
    void *name_row_arg;
} Features;

static inline size_t features_shift_offset(const Features *features, int32 row, int field)
{
    return ((size_t) row * features->type->count + field) * sizeof(int32);
}

static inline void check_row_count(int64 count)
{
    if (unlikely(count > LOF_MAX_ROWS))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("cannot score more than %d rows together", LOF_MAX_ROWS),
                errhint("Split the rows into partitions."));
}

/* Freed with the owner. Adding a row may leave garbage in the current context. */
Features *features_create(MemoryContext owner, FeatureType *type, const LofOptions *options);

/* Adds a row, from a value of the type given to feature_type_create(). */
void features_add(Features *features, Datum value, bool isnull);

/* Adds a row, from a tuple as described to feature_type_of_columns(). */
void features_add_columns(Features *features, const Datum *values, const bool *nulls);

/* Makes room for that many rows in all, at once. */
void features_reserve(Features *features, int32 count);

/* Drops the first rows, and all rows' own subscripts. Errors go on counting the rows. */
void features_forget(Features *features, int32 count);

/* Gives two collections the same columns, or raises an error. */
void features_match(Features *features, Features *reference);

/*
 * Gives a collection the widths of the `other`'s fields, where they are known, or raises an error.
 */
void features_conform(Features *features, const char *other, int count, const int32 *widths);
void features_refuse_mismatch(const char *other, const char *what, int32 count, int32 other_count)
    __attribute__((noreturn));

/* The matrix in float8, valid until the next change. */
const LofRows *features_rows(Features *features);

/* The matrix as it is held, which may be in float4. The function above is then a change. */
const LofRows *features_rows_as_held(Features *features);

/* One row of that, which may be a copy in the current context. */
const double *features_row(const Features *features, int32 row);

/* Gives the call's warnings about a scoring of these rows. */
void features_warn(const Features *features, LofCounts counts, CallState *call_state);

#endif
