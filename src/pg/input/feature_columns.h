/* The names, types and subscripts of the columns of collected features. */
#ifndef LOF_PG_FEATURE_COLUMNS_H
#define LOF_PG_FEATURE_COLUMNS_H

#include "pg/runtime/compat.h"

#include "pg/input/collect.h"

/* One column of the matrix. */
typedef struct FeatureColumn {
    const char *name; /* of its field; NULL for a vector that is not a table's column */
    Oid type;         /* of the value or element, as in numbers.h; text for a category */
    bool is_element;
    int32 subscript;
} FeatureColumn;

/* Describes each of the matrix's columns, in the current context. */
FeatureColumn *features_columns(const Features *features);

/* The same, with the subscripts of one row's own arrays. */
FeatureColumn *features_row_columns(const Features *features, int32 row);

/* Where a field begins among the matrix's columns. */
int32 features_first_column(const Features *features, int32 field);

#endif
