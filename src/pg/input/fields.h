/* What a features argument is made of: one field for a vector, or one for each column of a row. */
#ifndef LOF_PG_FIELDS_H
#define LOF_PG_FIELDS_H

#include "pg/runtime/compat.h"

#include "nodes/execnodes.h"

#include "core/base/options.h"
#include "pg/values/numbers.h"
#include "pg/values/row_type.h"

typedef struct Field {
    const char *name;         /* NULL for a vector that is not a table's column */
    const NumberType *number; /* of the value or its elements, after the cast; NULL for none */
    Oid type;                 /* as declared */
    bool is_category;         /* by its type */
    bool ignores_case;        /* by its type and collation */
    bool is_array;            /* after the cast */
    bool is_untyped;          /* a literal, whose value is a C string */
    ExprState *cast;          /* NULL if none is needed */
    int position;             /* among the values of a row */
} Field;

/* Looks up the catalogs once: keep one for a call site. */
typedef struct FeatureType {
    MemoryContext context;
    Oid user;          /* whose right to the casts was checked */
    uint64 generation; /* of the casts */
    bool is_row;
    bool is_anonymous; /* declared as record */
    int count;         /* 0 for an anonymous row, until the first has been seen */
    Field *fields;
    ExprContext *cast_context;

    /* For splitting composite values. */
    RowType row;
    Datum *values;
    bool *nulls;
} FeatureType;

/*
 * These allocate in the current context. UNKNOWNOID stands for an untyped literal, whose values are
 * C strings. `name` may be NULL.
 */
FeatureType *feature_type_create(Oid declared, Oid collation, const char *name);

/* A row whose columns come already split, at these positions of a tuple. */
FeatureType *feature_type_of_columns(TupleDesc descriptor, const int *positions, int count);

/* Some of a row's fields, by their places. Its rows must be split by the whole type. */
FeatureType *feature_type_select(const FeatureType *type, const int *places, int count);

/* The place of the field with this name, or -1. The search begins at `likely`. */
int feature_type_find(const FeatureType *type, const char *name, int likely);

/* Raises an error for a field that the options' detector cannot read. */
void feature_type_check(const FeatureType *type, const LofOptions *options);

/* The type itself, or a new one for anonymous rows, whose columns may differ between groups. */
FeatureType *feature_type_for_group(FeatureType *type, MemoryContext owner);

/* Whether the type is still what a new one would be, once it had seen this value. */
bool feature_type_serves(const FeatureType *type, NullableDatum value);

/* Splits a composite value into type->values and type->nulls. */
void feature_type_split(FeatureType *type, Datum row);

/* Applies the field's cast, in the current context. */
NullableDatum field_cast(const FeatureType *type, const Field *field, Datum value);

/* Whether a column of this type is a number, money or a vector. */
bool type_is_quantity(Oid type);

/* Whether it is that, a boolean, a time or a category. */
bool type_is_feature(Oid type);

#endif
