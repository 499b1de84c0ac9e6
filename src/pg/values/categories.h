/* Numbers the different values of a column of text, enums, codes or the like. */
#ifndef LOF_PG_CATEGORIES_H
#define LOF_PG_CATEGORIES_H

#include "pg/runtime/compat.h"

#include "core/auto/auto.h"

typedef struct Categories Categories;

/* Whether a base type that is no number names things, as text, enums, uuid and inet do. */
bool type_is_category(Oid base_type);

/* Whether a column's own equality does. */
bool type_ignores_case(Oid type, Oid collation);

/* A value's text in the form that equal values share: 1.0 becomes 1, and padding goes. */
LofAutoLabel canonical_text(Oid base_type, bool ignores_case, const char *bytes, int length);

/* Freed with the owner. UNKNOWNOID stands for untyped literals. */
Categories *categories_create(MemoryContext owner, Oid base_type, bool ignores_case);
bool categories_ignore_case(const Categories *categories);

/* From 0, in order of first sight. It may leave garbage in the current context. */
int32 categories_code(Categories *categories, Datum value);

/* Gives the next code to a value that is known to be new. Never mix this with the above. */
int32 categories_append(Categories *categories, Datum value);

/* By code. A label is the value's text in UTF-8, so that a model means the same in any database. */
const LofAutoLabel *categories_labels(const Categories *categories, int32 *count);

/* A label's text in the database's encoding, with "..." where it was cut. It may be any bytes. */
char *label_text(LofAutoLabel label);

#endif
