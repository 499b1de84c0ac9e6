/* Keeps some columns of each tuple as they came, in counted memory. */
#ifndef LOF_PG_DATUM_BUFFER_H
#define LOF_PG_DATUM_BUFFER_H

#include "pg/runtime/compat.h"

#include "access/tupdesc.h"

#include "pg/runtime/memory.h"

/* Columns of a tuple, by position from 0. */
typedef struct Selection {
    int count;
    int *positions;
} Selection;

/* Where a column is in a record. For a value of variable length, the cell holds an offset. */
typedef struct DatumCell {
    uint32 offset;
    int16 length;
    bool is_by_value;
    uint8 alignment;
} DatumCell;

typedef struct DatumBuffer {
    TupleDesc descriptor;
    Selection columns;
    ByteBuffer records; /* one for each row, with each value at its own width */
    ByteBuffer bytes;   /* the values of variable length */
    size_t record_size;
    size_t nulls_offset;
    DatumCell cells[FLEXIBLE_ARRAY_MEMBER];
} DatumBuffer;

/* Freed with the owner. It borrows the descriptor and the positions. */
DatumBuffer *datums_create(MemoryContext owner, TupleDesc descriptor, Selection columns);

/* For the first column alone. */
DatumBuffer *datums_create_single(MemoryContext owner, TupleDesc descriptor);

/* A value stored out of line stays there, so read it back under the same snapshot. */
void datums_add(DatumBuffer *datums, const Datum *values, const bool *nulls);

/* `column` counts within the selection. The value is valid until the next row is added. */
NullableDatum datums_get(const DatumBuffer *datums, int32 row, int column);

static inline Form_pg_attribute datums_attribute(const DatumBuffer *datums, int column)
{
    return TupleDescAttr(datums->descriptor, datums->columns.positions[column]);
}

/* Comma-separated, in the current context. NULL if there are none. */
char *datums_column_names(const DatumBuffer *datums);

#endif
