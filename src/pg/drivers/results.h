/* The rows that a set-returning function gives back. */
#ifndef LOF_PG_RESULTS_H
#define LOF_PG_RESULTS_H

#include "pg/runtime/compat.h"

#include "utils/tuplestore.h"

typedef struct Results {
    Tuplestorestate *rows;
    TupleDesc descriptor;
    MemoryContext scratch; /* make a row's values here: results_add() resets it */
    Datum *values;
    bool *nulls;
} Results;

/* The function then adds its rows and returns (Datum) 0. */
Results *results_begin(FunctionCallInfo fcinfo);

static inline void results_set(Results *results, int column, NullableDatum value)
{
    results->values[column] = value.value;
    results->nulls[column] = value.isnull;
}

/* Adds the row in `values` and `nulls`, and checks for interrupts. */
void results_add(Results *results);

#endif
