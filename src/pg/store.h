/* Keeps some columns of each tuple as they came, in counted memory. */
#ifndef LOF_PG_STORE_H
#define LOF_PG_STORE_H

#include "pg/compat.h"

#include "access/tupdesc.h"

#include "pg/memory.h"

/* Columns of a tuple, by position from 0. */
typedef struct Selection {
    int count;
    int *positions;
} Selection;

typedef struct Store {
    TupleDesc descriptor;
    Selection columns;
    ByteBuffer cells; /* a NullableDatum for each column of each row */
    ByteBuffer bytes; /* values passed by reference; their cells hold offsets */
} Store;

/* Freed with the owner. It borrows the descriptor and the positions. */
Store *store_create(MemoryContext owner, TupleDesc descriptor, Selection columns);

/* For the first column alone. */
Store *store_create_single(MemoryContext owner, TupleDesc descriptor);

/* A value stored out of line stays there, so read it back under the same snapshot. */
void store_add(Store *store, const Datum *values, const bool *nulls);

/* `column` counts within the selection. The value is valid until the next row is added. */
NullableDatum store_get(const Store *store, int32 row, int column);

static inline Form_pg_attribute store_attribute(const Store *store, int column)
{
    return TupleDescAttr(store->descriptor, store->columns.positions[column]);
}

#endif
