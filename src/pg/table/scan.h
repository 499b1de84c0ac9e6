/* Streams the rows of a query, run with the caller's privileges, row security and snapshot. */
#ifndef LOF_PG_SCAN_H
#define LOF_PG_SCAN_H

#include "pg/runtime/compat.h"

#include "access/tupdesc.h"

#include "pg/runtime/call_state.h"

typedef struct ScanVisitor {
    /* Runs in the context of scan_query()'s caller, with a descriptor that lives there. */
    void (*begin)(void *arg, TupleDesc descriptor);

    /* Runs in a scratch context that is reset after each row. */
    void (*row)(void *arg, const Datum *values, const bool *nulls);

    void *arg;
} ScanVisitor;

void scan_query(const char *sql, const ScanVisitor *visitor, CallState *call_state);

#endif
