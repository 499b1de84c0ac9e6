#include "pg/table/column_choice.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/input/casts.h"
#include "pg/input/fields.h"
#include "pg/table/key_columns.h"
#include "pg/table/relation.h"
#include "pg/values/categories.h"

static const char untrusted[] = "needs a cast that is not a superuser's";

typedef struct Chooser {
    const ColumnRequest *request;
    TableKeys keys;
    List *reference_foreign_keys;
    List *unwanted;
} Chooser;

/* Blanks the minus sign before each name. Returns false if there are none. */
static bool strip_minus_signs(char *names)
{
    int counts[2] = {0}; /* of names without one, and with one */
    bool is_quoted = false;
    bool is_at_start = true;

    for (char *c = names; *c; c++) {
        if (is_at_start && !isspace((unsigned char) *c)) {
            counts[*c == '-']++;
            *c = *c == '-' ? (char) ' ' : *c;
            is_at_start = false;
        }
        is_quoted ^= *c == '"';
        is_at_start |= *c == ',' && !is_quoted;
    }
    if (counts[false] > 0 && counts[true] > 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("argument \"columns\" both names columns and leaves some out"),
                errhint("List the columns to score, or put a minus sign before every name."));
    return counts[true] > 0;
}

static const char *why_not_by_role(const Chooser *chooser, int column)
{
    const ColumnRequest *request = chooser->request;
    const TableKeys *keys = &chooser->keys;

    if (list_member_int(chooser->unwanted, column))
        return "as asked";
    if (list_member_int(request->partition, column))
        return "names the groups";
    if (list_member_int(request->keys, column) || list_member_int(keys->primary, column))
        return "a key";
    if (list_member_int(keys->counters, column))
        return "a counter";
    if (!request->takes_any_type &&
        (list_member_int(keys->foreign, column) || list_member_int(keys->partitioning, column)))
        return "a key";
    return NULL;
}

static const char *why_not_by_type(const ColumnRequest *request, Oid type)
{
    if (!(request->takes_any_type ? type_is_feature : type_is_quantity)(type))
        return psprintf("of type %s", format_type_be(type));
    return casts_to_numbers_are_trusted(type) ? NULL : untrusted;
}

static const char *why_not(const Chooser *chooser, Form_pg_attribute column)
{
    const ColumnRequest *request = chooser->request;
    const char *why = why_not_by_role(chooser, column->attnum);

    why = why ? why : why_not_by_type(request, column->atttypid);
    if (why || !request->reference)
        return why;

    /* A reference that lacks a quantity is more likely a mistake than a choice. */
    Oid reference = RelationGetRelid(request->reference);
    AttrNumber other = type_is_quantity(column->atttypid)
                           ? relation_column(request->reference, NameStr(column->attname))
                           : get_attnum(reference, NameStr(column->attname));

    if (!type_is_quantity(column->atttypid) && !relation_may_read_column(request->reference, other))
        return "not in the reference";
    if (!type_is_quantity(column->atttypid) && !type_is_feature(get_atttype(reference, other)))
        return psprintf("of type %s in the reference",
                        format_type_be(get_atttype(reference, other)));
    return casts_to_numbers_are_trusted(get_atttype(reference, other)) ? NULL : untrusted;
}

/* A table of new rows seldom has the constraints of its history, and may have plainer types. */
static ChosenColumn describe_column(const Chooser *chooser, AttrNumber number)
{
    const ColumnRequest *request = chooser->request;
    Relation history = request->reference ? request->reference : request->source;
    char *name = get_attname(RelationGetRelid(request->source), number, false);
    AttrNumber namesake = get_attnum(RelationGetRelid(history), name);
    ChosenColumn column = {name, number,
                           .is_foreign_key = list_member_int(chooser->keys.foreign, number)};

    if (namesake > 0) {
        Form_pg_attribute known = TupleDescAttr(RelationGetDescr(history), namesake - 1);

        column.is_foreign_key |= list_member_int(chooser->reference_foreign_keys, namesake);
        column.ignores_case = type_ignores_case(known->atttypid, known->attcollation);
    }
    return column;
}

static char *list_columns(const ColumnChoice *choice, bool left_out)
{
    StringInfoData out;

    initStringInfo(&out);
    for (int i = 0; i < choice->count; i++) {
        const ChosenColumn *column = &choice->columns[i];

        if ((column->why_left_out != NULL) != left_out)
            continue;
        appendStringInfo(&out, "%s%s", out.len > 0 ? ", " : "", quote_identifier(column->name));
        if (left_out)
            appendStringInfo(&out, " (%s)", column->why_left_out);
    }
    return out.data;
}

static int detail_left_out(const ColumnChoice *choice)
{
    const char *left_out = list_columns(choice, true);

    return left_out[0] ? errdetail("Left out: %s.", left_out) : 0;
}

ColumnChoice columns_choose(const ColumnRequest *request)
{
    Relation source = request->source;
    char *names = request->columns.isnull ? NULL : TextDatumGetCString(request->columns.value);
    ColumnChoice choice = {pstrdup(RelationGetRelationName(source)),
                           .is_default = !names || strip_minus_signs(names)};
    List *listed =
        names ? relation_parse_columns(source, CStringGetTextDatum(names), "columns") : NIL;
    List *candidates = choice.is_default ? relation_readable_columns(source) : listed;
    Chooser chooser = {request, .unwanted = listed};
    ListCell *cell;

    if (choice.is_default || request->takes_any_type)
        chooser.keys = table_keys(RelationGetRelid(source));
    if (request->reference && request->takes_any_type)
        chooser.reference_foreign_keys = table_keys(RelationGetRelid(request->reference)).foreign;
    choice.columns = palloc(list_length(candidates) * sizeof(ChosenColumn));
    foreach (cell, candidates) {
        AttrNumber number = (AttrNumber) lfirst_int(cell);
        ChosenColumn column = describe_column(&chooser, number);

        if (choice.is_default)
            column.why_left_out =
                why_not(&chooser, TupleDescAttr(RelationGetDescr(source), number - 1));
        choice.columns[choice.count++] = column;
    }
    if (columns_scored(&choice) == NIL)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("relation \"%s\" has no columns to score", choice.relation),
                detail_left_out(&choice),
                errhint("Name them, as in columns => 'amount, paid_at'."));
    return choice;
}

List *columns_scored(const ColumnChoice *choice)
{
    List *numbers = NIL;

    for (int i = 0; i < choice->count; i++)
        if (!choice->columns[i].why_left_out)
            numbers = lappend_int(numbers, choice->columns[i].number);
    return numbers;
}

void columns_announce(const ColumnChoice *choice, const char *function, bool gives_reasons)
{
    int scored = list_length(columns_scored(choice));

    for (int i = 0; i < choice->count; i++)
        gives_reasons |= choice->columns[i].why_left_out == untrusted;
    if (choice->is_default || scored < choice->count)
        ereport(scored > 0 ? NOTICE : WARNING,
                errmsg("%s is scoring these columns of \"%s\": %s", function, choice->relation,
                       scored > 0 ? list_columns(choice, false) : "none"),
                gives_reasons ? detail_left_out(choice) : 0);
}
