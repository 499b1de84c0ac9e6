/*
 * The columns of composite values. A value names its type but not the layout it was made with,
 * and ALTER TYPE may change that while a cursor is open, so this refuses to guess.
 */
#ifndef LOF_PG_ROW_TYPE_H
#define LOF_PG_ROW_TYPE_H

#include "pg/runtime/compat.h"

#include "access/htup_details.h"
#include "utils/typcache.h"

typedef struct RowType {
    TupleDesc descriptor;
    const TypeCacheEntry *entry; /* NULL for an anonymous row, which cannot be altered */
    uint64 definition;           /* the entry's number for the descriptor, which ALTER changes */
} RowType;

/* Allocates in the current context, which must belong to the query that supplies the values. */
RowType row_type_lookup(Oid type, int32 typmod);

/* False once the type may have been altered. */
static inline bool row_type_is_current(const RowType *row)
{
    return !row->entry || row->entry->tupDesc_identifier == row->definition;
}

static inline bool row_type_describes(const RowType *row, HeapTupleHeader value)
{
    return row->descriptor && row->descriptor->tdtypeid == HeapTupleHeaderGetTypeId(value) &&
           row->descriptor->tdtypmod == HeapTupleHeaderGetTypMod(value) && row_type_is_current(row);
}

/* Moves on to the type of a later value, or raises an error if its columns have other types. */
void row_type_follow(RowType *row, HeapTupleHeader value);

#endif
