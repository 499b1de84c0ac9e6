#include "pg/table/table_query.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "nodes/makefuncs.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/input/fields.h"
#include "pg/table/key_columns.h"
#include "pg/table/relation.h"

/*
 * With a reference, the query is a UNION ALL, so that one sort brings both sides of each partition
 * together. A result column is a pair of attnums, with none for a side that gives NULL there.
 */
typedef struct Builder {
    Relation relations[SIDE_COUNT];
    List *columns[SIDE_COUNT];
    List *packed; /* the reference's columns that PACKED stands for */
} Builder;

#define PACKED (MaxHeapAttributeNumber + 1) /* as an attnum: several columns in one record */

static char *column_name(const Builder *builder, TableSide side, int column)
{
    return get_attname(RelationGetRelid(builder->relations[side]), (AttrNumber) column, false);
}

static Oid column_type(const Builder *builder, TableSide side, int column)
{
    return get_atttype(RelationGetRelid(builder->relations[side]), (AttrNumber) column);
}

/* The reference's column of the same name. */
static int counterpart(const Builder *builder, int source)
{
    if (!builder->relations[SIDE_REFERENCE])
        return InvalidAttrNumber;
    return relation_column(builder->relations[SIDE_REFERENCE],
                           column_name(builder, SIDE_SOURCE, source));
}

static int add_column(Builder *builder, int source, int reference)
{
    int count = list_length(builder->columns[SIDE_SOURCE]);

    for (int i = 0; i < count; i++)
        if (list_nth_int(builder->columns[SIDE_SOURCE], i) == source &&
            list_nth_int(builder->columns[SIDE_REFERENCE], i) == reference)
            return i;
    builder->columns[SIDE_SOURCE] = lappend_int(builder->columns[SIDE_SOURCE], source);
    builder->columns[SIDE_REFERENCE] = lappend_int(builder->columns[SIDE_REFERENCE], reference);
    return count;
}

static Selection new_selection(const List *columns)
{
    return (Selection){list_length(columns), palloc(list_length(columns) * sizeof(int))};
}

static Selection select_from(Builder *builder, TableSide side, const List *columns)
{
    Selection selection = new_selection(columns);

    for (int i = 0; i < selection.count; i++) {
        int column = list_nth_int(columns, i);

        selection.positions[i] = side == SIDE_SOURCE
                                     ? add_column(builder, column, InvalidAttrNumber)
                                     : add_column(builder, InvalidAttrNumber, column);
    }
    return selection;
}

static void check_sortable(const Builder *builder, int column)
{
    Oid type = column_type(builder, SIDE_SOURCE, column);

    if (!OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" of type %s cannot be in \"partition_by\"",
                       column_name(builder, SIDE_SOURCE, column), format_type_be(type)),
                errhint("Cast it in a view to a type that can be sorted, such as text."));
}

static void check_comparable(const Builder *builder, int source, int reference)
{
    Oid ours = column_type(builder, SIDE_SOURCE, source);
    Oid theirs = column_type(builder, SIDE_REFERENCE, reference);
    List *pair =
        list_make2(makeNullConst(ours, -1, InvalidOid), makeNullConst(theirs, -1, InvalidOid));
    Oid common = select_common_type(NULL, pair, NULL, NULL);

    if (!OidIsValid(common) || !verify_common_type(common, pair))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("partitions of the source cannot be matched with those of the reference"),
                errdetail("Column \"%s\" has type %s, but %s in the reference.",
                          column_name(builder, SIDE_SOURCE, source), format_type_be(ours),
                          format_type_be(theirs)),
                errhint("Cast one of them in a view."));
    if (relation_collations_conflict(builder->relations[SIDE_SOURCE], source,
                                     builder->relations[SIDE_REFERENCE], reference))
        ereport(ERROR, errcode(ERRCODE_COLLATION_MISMATCH),
                errmsg("partitions of the source cannot be matched with those of the reference"),
                errdetail("Column \"%s\" has another collation in the reference.",
                          column_name(builder, SIDE_SOURCE, source)),
                errhint("Give one of them the other's collation, with COLLATE in a view."));
}

