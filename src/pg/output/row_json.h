/* A row as jsonb, whatever its columns hold. */
#ifndef LOF_PG_ROW_JSON_H
#define LOF_PG_ROW_JSON_H

#include "pg/runtime/compat.h"

#include "access/tupdesc.h"

typedef struct RowJson RowJson;

/* Looks up the catalogs once. It borrows the columns, and lives in the current context. */
RowJson *row_json_create(TupleDesc columns);

/*
 * As to_jsonb(), in the current context. A value becomes a string of its text if jsonb cannot hold
 * it, or if its cast to json is not trusted.
 */
Datum row_json(RowJson *json, const NullableDatum *row);

#endif
