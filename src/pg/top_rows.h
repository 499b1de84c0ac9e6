/* The highest-scoring rows of a table's partition. */
#ifndef LOF_PG_TOP_ROWS_H
#define LOF_PG_TOP_ROWS_H

#include "pg/compat.h"

#include "pg/table.h"

/* As a limit: every flagged row, and no other. */
#define ALL_FLAGGED (-1)

typedef struct TopRows {
    int32 count;
    int32 *rows; /* highest score first, and equal ones as they were read */
} TopRows;

/* The limit that an argument named top asks for. */
int32 top_limit(NullableDatum top);

/* The result lives in the partition's environment. */
TopRows top_rows(const TablePartition *partition, int32 limit);

#endif
