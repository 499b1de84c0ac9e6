#include "pg/table/default_columns.h"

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

#include "pg/input/casts.h"
#include "pg/input/fields.h"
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

static List *read_key_constraint(HeapTuple tuple)
{
    char kind = ((Form_pg_constraint) GETSTRUCT(tuple))->contype;
    bool isnull;

    if (kind != CONSTRAINT_PRIMARY && kind != CONSTRAINT_FOREIGN)
        return NIL;

    ArrayType *columns =
        DatumGetArrayTypeP(SysCacheGetAttr(CONSTROID, tuple, Anum_pg_constraint_conkey, &isnull));

    return list_columns((int16 *) ARR_DATA_PTR(columns), ARR_DIMS(columns)[0]);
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

/* Counters, and the columns of the primary key, the foreign keys and the partition key. */
static List *own_identifying_columns(Oid relation)
{
    List *keys = search_catalog(ConstraintRelationId, ConstraintRelidTypidNameIndexId,
                                Anum_pg_constraint_conrelid, relation, read_key_constraint);
    List *partitioning =
        search_catalog(PartitionedRelationId, PartitionedRelidIndexId,
                       Anum_pg_partitioned_table_partrelid, relation, read_partition_key);

    return list_concat(list_concat(keys, partitioning), counter_columns(relation));
}

/*
 * Those of the table and of its ancestors. These are not opened: to lock a parent after its child
 * could deadlock with a TRUNCATE of the parent.
 */
static List *identifying_columns(Oid relation)
{
    List *lineage = list_make1_oid(relation);
    List *columns = NIL;
    ListCell *cell;

    for (int i = 0; i < list_length(lineage); i++) {
        Oid table = list_nth_oid(lineage, i);

        foreach (cell, own_identifying_columns(table)) {
            char *name = get_attname(table, (AttrNumber) lfirst_int(cell), true);

            if (name)
                columns = lappend_int(columns, get_attnum(relation, name));
        }
        lineage = list_concat_unique_oid(
            lineage, search_catalog(InheritsRelationId, InheritsRelidSeqnoIndexId,
                                    Anum_pg_inherits_inhrelid, table, read_parent));
    }
    return columns;
}

static bool is_trusted(Form_pg_attribute column, Relation reference)
{
    if (!casts_to_numbers_are_trusted(column->atttypid))
        return false;
    return !reference ||
           casts_to_numbers_are_trusted(get_atttype(
               RelationGetRelid(reference), relation_column(reference, NameStr(column->attname))));
}

static int explain_untrusted(Relation source, const List *columns)
{
    return errdetail("These are scored only if named, since they need a cast that is not a "
                     "superuser's: %s.",
                     relation_column_names(source, columns));
}

List *default_features(const char *function, Relation source, Relation reference,
                       const List *excluded)
{
    List *left_out = list_concat(identifying_columns(RelationGetRelid(source)), excluded);
    List *columns = NIL;
    List *untrusted = NIL;
    ListCell *cell;

    foreach (cell, list_difference_int(relation_readable_columns(source), left_out)) {
        Form_pg_attribute column = TupleDescAttr(RelationGetDescr(source), lfirst_int(cell) - 1);

        if (!type_is_quantity(column->atttypid))
            continue;
        if (is_trusted(column, reference))
            columns = lappend_int(columns, column->attnum);
        else
            untrusted = lappend_int(untrusted, column->attnum);
    }
    if (columns == NIL)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("relation \"%s\" has no columns to score", RelationGetRelationName(source)),
            untrusted
                ? explain_untrusted(source, untrusted)
                : errdetail("By default, only numbers, money and vectors that are no key, foreign "
                            "key, counter or partition column are scored."),
            errhint("Name them, as in columns => 'amount, paid_at'."));
    ereport(NOTICE,
            errmsg("%s is scoring these columns of \"%s\": %s", function,
                   RelationGetRelationName(source), relation_column_names(source, columns)),
            untrusted ? explain_untrusted(source, untrusted) : 0);
    return columns;
}