/* Each pair takes its common type, so that its values can be compared. */
static Selection select_merged(Builder *builder, const List *columns)
{
    Selection selection = new_selection(columns);

    for (int i = 0; i < selection.count; i++) {
        int source = list_nth_int(columns, i);
        int reference = counterpart(builder, source);

        check_sortable(builder, source);
        if (reference != InvalidAttrNumber)
            check_comparable(builder, source, reference);
        selection.positions[i] = add_column(builder, source, reference);
    }
    return selection;
}

/* Each side keeps its own type, since the common one may round. */
static void select_from_both(Builder *builder, const List *columns, Selection *sides)
{
    sides[SIDE_SOURCE] = new_selection(columns);
    sides[SIDE_REFERENCE] = new_selection(columns);
    for (int i = 0; i < list_length(columns); i++) {
        int source = list_nth_int(columns, i);
        int reference = counterpart(builder, source);
        bool same = column_type(builder, SIDE_SOURCE, source) ==
                    column_type(builder, SIDE_REFERENCE, reference);

        sides[SIDE_SOURCE].positions[i] =
            add_column(builder, source, same ? reference : InvalidAttrNumber);
        sides[SIDE_REFERENCE].positions[i] =
            add_column(builder, same ? source : InvalidAttrNumber, reference);
    }
}

static void select_sides(Builder *builder, const List *columns, bool both, Selection *sides)
{
    if (both && builder->relations[SIDE_REFERENCE])
        select_from_both(builder, columns, sides);
    else
        sides[SIDE_SOURCE] = select_from(builder, SIDE_SOURCE, columns);
}

/* A column may be read for each side, and a query has few more columns than the widest table. */
static void select_features(Builder *builder, const List *columns, Selection *sides)
{
    int most =
        RelationGetNumberOfAttributes(builder->relations[SIDE_SOURCE]) + list_length(columns);
    bool packs = builder->relations[SIDE_REFERENCE] && list_length(columns) > 1 &&
                 most > MaxHeapAttributeNumber;
    ListCell *cell;

    select_sides(builder, columns, !packs, sides);
    if (!packs)
        return;
    foreach (cell, columns)
        builder->packed = lappend_int(builder->packed, counterpart(builder, lfirst_int(cell)));
    sides[SIDE_REFERENCE] = select_from(builder, SIDE_REFERENCE, list_make1_int(PACKED));
}

/* The source's side comes first, and so names the columns of a UNION. */
static const char *column_sql(const Builder *builder, TableSide side, int position)
{
    int column = list_nth_int(builder->columns[side], position);
    int reference = list_nth_int(builder->columns[SIDE_REFERENCE], position);

    if (column == PACKED)
        return psprintf("(SELECT (packed.*)::record FROM (SELECT %s) packed)",
                        relation_column_names(builder->relations[side], builder->packed));
    if (column != InvalidAttrNumber)
        return quote_identifier(column_name(builder, side, column));
    if (side == SIDE_REFERENCE || reference == PACKED)
        return "NULL";
    return psprintf("NULL AS %s",
                    quote_identifier(column_name(builder, SIDE_REFERENCE, reference)));
}

static void append_select(StringInfo sql, const Builder *builder, TableSide side)
{
    for (int i = 0; i < list_length(builder->columns[side]); i++)
        appendStringInfo(sql, "%s%s", i == 0 ? "SELECT " : ", ", column_sql(builder, side, i));
    if (builder->relations[SIDE_REFERENCE])
        appendStringInfoString(sql, side == SIDE_REFERENCE ? ", true" : ", false");
    appendStringInfo(sql, " FROM %s", relation_sql_name(builder->relations[side]));
}

static char *write_sql(const Builder *builder, Selection partition)
{
    StringInfoData sql;

    initStringInfo(&sql);
    append_select(&sql, builder, SIDE_SOURCE);
    if (builder->relations[SIDE_REFERENCE]) {
        appendStringInfoString(&sql, " UNION ALL ");
        append_select(&sql, builder, SIDE_REFERENCE);
    }
    for (int i = 0; i < partition.count; i++)
        appendStringInfo(&sql, "%s%d", i == 0 ? " ORDER BY " : ", ", partition.positions[i] + 1);
    return sql.data;
}

