/* The one query that serves a table function, and where each part of a row is in its result. */
#ifndef LOF_PG_TABLE_QUERY_H
#define LOF_PG_TABLE_QUERY_H

#include "pg/runtime/compat.h"

#include "pg/table/column_choice.h"
#include "pg/table/source_rows.h"
#include "pg/values/datum_buffer.h"

typedef enum TableSide {
    SIDE_SOURCE,
    SIDE_REFERENCE,
    SIDE_COUNT
} TableSide;

typedef struct TableRequest {
    Oid source;
    Oid reference; /* InvalidOid if there is none */

    /* Text, or NULL for the default. */
    NullableDatum columns;
    NullableDatum key_columns;
    NullableDatum partition_by;

    bool takes_any_type; /* as in ColumnRequest */
    bool wants_reference_keys;
    bool names_nearest_rows; /* of a vector: it takes the reference's keys, if there are any */
    bool wants_data;
} TableRequest;

typedef struct TableQuery {
    char *sql; /* its rows come grouped by partition */
    ColumnChoice choice;
    Selection features[SIDE_COUNT];
    Selection keys[SIDE_COUNT];
    Selection partition;
    SourceRows *source_rows; /* NULL unless data is wanted */
    Selection data;          /* what those keep of each row */
    int is_reference;        /* the position of a boolean, or -1 without a reference */
} TableQuery;

/* Locks the relations and resolves the names. */
TableQuery table_query_build(const TableRequest *request);

#endif
