#include "pg/values/row_type.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_type.h"
#include "tcop/pquery.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

static void refuse_altered(Oid type)
{
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("type %s was altered while its rows were being scored", format_type_be(type)),
            errhint("Run the query again, in a new transaction."));
}

/* NULL unless the current context belongs to the running query or cursor. */
static Snapshot snapshot_of_own_query(void)
{
    const QueryDesc *query = ActivePortal ? ActivePortal->queryDesc : NULL;

    for (MemoryContext context = CurrentMemoryContext; query && query->estate && context;
         context = MemoryContextGetParent(context))
        if (context == query->estate->es_query_cxt)
            return query->snapshot;
    return NULL;
}

static bool had_other_column_types(const TypeCacheEntry *entry, TupleDesc now, Snapshot then)
{
    Relation catalog = table_open(AttributeRelationId, AccessShareLock);
    ScanKeyData key;
    HeapTuple tuple;
    bool differs = false;

    ScanKeyInit(&key, Anum_pg_attribute_attrelid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(entry->typrelid));

    SysScanDesc scan = systable_beginscan(catalog, AttributeRelidNumIndexId, true, then, 1, &key);

    while (!differs && (tuple = systable_getnext(scan))) {
        const FormData_pg_attribute *old = (Form_pg_attribute) GETSTRUCT(tuple);

        if (old->attnum < 1 || old->attnum > now->natts)
            continue;

        const FormData_pg_attribute *column = TupleDescAttr(now, old->attnum - 1);

        differs = !column->attisdropped && column->atttypid != old->atttypid;
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return differs;
}

RowType row_type_lookup(Oid type, int32 typmod)
{
    RowType row = {.descriptor = lookup_rowtype_tupdesc_copy(type, typmod)};

    if (type == RECORDOID)
        return row;
    row.entry = lookup_type_cache(type, TYPECACHE_TUPDESC);
    row.definition = row.entry->tupDesc_identifier;

    /* A cursor builds rows as the type was when it was opened, which may be before any fetch. */
    Snapshot opened = snapshot_of_own_query();

    if (opened && had_other_column_types(row.entry, row.descriptor, opened))
        refuse_altered(type);
    return row;
}

static bool same_column_types(TupleDesc a, TupleDesc b)
{
    if (a->natts != b->natts)
        return false;
    for (int i = 0; i < a->natts; i++)
        if (TupleDescAttr(a, i)->atttypid != TupleDescAttr(b, i)->atttypid ||
            TupleDescAttr(a, i)->attisdropped != TupleDescAttr(b, i)->attisdropped)
            return false;
    return true;
}

/* Values of type record need not be alike: each branch of a CASE or a UNION has its own columns. */
void row_type_follow(RowType *row, HeapTupleHeader value)
{
    Oid type = HeapTupleHeaderGetTypeId(value);
    RowType next = row_type_lookup(type, HeapTupleHeaderGetTypMod(value));

    if (!same_column_types(row->descriptor, next.descriptor)) {
        if (row->entry == next.entry && type != RECORDOID)
            refuse_altered(type);
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("rows of features differ in their columns"),
                errhint("Cast the columns so that every row has the same types."));
    }
    FreeTupleDesc(row->descriptor);
    *row = next;
}