/* A ctid alone repeats among a table's children. */
static List *complete_keys(Relation relation, List *keys)
{
    bool is_ctid = list_length(keys) == 1 && linitial_int(keys) == SelfItemPointerAttributeNumber;
    List *address = is_ctid ? relation_row_address(relation) : NIL;

    return address ? address : keys;
}

static List *choose_keys(Relation relation, NullableDatum given)
{
    if (given.isnull)
        return default_keys(relation);
    return complete_keys(relation, relation_parse_columns(relation, given.value, "key_columns"));
}

/* The form of a row's address depends on its table, so the reference then has keys of its own. */
static void select_keys(Builder *builder, const TableRequest *request, const List *keys,
                        Selection *sides)
{
    Relation reference = builder->relations[SIDE_REFERENCE];
    bool is_address = list_member_int(keys, SelfItemPointerAttributeNumber);

    select_sides(builder, keys, request->wants_reference_keys && !is_address, sides);
    if (reference && request->wants_reference_keys && is_address)
        sides[SIDE_REFERENCE] =
            select_from(builder, SIDE_REFERENCE, choose_keys(reference, request->key_columns));
}

static bool has_vector(Relation relation, const List *columns)
{
    ListCell *cell;

    foreach (cell, columns) {
        Oid type = get_atttype(RelationGetRelid(relation), (AttrNumber) lfirst_int(cell));

        if (type_is_quantity(type) && !number_type(getBaseType(type)))
            return true;
    }
    return false;
}

/* The reference's columns that are named as the source's keys, or else its own key, or NIL. */
static List *find_reference_keys(Relation source, Relation reference, const List *keys)
{
    List *named = NIL;
    ListCell *cell;

    foreach (cell, keys) {
        AttrNumber key = (AttrNumber) lfirst_int(cell);
        char *name = get_attname(RelationGetRelid(source), key, false);
        AttrNumber column = get_attnum(RelationGetRelid(reference), name);

        if (column > 0 && relation_may_read_column(reference, column))
            named = lappend_int(named, column);
    }
    if (list_length(named) == list_length(keys))
        return named;
    if (!relation_may_read_all(reference))
        return NIL;

    List *primary = relation_primary_key(reference);

    return primary ? primary : relation_row_address(reference);
}

TableQuery table_query_build(const TableRequest *request)
{
    Relation source = relation_open_readable(request->source);
    Relation reference =
        OidIsValid(request->reference) ? relation_open_readable(request->reference) : NULL;
    Builder builder = {.relations = {source, reference}};
    List *keys = choose_keys(source, request->key_columns);
    List *partition =
        request->partition_by.isnull
            ? NIL
            : relation_parse_columns(source, request->partition_by.value, "partition_by");
    TableQuery query = {
        .choice = columns_choose(&(ColumnRequest){source, reference, request->columns, keys,
                                                  partition, request->takes_any_type})};

    select_features(&builder, columns_scored(&query.choice), query.features);
    select_keys(&builder, request, keys, query.keys);
    if (reference && request->names_nearest_rows &&
        has_vector(source, columns_scored(&query.choice)))
        query.keys[SIDE_REFERENCE] =
            select_from(&builder, SIDE_REFERENCE, find_reference_keys(source, reference, keys));
    query.partition = select_merged(&builder, partition);
    if (request->wants_data) {
        query.source_rows = source_rows_create(source);
        query.data = select_from(&builder, SIDE_SOURCE, query.source_rows->kept_columns);
    }
    query.is_reference = reference ? list_length(builder.columns[SIDE_SOURCE]) : -1;
    query.sql = write_sql(&builder, query.partition);

    /* The locks stay, so that the names keep their meaning. */
    relation_close(source, NoLock);
    if (reference)
        relation_close(reference, NoLock);
    return query;
}
