#include "pg/table/snapshot.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

typedef enum StorageAge {
    STORAGE_KNOWN,
    STORAGE_REPLACED, /* to the active snapshot, the table's name stands for other storage */
    STORAGE_NEW       /* or for nothing */
} StorageAge;

static StorageAge storage_age(Relation table)
{
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    ScanKeyData keys[2];
    StorageAge age = STORAGE_NEW;

    ScanKeyInit(&keys[0], Anum_pg_class_relname, BTEqualStrategyNumber, F_NAMEEQ,
                NameGetDatum(&table->rd_rel->relname));
    ScanKeyInit(&keys[1], Anum_pg_class_relnamespace, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(RelationGetNamespace(table)));

    SysScanDesc scan = systable_beginscan(catalog, ClassNameNspIndexId, true, GetActiveSnapshot(),
                                          lengthof(keys), keys);
    HeapTuple tuple = systable_getnext(scan);

    if (HeapTupleIsValid(tuple))
        age = ((Form_pg_class) GETSTRUCT(tuple))->relfilenode == table->rd_rel->relfilenode
                  ? STORAGE_KNOWN
                  : STORAGE_REPLACED;
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return age;
}

static bool is_newer_than_snapshot(Relation table)
{
    return storage_age(table) != STORAGE_KNOWN;
}

static bool looks_empty(Relation table)
{
    TupleTableSlot *slot = table_slot_create(table, NULL);
    TableScanDesc scan = table_beginscan(table, GetActiveSnapshot(), 0, NULL);
    bool has_row = table_scan_getnextslot(scan, ForwardScanDirection, slot);

    ExecDropSingleTupleTableSlot(slot);
    table_endscan(scan);
    return !has_row;
}

/* VACUUM FULL keeps rows visible, and a partition that was merely added takes none away. */
static bool has_lost_rows(Relation table)
{
    StorageAge age = storage_age(table);

    if (age == STORAGE_KNOWN || (age == STORAGE_NEW && has_superclass(RelationGetRelid(table))))
        return false;
    return looks_empty(table);
}

/* InvalidOid if none passes the test. */
static Oid find_table(const List *relation_oids, bool (*test)(Relation table))
{
    ListCell *cell;

    foreach (cell, relation_oids) {
        char kind = get_rel_relkind(lfirst_oid(cell));

        if (kind != RELKIND_RELATION && kind != RELKIND_MATVIEW)
            continue;

        Relation table = table_open(lfirst_oid(cell), AccessShareLock);
        bool passes = test(table);

        table_close(table, AccessShareLock);
        if (passes)
            return lfirst_oid(cell);
    }
    return InvalidOid;
}

void snapshot_push_for(const List *relation_oids)
{
    CommandId command = GetActiveSnapshot()->curcid;
    bool is_old = OidIsValid(find_table(relation_oids, is_newer_than_snapshot));
    bool may_renew = !IsolationUsesXactSnapshot() && !IsInParallelMode();

    PushCopiedSnapshot(is_old && may_renew ? GetTransactionSnapshot() : GetActiveSnapshot());

    /* What the transaction itself has written since the statement began stays hidden. */
    GetActiveSnapshot()->curcid = command;

    Oid lost = is_old ? find_table(relation_oids, has_lost_rows) : InvalidOid;

    if (OidIsValid(lost))
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("table \"%s\" was truncated, rewritten or created after this query's "
                       "snapshot was taken",
                       get_rel_name(lost)),
                errdetail("It would appear to be empty."),
                errhint("Retry the transaction, or begin it with LOCK TABLE ... IN ACCESS SHARE "
                        "MODE."));
}
