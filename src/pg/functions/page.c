/* lof_page: a page of the scored rows that a query supplies. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/output/display.h"
#include "pg/report/page.h"
#include "pg/values/numbers.h"
#include "pg/values/row_type.h"

#define DEFAULT_TITLE "Rows to review"
#define ABSENT (-1)

/* The transition function's arguments. */
enum {
    ARG_STATE,
    ARG_ROW,
    ARG_TITLE
};

typedef struct PageState {
    MemoryContext owner;
    const char *title;
    bool keeps_order;
    int64 count;
    TopList *rows; /* this and the rest are set by the first row */
    RowType type;
    const NumberType *score_type;
    int score; /* the places of the columns of these names, or ABSENT */
    int reason;
    int key;
    int is_outlier;
} PageState;

static int find_column(TupleDesc descriptor, const char *name)
{
    for (int i = 0; i < descriptor->natts; i++)
        if (strcmp(NameStr(TupleDescAttr(descriptor, i)->attname), name) == 0)
            return i;
    return ABSENT;
}

static int require_column(TupleDesc descriptor, const char *name)
{
    int column = find_column(descriptor, name);

    if (column == ABSENT)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("the rows of lof_page have no column \"%s\"", name),
                errhint("Pass whole rows that have a score and a reason, as in "
                        "SELECT lof_page(o) FROM lof_outliers('payments') o."));
    return column;
}

static Oid column_type(const PageState *page, int column)
{
    return getBaseType(TupleDescAttr(page->type.descriptor, column)->atttypid);
}

static void describe_rows(PageState *page, HeapTupleHeader row)
{
    MemoryContext caller = MemoryContextSwitchTo(page->owner);

    page->rows = top_list_create(MAX_PAGE_ROWS);
    page->type = row_type_lookup(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));
    MemoryContextSwitchTo(caller);
    page->score = require_column(page->type.descriptor, "score");
    page->reason = require_column(page->type.descriptor, "reason");
    page->key = find_column(page->type.descriptor, "key");
    page->is_outlier = find_column(page->type.descriptor, "is_outlier");
    if (page->is_outlier != ABSENT && column_type(page, page->is_outlier) != BOOLOID)
        page->is_outlier = ABSENT;
    page->score_type = number_type(column_type(page, page->score));
    if (!page->score_type || !page->score_type->is_quantity)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"score\" has type %s, which is not a number",
                       format_type_be(column_type(page, page->score))));
}

static NullableDatum cell(const PageState *page, HeapTuple row, int column)
{
    NullableDatum value;

    value.value = heap_getattr(row, column + 1, page->type.descriptor, &value.isnull);
    return value;
}

static const char *cell_text(const PageState *page, HeapTuple row, int column, const char *if_null)
{
    NullableDatum value = cell(page, row, column);
    Oid output;
    bool is_varlena;

    if (value.isnull || TupleDescAttr(page->type.descriptor, column)->attisdropped)
        return if_null;
    getTypeOutputInfo(column_type(page, column), &output, &is_varlena);
    return OidOutputFunctionCall(output, value.value);
}

static Standing standing_of(const PageState *page, HeapTuple row)
{
    NullableDatum score = cell(page, row, page->score);
    double number = score.isnull ? NAN : page->score_type->read(score.value);
    NullableDatum flag = page->is_outlier == ABSENT ? (NullableDatum){.value = BoolGetDatum(true)}
                                                    : cell(page, row, page->is_outlier);

    return (Standing){!isnan(number) && !flag.isnull && DatumGetBool(flag.value),
                      isnan(number) ? -INFINITY : number};
}

static char *other_values(const PageState *page, HeapTuple row)
{
    StringInfoData values;

    initStringInfo(&values);
    for (int i = 0; i < page->type.descriptor->natts; i++) {
        bool is_shown =
            i == page->score || i == page->reason || i == page->key || i == page->is_outlier;
        const char *value = is_shown ? NULL : cell_text(page, row, i, NULL);

        if (value && !page_add_value(
                         &values, NameStr(TupleDescAttr(page->type.descriptor, i)->attname), value))
            break;
    }
    return values.data;
}

