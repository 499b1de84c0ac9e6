/*
 * The rows of lof_table, packed, from when they are scored until the query ends. They stay in
 * counted memory while that is plentiful, and the rest go to a tuplestore.
 */
#ifndef LOF_PG_SCORED_ROWS_H
#define LOF_PG_SCORED_ROWS_H

#include "pg/runtime/compat.h"

#include "pg/drivers/table.h"

typedef struct ScoredRows ScoredRows;

typedef struct ScoredRow {
    NullableDatum key;
    NullableDatum partition;
    const LofDetail *detail;
} ScoredRow;

/* The owner frees the memory. Unless an error comes first, clear the rows to close their file. */
ScoredRows *scored_rows_create(MemoryContext owner);
void scored_rows_clear(ScoredRows *rows);

/* Adds the source's rows. The partition must be ranked. */
void scored_rows_add(ScoredRows *rows, TablePartition *partition);

void scored_rows_rewind(ScoredRows *rows);

/* False after the last. The row is valid until the next call. */
bool scored_rows_next(ScoredRows *rows, ScoredRow *row);

#endif
