#include "pg/table/key_columns.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_partitioned_table.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/table/relation.h"

List *default_keys(Relation relation)
{
    List *keys = relation_primary_key(relation);

    if (keys == NIL && relation_may_read_all(relation))
        keys = relation_row_address(relation);
    if (keys == NIL)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("relation \"%s\" has no primary key", RelationGetRelationName(relation)),
            relation_may_read_all(relation)
                ? errdetail("Rows of views and foreign tables have no ctid to stand in for one.")
                : errdetail("To use ctid instead takes the right to read the whole table."),
            errhint("Name the columns that identify a row, as in key_columns => 'id'."));
    return keys;
}

/* What `read` finds in each row of a catalog that is about the relation. */
static List *search_catalog(Oid catalog_oid, Oid index, AttrNumber column, Oid relation,
                            List *(*read)(HeapTuple tuple))
{
    Relation catalog = table_open(catalog_oid, AccessShareLock);
    List *found = NIL;
    ScanKeyData key;

    ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relation));

    SysScanDesc scan = systable_beginscan(catalog, index, true, NULL, 1, &key);

    for (HeapTuple tuple = systable_getnext(scan); tuple; tuple = systable_getnext(scan))
        found = list_concat(found, read(tuple));
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return found;
}

static List *list_columns(const int16 *columns, int count)
{
    List *list = NIL;

    for (int i = 0; i < count; i++)
        list = lappend_int(list, columns[i]);
    return list;
}

static List *read_constraint(HeapTuple tuple, char kind)
{
    bool isnull;

    if (((Form_pg_constraint) GETSTRUCT(tuple))->contype != kind)
        return NIL;

    ArrayType *columns =
        DatumGetArrayTypeP(SysCacheGetAttr(CONSTROID, tuple, Anum_pg_constraint_conkey, &isnull));

    return list_columns((int16 *) ARR_DATA_PTR(columns), ARR_DIMS(columns)[0]);
}

static List *read_primary_key(HeapTuple tuple)
{
    return read_constraint(tuple, CONSTRAINT_PRIMARY);
}

static List *read_foreign_key(HeapTuple tuple)
{
    return read_constraint(tuple, CONSTRAINT_FOREIGN);
}

static List *read_partition_key(HeapTuple tuple)
{
    Form_pg_partitioned_table key = (Form_pg_partitioned_table) GETSTRUCT(tuple);

    return list_columns(key->partattrs.values, key->partnatts);
}

static List *read_parent(HeapTuple tuple)
{
    return list_make1_oid(((Form_pg_inherits) GETSTRUCT(tuple))->inhparent);
}

/* Serial and identity columns. */
static List *counter_columns(Oid relation)
{
    List *columns = NIL;
    ListCell *cell;

    foreach (cell, getOwnedSequences(relation)) {
        Oid table;
        int32 column;

        if (sequenceIsOwned(lfirst_oid(cell), DEPENDENCY_AUTO, &table, &column) ||
            sequenceIsOwned(lfirst_oid(cell), DEPENDENCY_INTERNAL, &table, &column))
            columns = lappend_int(columns, column);
    }
    return columns;
}

static List *constrained_columns(Oid table, List *(*read)(HeapTuple tuple))
{
    return search_catalog(ConstraintRelationId, ConstraintRelidTypidNameIndexId,
                          Anum_pg_constraint_conrelid, table, read);
}

/* Adds the relation's columns that have the names of these columns of a table. */
static void add_namesakes(List **list, Oid relation, Oid table, const List *columns)
{
    ListCell *cell;

    foreach (cell, columns) {
        char *name = get_attname(table, (AttrNumber) lfirst_int(cell), true);

        if (name)
            *list = lappend_int(*list, get_attnum(relation, name));
    }
}

/* The ancestors are not opened: to lock one after its child could deadlock with a TRUNCATE. */
TableKeys table_keys(Oid relation)
{
    List *lineage = list_make1_oid(relation);
    TableKeys keys = {0};

    for (int i = 0; i < list_length(lineage); i++) {
        Oid table = list_nth_oid(lineage, i);

        add_namesakes(&keys.primary, relation, table, constrained_columns(table, read_primary_key));
        add_namesakes(&keys.foreign, relation, table, constrained_columns(table, read_foreign_key));
        add_namesakes(&keys.counters, relation, table, counter_columns(table));
        add_namesakes(&keys.partitioning, relation, table,
                      search_catalog(PartitionedRelationId, PartitionedRelidIndexId,
                                     Anum_pg_partitioned_table_partrelid, table,
                                     read_partition_key));
        lineage = list_concat_unique_oid(
            lineage, search_catalog(InheritsRelationId, InheritsRelidSeqnoIndexId,
                                    Anum_pg_inherits_inhrelid, table, read_parent));
    }
    return keys;
}