static void add_row(PageState *page, HeapTupleHeader header)
{
    HeapTupleData row = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};

    if (!page->rows)
        describe_rows(page, header);
    if (!row_type_describes(&page->type, header))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the rows of lof_page are not all of one type"));

    Standing standing = standing_of(page, &row);
    Standing place = page->keeps_order ? (Standing){0} : standing;

    page->count++;
    if (top_list_has_room(page->rows, place))
        top_list_add(page->rows, place,
                     page_row((PageRow){
                         standing, NULL,
                         page->key == ABSENT ? NULL : cell_text(page, &row, page->key, "NULL"),
                         cell_text(page, &row, page->reason, NULL), other_values(page, &row)}));
}

static PageState *begin_page(FunctionCallInfo fcinfo)
{
    const Aggref *call = AggGetAggref(fcinfo);
    MemoryContext owner;

    if (!AggCheckCallContext(fcinfo, &owner))
        elog(ERROR, "lof_page_step called outside an aggregate");

    PageState *page = MemoryContextAlloc(owner, sizeof(PageState));

    *page = (PageState){owner, DEFAULT_TITLE, .keeps_order = call && call->aggorder != NIL};
    if (PG_NARGS() > ARG_TITLE && !PG_ARGISNULL(ARG_TITLE))
        page->title = MemoryContextStrdup(owner, TextDatumGetCString(PG_GETARG_DATUM(ARG_TITLE)));
    return page;
}

PG_FUNCTION_INFO_V1(lof_page_step);
Datum lof_page_step(PG_FUNCTION_ARGS)
{
    PageState *page =
        PG_ARGISNULL(ARG_STATE) ? begin_page(fcinfo) : (PageState *) PG_GETARG_POINTER(ARG_STATE);

    if (!PG_ARGISNULL(ARG_ROW))
        add_row(page, PG_GETARG_HEAPTUPLEHEADER(ARG_ROW));
    PG_RETURN_POINTER(page);
}

/* With no rows, no argument was ever passed, but a constant can be read from the query. */
static const char *title_of_empty_page(FunctionCallInfo fcinfo)
{
    const Aggref *call = AggGetAggref(fcinfo);

    if (!call || list_length(call->aggargtypes) < ARG_TITLE)
        return DEFAULT_TITLE;

    const Expr *title = lsecond_node(TargetEntry, call->args)->expr;

    if (!IsA(title, Const) || ((const Const *) title)->constisnull)
        return DEFAULT_TITLE;
    return TextDatumGetCString(((const Const *) title)->constvalue);
}

static void append_rows(StringInfo out, const PageState *page)
{
    appendStringInfo(out, "<p class=\"lead\"><b>%s</b>%s.</p>\n",
                     display_quantity(page->count, "row"),
                     page->keeps_order || page->count == 1 ? "" : ", the oddest first");

    int shown = page_rows(out, page->rows, NULL, page->key == ABSENT ? NULL : "Key", false);

    if (shown < page->count)
        appendStringInfo(out, "<p class=\"note\">This page has no room for the other %s.</p>\n",
                         display_quantity(page->count - shown, "row"));
}

PG_FUNCTION_INFO_V1(lof_page_final);
Datum lof_page_final(PG_FUNCTION_ARGS)
{
    const PageState *page =
        PG_ARGISNULL(ARG_STATE) ? NULL : (PageState *) PG_GETARG_POINTER(ARG_STATE);
    StringInfoData out;

    initStringInfo(&out);
    page_begin(&out, page ? page->title : title_of_empty_page(fcinfo), NULL);
    if (page && page->count > 0)
        append_rows(&out, page);
    else
        appendStringInfoString(&out, "<p class=\"lead\"><b>There are no rows to review.</b></p>\n");
    page_end(&out);
    PG_RETURN_TEXT_P(cstring_to_text_with_len(out.data, out.len));
}
