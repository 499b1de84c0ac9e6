/* Keys and partitions as text that no display setting changes. */
#ifndef LOF_PG_KEYS_H
#define LOF_PG_KEYS_H

#include "pg/runtime/compat.h"

#include "pg/values/datum_buffer.h"

typedef struct KeyFormat KeyFormat;

/* Looks up the catalogs once, and allocates in the current context. */
KeyFormat *key_format_create(TupleDesc descriptor, Selection columns);

/*
 * The same, but for telling groups apart: equal values get one text, whatever their spelling.
 * `ignores_case` is by column, or NULL to go by their types.
 */
KeyFormat *key_format_canonical(TupleDesc descriptor, Selection columns, const bool *ignores_case);

/*
 * A row of a store of those columns, as text in the current context: one column gives text that
 * casts back to its type, several give a JSON array, and none give NULL.
 */
NullableDatum key_text(KeyFormat *format, const DatumBuffer *datums, int32 row);

#endif
