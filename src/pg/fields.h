/* What a features argument is made of: one field for a vector, or one for each column of a row. */
#ifndef LOF_PG_FIELDS_H
#define LOF_PG_FIELDS_H

#include "pg/compat.h"

#include "nodes/execnodes.h"

#include "pg/numbers.h"

typedef struct Field {
    const char *name;         /* NULL for a vector that is not a table's column */
    const NumberType *number; /* of the value or its elements, after the cast */
    bool is_array;            /* after the cast */
    bool is_untyped;          /* a literal, whose value is a C string */
    ExprState *cast;          /* NULL if none is needed */
    int position;             /* among the values of a row */
} Field;

/* Looks up the catalogs once: keep one for a call site. */
typedef struct FeatureType {
    MemoryContext context;
    bool is_row;
    int count; /* 0 for an anonymous row, until the first has been seen */
    Field *fields;
    ExprContext *cast_context;

    /* For splitting composite values. */
    TupleDesc descriptor;
    uint64 definition; /* the type cache's number for the descriptor, which ALTER changes */
    Datum *values;
    bool *nulls;
} FeatureType;

/*
 * These allocate in the current context, and raise an error for a type that cannot be a feature.
 * UNKNOWNOID stands for an untyped literal, whose values are C strings. `name` may be NULL.
 */
FeatureType *feature_type_create(Oid declared, const char *name);

/* A row whose columns come already split, at these positions of a tuple. */
FeatureType *feature_type_of_columns(TupleDesc descriptor, const int *positions, int count);

/* Forgets the columns of a row type that has been altered. No Features may be using them. */
void feature_type_refresh(FeatureType *type);

/* Splits a composite value into type->values and type->nulls. */
void feature_type_split(FeatureType *type, Datum row);

/* Applies the field's cast, in the current context. */
NullableDatum field_cast(const FeatureType *type, const Field *field, Datum value);

/* Whether a column of this type is a number, money or a vector. */
bool type_is_quantity(Oid type);

#endif
