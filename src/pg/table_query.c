#include "pg/table_query.h"

#include "access/relation.h"
#include "nodes/makefuncs.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/relation.h"

/*
 * With a reference, the query is a UNION ALL, so that one sort brings both sides of each partition
 * together. A result column is a pair of attnums, with none for a side that gives NULL there.
 */
typedef struct Builder {
    Relation relations[SIDE_COUNT];
    List *columns[SIDE_COUNT];
} Builder;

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

static Selection select_from_source(Builder *builder, const List *columns)
{
    Selection selection = new_selection(columns);

    for (int i = 0; i < selection.count; i++)
        selection.positions[i] = add_column(builder, list_nth_int(columns, i), InvalidAttrNumber);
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
        sides[SIDE_SOURCE] = select_from_source(builder, columns);
}

static void append_select(StringInfo sql, const Builder *builder, TableSide side)
{
    TableSide other = side == SIDE_SOURCE ? SIDE_REFERENCE : SIDE_SOURCE;

    for (int i = 0; i < list_length(builder->columns[side]); i++) {
        int column = list_nth_int(builder->columns[side], i);
        bool absent = column == InvalidAttrNumber;
        char *name = absent ? column_name(builder, other, list_nth_int(builder->columns[other], i))
                            : column_name(builder, side, column);

        appendStringInfo(sql, "%s%s%s", i == 0 ? "SELECT " : ", ", absent ? "NULL AS " : "",
                         quote_identifier(name));
    }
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

static List *choose_keys(Relation source, NullableDatum given)
{
    List *keys = given.isnull ? relation_primary_key(source)
                              : relation_parse_columns(source, given.value, "key_columns");

    if (keys == NIL)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("relation \"%s\" has no primary key", RelationGetRelationName(source)),
                errhint("Name the columns that identify a row, as in key_columns => 'id'.%s",
                        source->rd_rel->relkind == RELKIND_RELATION ? " If none do, pass 'ctid'."
                                                                    : ""));
    return keys;
}

static List *choose_features(Relation source, const TableRequest *request, const List *excluded)
{
    if (!request->columns.isnull)
        return relation_parse_columns(source, request->columns.value, "columns");

    List *columns = relation_quantity_columns(source, excluded);

    if (columns == NIL)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("relation \"%s\" has no columns to score", RelationGetRelationName(source)),
                errdetail("By default, only numbers, money and vectors that are no key, foreign "
                          "key, counter or partition column are scored."),
                errhint("Name them, as in columns => 'amount, paid_at'."));
    ereport(NOTICE,
            errmsg("%s is scoring these columns of \"%s\": %s", request->function,
                   RelationGetRelationName(source), relation_column_names(source, columns)));
    return columns;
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
    List *features = choose_features(source, request, list_concat_copy(keys, partition));
    TableQuery query = {0};

    select_sides(&builder, features, true, query.features);
    select_sides(&builder, keys, request->wants_reference_keys, query.keys);
    query.partition = select_merged(&builder, partition);
    query.data =
        select_from_source(&builder, request->wants_data ? relation_readable_columns(source) : NIL);
    query.is_reference = reference ? list_length(builder.columns[SIDE_SOURCE]) : -1;
    query.sql = write_sql(&builder, query.partition);

    /* The locks stay, so that the names keep their meaning. */
    relation_close(source, NoLock);
    if (reference)
        relation_close(reference, NoLock);
    return query;
}
