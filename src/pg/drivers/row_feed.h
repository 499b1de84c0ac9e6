/*
 * Returns a table function's rows one to a call.
 *
 * The executor copies the whole result of a function in FROM through a tuplestore, which can take
 * longer than scoring it. So the user calls a SQL function, for the planner to inline, which calls
 * the C function in its select list. That returns one expanded record over and over, whose fields
 * the executor reads in place. It must then do what the tuplestore would: answer a rescan without
 * reading the table again.
 */
#ifndef LOF_PG_ROW_FEED_H
#define LOF_PG_ROW_FEED_H

#include "pg/runtime/compat.h"

typedef struct RowSource {
    int fields;
    void *(*create)(MemoryContext owner);

    /* Reads the table, ready for the first row. The call's fn_extra is free for the table driver.
     */
    void (*load)(void *rows, FunctionCallInfo fcinfo);

    /* False if the rows are no longer held, and must be loaded again. */
    bool (*rewind)(void *rows);

    /* False after the last row. It may allocate the values in the current context. */
    bool (*next)(void *rows, Datum *values, bool *nulls);

    /* Runs before each load, and when the query ends without an error. */
    void (*clear)(void *rows);
} RowSource;

/* The whole body of the SQL-callable function. */
Datum row_feed(FunctionCallInfo fcinfo, const RowSource *source);

#endif
