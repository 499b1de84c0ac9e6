#include "pg/table/source_rows.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_inherits.h"
#include "optimizer/paths.h"
#include "utils/datum.h"
#include "utils/snapmgr.h"

#include "pg/table/relation.h"

static bool is_heap(Relation table)
{
    return table->rd_tableam == GetHeapamTableAmRoutine();
}

static bool is_all_heaps(Relation source)
{
    ListCell *cell;

    foreach (cell, find_all_inheritors(RelationGetRelid(source), AccessShareLock, NULL)) {
        Relation table = table_open(lfirst_oid(cell), NoLock);
        bool passes = is_heap(table) || table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;

        table_close(table, NoLock);
        if (!passes)
            return false;
    }
    return true;
}

static bool has_virtual_column(TupleDesc descriptor)
{
    for (int i = 0; i < descriptor->natts; i++) {
        char generated = TupleDescAttr(descriptor, i)->attgenerated;

        if (generated && generated != ATTRIBUTE_GENERATED_STORED)
            return true;
    }
    return false;
}

/* An extension that plans scans, to shard or compress a table, may keep its rows elsewhere. */
static bool can_fetch_by_address(Relation source)
{
    return !set_rel_pathlist_hook && relation_may_read_all(source) && is_all_heaps(source) &&
           !has_virtual_column(RelationGetDescr(source));
}

SourceRows *source_rows_create(Relation source)
{
    SourceRows *rows = palloc(sizeof(SourceRows));
    List *columns = relation_readable_columns(source);

    rows->descriptor = CreateTemplateTupleDesc(list_length(columns));
    for (int i = 0; i < list_length(columns); i++)
        TupleDescCopyEntry(rows->descriptor, (AttrNumber) (i + 1), RelationGetDescr(source),
                           (AttrNumber) list_nth_int(columns, i));
    rows->keeps_addresses = can_fetch_by_address(source);
    rows->kept_columns = rows->keeps_addresses ? list_make2_int(TableOidAttributeNumber,
                                                                SelfItemPointerAttributeNumber)
                                               : columns;
    return rows;
}

/* A child has its parent's columns by name, in an order of its own. */
static void copy_columns(const SourceRows *rows, Relation table, TupleTableSlot *slot,
                         NullableDatum *cells)
{
    for (int i = 0; i < rows->descriptor->natts; i++) {
        Form_pg_attribute column = TupleDescAttr(rows->descriptor, i);
        AttrNumber found = relation_column(table, NameStr(column->attname));

        if (TupleDescAttr(slot->tts_tupleDescriptor, found - 1)->atttypid != column->atttypid)
            elog(ERROR, "column \"%s\" changed its type while it was read",
                 NameStr(column->attname));
        cells[i].value = slot_getattr(slot, found, &cells[i].isnull);
        if (!cells[i].isnull)
            cells[i].value = datumCopy(cells[i].value, column->attbyval, column->attlen);
    }
}

/*
 * The scan has checked that this version of the row is visible and permitted. The statement's
 * snapshot keeps it from being vacuumed, and the scan's lock keeps it from being moved.
 */
static void fetch_row(const SourceRows *rows, Oid table_oid, ItemPointer address,
                      NullableDatum *cells)
{
    Relation table = table_open(table_oid, NoLock);
    TupleTableSlot *slot = table_slot_create(table, NULL);

    if (!is_heap(table) || !table_tuple_fetch_row_version(table, address, SnapshotAny, slot))
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("table \"%s\" was altered while it was being scored",
                       RelationGetRelationName(table)));
    copy_columns(rows, table, slot, cells);
    ExecDropSingleTupleTableSlot(slot);
    table_close(table, NoLock);
}

NullableDatum *source_rows_get(const SourceRows *rows, const DatumBuffer *kept, int32 row)
{
    NullableDatum *cells = palloc(rows->descriptor->natts * sizeof(NullableDatum));

    if (rows->keeps_addresses) {
        fetch_row(rows, DatumGetObjectId(datums_get(kept, row, 0).value),
                  (ItemPointer) DatumGetPointer(datums_get(kept, row, 1).value), cells);
    } else {
        for (int i = 0; i < rows->descriptor->natts; i++)
            cells[i] = datums_get(kept, row, i);
    }
    return cells;
}
