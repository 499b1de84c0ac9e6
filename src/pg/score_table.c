/*
 * lof_table: the scores of a table's rows.
 *
 * The executor copies the result of a function in FROM through a tuplestore, which can take longer
 * than scoring it. So lof_table is a SQL function, for the planner to inline, and it calls
 * lof_table_rows in its select list. That returns one expanded record over and over, whose fields
 * the executor reads in place. It must then do what the tuplestore would: answer a rescan without
 * scoring the table again.
 */
#include "pg/compat.h"

#include "executor/executor.h"
#include "funcapi.h"
#include "utils/datum.h"
#include "utils/expandedrecord.h"
#include "utils/memutils.h"

#include "pg/arguments.h"
#include "pg/detail.h"
#include "pg/scored_rows.h"

enum {
    TABLE_KEY,
    TABLE_PARTITION,
    TABLE_DETAIL,
    TABLE_FIELDS = TABLE_DETAIL + DETAIL_FIELDS
};

typedef struct TableScan {
    FmgrInfo driver; /* table_score() needs an fn_extra of its own */
    ScoredRows *rows;
    ExpandedRecordHeader *record;
    bool is_under_way;

    MemoryContext argument_context;
    List *arguments;
    NullableDatum *scored_with; /* their values; NULL if `rows` is not whole */
} TableScan;

static void end_query(Datum scan)
{
    scored_rows_clear(((TableScan *) DatumGetPointer(scan))->rows);
}

static void end_scan(Datum scan)
{
    ((TableScan *) DatumGetPointer(scan))->is_under_way = false;
}

static TableScan *create_scan(FunctionCallInfo fcinfo)
{
    ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;

    if (!set || !IsA(set, ReturnSetInfo) || !set->econtext->ecxt_estate)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("set-valued function called in context that cannot accept a set"));

    MemoryContext owner = fcinfo->flinfo->fn_mcxt;
    MemoryContext caller = MemoryContextSwitchTo(owner);
    TableScan *scan = palloc0(sizeof(TableScan));
    Signature signature = signature_of(fcinfo->flinfo->fn_oid);

    fmgr_info_copy(&scan->driver, fcinfo->flinfo, owner);
    scan->rows = scored_rows_create(owner);
    scan->record = make_expanded_record_from_typeid(get_fn_expr_rettype(fcinfo->flinfo), -1, owner);
    deconstruct_expanded_record(scan->record);
    if (scan->record->nfields != TABLE_FIELDS)
        elog(ERROR, "lof_table_row must have %d fields", TABLE_FIELDS);
    scan->argument_context = AllocSetContextCreate(owner, "lof arguments", ALLOCSET_SMALL_SIZES);
    for (int i = 0; i < signature.count; i++)
        scan->arguments =
            lappend(scan->arguments, argument_describe(i, signature.names[i], signature.types[i]));

    /* Unlike the call's own context, this one is not shut down by a rescan. */
    RegisterExprContextCallback(CreateExprContext(set->econtext->ecxt_estate), end_query,
                                PointerGetDatum(scan));
    MemoryContextSwitchTo(caller);
    return scan;
}

static bool has_rows_for(const TableScan *scan, const NullableDatum *args)
{
    ListCell *cell;

    if (!scan->scored_with)
        return false;
    foreach (cell, scan->arguments) {
        const Argument *argument = lfirst(cell);
        NullableDatum old = scan->scored_with[argument->position];
        NullableDatum new = args[argument->position];

        if (old.isnull != new.isnull ||
            (!old.isnull &&
             !datum_image_eq(old.value, new.value, argument->by_value, argument->length)))
            return false;
    }
    return true;
}

static void add_partition(TablePartition *partition, void *rows)
{
    scored_rows_add(rows, partition);
}

static void score_table(TableScan *scan, FunctionCallInfo fcinfo)
{
    static const TableFunction function = {
        .name = "lof_table", .wants_grades = true, .visit = add_partition};
    FunctionCallInfo call = palloc(SizeForFunctionCallInfo(PG_NARGS()));
    ListCell *cell;

    scan->scored_with = NULL;
    MemoryContextReset(scan->argument_context);
    scored_rows_clear(scan->rows);
    memcpy(call, fcinfo, SizeForFunctionCallInfo(PG_NARGS()));
    call->flinfo = &scan->driver;
    table_score(call, &function, scan->rows);

    MemoryContext caller = MemoryContextSwitchTo(scan->argument_context);
    NullableDatum *args = palloc(PG_NARGS() * sizeof(NullableDatum));

    foreach (cell, scan->arguments) {
        const Argument *argument = lfirst(cell);

        args[argument->position] = argument_keep(argument, fcinfo->args[argument->position]);
    }
    scan->scored_with = args;
    MemoryContextSwitchTo(caller);
}

static pg_noinline TableScan *begin_scan(FunctionCallInfo fcinfo)
{
    if (!fcinfo->flinfo->fn_extra)
        fcinfo->flinfo->fn_extra = create_scan(fcinfo);

    TableScan *scan = fcinfo->flinfo->fn_extra;

    if (!has_rows_for(scan, fcinfo->args))
        score_table(scan, fcinfo);
    scored_rows_rewind(scan->rows);
    RegisterExprContextCallback(((ReturnSetInfo *) fcinfo->resultinfo)->econtext, end_scan,
                                PointerGetDatum(scan));
    scan->is_under_way = true;
    return scan;
}

static Datum show_row(ExpandedRecordHeader *record, const ScoredRow *row)
{
    record->dvalues[TABLE_KEY] = row->key.value;
    record->dnulls[TABLE_KEY] = row->key.isnull;
    record->dvalues[TABLE_PARTITION] = row->partition.value;
    record->dnulls[TABLE_PARTITION] = row->partition.isnull;
    detail_to_fields(row->detail, record->dvalues + TABLE_DETAIL, record->dnulls + TABLE_DETAIL);
    record->flat_size = 0; /* forgets the last row's, if that was copied */
    return ExpandedRecordGetRODatum(record);
}

PG_FUNCTION_INFO_V1(lof_table_rows);
Datum lof_table_rows(PG_FUNCTION_ARGS)
{
    TableScan *scan = fcinfo->flinfo->fn_extra;
    ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
    ScoredRow row;

    if (unlikely(!scan || !scan->is_under_way))
        scan = begin_scan(fcinfo);
    if (likely(scored_rows_next(scan->rows, &row))) {
        set->isDone = ExprMultipleResult;
        return show_row(scan->record, &row);
    }
    UnregisterExprContextCallback(set->econtext, end_scan, PointerGetDatum(scan));
    scan->is_under_way = false;
    set->isDone = ExprEndResult;
    PG_RETURN_NULL();
}
