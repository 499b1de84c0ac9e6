/*
 * The whole of any row that a scan has seen, for the few that are returned. Of a table's rows only
 * the addresses are kept. A view may give other rows when it is read again, so its rows are kept.
 */
#ifndef LOF_PG_SOURCE_ROWS_H
#define LOF_PG_SOURCE_ROWS_H

#include "pg/runtime/compat.h"

#include "utils/rel.h"

#include "pg/values/datum_buffer.h"

typedef struct SourceRows {
    TupleDesc descriptor; /* every column that the caller may read */
    List *kept_columns;   /* the attnums that the scan must keep of each row */
    bool keeps_addresses;
} SourceRows;

SourceRows *source_rows_create(Relation source);

/*
 * A value for each column of the descriptor, which lasts as long as both `kept` and the
 * current context. Call it within the statement that made the scan.
 */
NullableDatum *source_rows_get(const SourceRows *rows, const DatumBuffer *kept, int32 row);

#endif
