#include "pg/table/relation.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

static bool has_rows(char kind)
{
    return kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_VIEW ||
           kind == RELKIND_MATVIEW || kind == RELKIND_FOREIGN_TABLE;
}

bool relation_may_read_all(Relation relation)
{
    return pg_class_aclcheck(RelationGetRelid(relation), GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

static bool may_read_a_column(Oid oid)
{
    return pg_class_aclcheck(oid, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
           pg_attribute_aclcheck_all(oid, GetUserId(), ACL_SELECT, ACLMASK_ANY) == ACLCHECK_OK;
}

bool relation_is_readable(Oid oid)
{
    return has_rows(get_rel_relkind(oid)) && may_read_a_column(oid) &&
           pg_namespace_aclcheck(get_rel_namespace(oid), GetUserId(), ACL_USAGE) == ACLCHECK_OK;
}

Relation relation_open_readable(Oid oid)
{
    Relation relation = try_relation_open(oid, AccessShareLock);

    if (!relation)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("relation with OID %u does not exist", oid),
                errhint("Pass the name of a table or view."));
    if (!has_rows(relation->rd_rel->relkind))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a table or view", RelationGetRelationName(relation)),
                errhint("Pass a table, view, materialized view or foreign table."));
    if (!may_read_a_column(oid))
        aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(relation->rd_rel->relkind),
                       RelationGetRelationName(relation));
    return relation;
}

char *relation_sql_name(Relation relation)
{
    return quote_qualified_identifier(get_namespace_name(RelationGetNamespace(relation)),
                                      RelationGetRelationName(relation));
}

AttrNumber relation_column(Relation relation, const char *name)
{
    AttrNumber column = get_attnum(RelationGetRelid(relation), name);

    if (column == InvalidAttrNumber)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("column \"%s\" of relation \"%s\" does not exist", name,
                       RelationGetRelationName(relation)),
                errhint("Its columns are: %s.",
                        relation_column_names(relation, relation_readable_columns(relation))));
    return column;
}

List *relation_parse_columns(Relation relation, Datum identifiers, const char *argument)
{
    List *names;
    List *columns = NIL;
    ListCell *cell;

    if (!SplitIdentifierString(TextDatumGetCString(identifiers), ',', &names) || names == NIL)
        ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
                errmsg("invalid list of columns in argument \"%s\": \"%s\"", argument,
                       TextDatumGetCString(identifiers)),
                errhint("Separate names with commas, and quote them as in SQL: "
                        "'amount, \"Unit Price\"'."));
    foreach (cell, names) {
        AttrNumber column = relation_column(relation, lfirst(cell));

        if (list_member_int(columns, column))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("column \"%s\" appears twice in argument \"%s\"", (char *) lfirst(cell),
                           argument),
                    errhint("Name each column once."));
        columns = lappend_int(columns, column);
    }
    return columns;
}

List *relation_primary_key(Relation relation)
{
    Oid constraint;
    List *columns = NIL;

    if (!get_primary_key_attnos(RelationGetRelid(relation), true, &constraint))
        return NIL;

    /* The index has the columns in the key's own order. */
    HeapTuple tuple =
        SearchSysCache1(INDEXRELID, ObjectIdGetDatum(get_constraint_index(constraint)));

    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for the index of constraint %u", constraint);

    Form_pg_index index = (Form_pg_index) GETSTRUCT(tuple);

    for (int i = 0; i < index->indnkeyatts; i++)
        columns = lappend_int(columns, index->indkey.values[i]);
    ReleaseSysCache(tuple);
    return columns;
}

bool relation_may_read_column(Relation relation, AttrNumber column)
{
    return column != InvalidAttrNumber &&
           (relation_may_read_all(relation) ||
            pg_attribute_aclcheck(RelationGetRelid(relation), column, GetUserId(), ACL_SELECT) ==
                ACLCHECK_OK);
}

List *relation_readable_columns(Relation relation)
{
    List *columns = NIL;

    for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++) {
        Form_pg_attribute column = TupleDescAttr(RelationGetDescr(relation), i);

        if (!column->attisdropped && relation_may_read_column(relation, column->attnum))
            columns = lappend_int(columns, column->attnum);
    }
    return columns;
}

static Oid column_collation(Relation relation, int column)
{
    return column > 0 ? TupleDescAttr(RelationGetDescr(relation), column - 1)->attcollation
                      : InvalidOid;
}

/* A partitioned table counts even before it has partitions, so that its keys keep their form. */
List *relation_row_address(Relation relation)
{
    List *family = find_all_inheritors(RelationGetRelid(relation), AccessShareLock, NULL);
    ListCell *cell;

    foreach (cell, family) {
        char kind = get_rel_relkind(lfirst_oid(cell));

        if (kind == RELKIND_VIEW || kind == RELKIND_FOREIGN_TABLE)
            return NIL;
    }
    if (list_length(family) > 1 || relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
        return list_make2_int(TableOidAttributeNumber, SelfItemPointerAttributeNumber);
    return list_make1_int(SelfItemPointerAttributeNumber);
}

bool relation_collations_conflict(Relation one, int one_column, Relation other, int other_column)
{
    Oid ours = column_collation(one, one_column);
    Oid theirs = column_collation(other, other_column);

    return OidIsValid(ours) && OidIsValid(theirs) && ours != theirs &&
           ours != DEFAULT_COLLATION_OID && theirs != DEFAULT_COLLATION_OID;
}

char *relation_column_names(Relation relation, const List *columns)
{
    StringInfoData names;
    ListCell *cell;

    initStringInfo(&names);
    foreach (cell, columns) {
        char *name = get_attname(RelationGetRelid(relation), (AttrNumber) lfirst_int(cell), false);

        appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "", quote_identifier(name));
    }
    return names.data;
}
