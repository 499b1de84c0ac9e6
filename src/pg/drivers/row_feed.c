#include "pg/drivers/row_feed.h"

#include "executor/executor.h"
#include "funcapi.h"
#include "utils/datum.h"
#include "utils/expandedrecord.h"
#include "utils/memutils.h"

#include "pg/options/arguments.h"

typedef struct TableScan {
    FmgrInfo driver; /* the table driver needs an fn_extra of its own */
    const RowSource *source;
    void *rows;
    ExpandedRecordHeader *record;
    bool is_under_way;

    MemoryContext argument_context;
    List *arguments;
    NullableDatum *scored_with; /* their values; NULL if `rows` is not whole */
} TableScan;

static void end_query(Datum arg)
{
    const TableScan *scan = (TableScan *) DatumGetPointer(arg);

    scan->source->clear(scan->rows);
}

static void end_scan(Datum scan)
{
    ((TableScan *) DatumGetPointer(scan))->is_under_way = false;
}

static TableScan *create_scan(FunctionCallInfo fcinfo, const RowSource *source)
{
    ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;

    if (!set || !IsA(set, ReturnSetInfo) || !set->econtext->ecxt_estate)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("set-valued function called in context that cannot accept a set"));

    MemoryContext owner = fcinfo->flinfo->fn_mcxt;
    MemoryContext caller = MemoryContextSwitchTo(owner);
    TableScan *scan = palloc0(sizeof(TableScan));
    Signature signature = signature_of(fcinfo->flinfo->fn_oid);
    TupleDesc descriptor;

    if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE ||
        descriptor->natts != source->fields)
        elog(ERROR, "return type must be a row of %d fields", source->fields);
    fmgr_info_copy(&scan->driver, fcinfo->flinfo, owner);
    scan->source = source;
    scan->rows = source->create(owner);
    scan->record = make_expanded_record_from_tupdesc(descriptor, owner);
    deconstruct_expanded_record(scan->record);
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

static void load_rows(TableScan *scan, FunctionCallInfo fcinfo)
{
    FunctionCallInfo call = palloc(SizeForFunctionCallInfo(PG_NARGS()));
    ListCell *cell;

    scan->scored_with = NULL;
    MemoryContextReset(scan->argument_context);
    scan->source->clear(scan->rows);
    memcpy(call, fcinfo, SizeForFunctionCallInfo(PG_NARGS()));
    call->flinfo = &scan->driver;
    scan->source->load(scan->rows, call);

    MemoryContext caller = MemoryContextSwitchTo(scan->argument_context);
    NullableDatum *args = palloc(PG_NARGS() * sizeof(NullableDatum));

    foreach (cell, scan->arguments) {
        const Argument *argument = lfirst(cell);

        args[argument->position] = argument_keep(argument, fcinfo->args[argument->position]);
    }
    scan->scored_with = args;
    MemoryContextSwitchTo(caller);
}

static pg_noinline TableScan *begin_scan(FunctionCallInfo fcinfo, const RowSource *source)
{
    if (!fcinfo->flinfo->fn_extra)
        fcinfo->flinfo->fn_extra = create_scan(fcinfo, source);

    TableScan *scan = fcinfo->flinfo->fn_extra;

    if (!has_rows_for(scan, fcinfo->args) || !source->rewind(scan->rows))
        load_rows(scan, fcinfo);
    RegisterExprContextCallback(((ReturnSetInfo *) fcinfo->resultinfo)->econtext, end_scan,
                                PointerGetDatum(scan));
    scan->is_under_way = true;
    return scan;
}

Datum row_feed(FunctionCallInfo fcinfo, const RowSource *source)
{
    TableScan *scan = fcinfo->flinfo->fn_extra;
    ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;

    if (unlikely(!scan || !scan->is_under_way))
        scan = begin_scan(fcinfo, source);
    if (likely(source->next(scan->rows, scan->record->dvalues, scan->record->dnulls))) {
        set->isDone = ExprMultipleResult;
        scan->record->flat_size = 0; /* forgets the last row's, if that was copied */
        return ExpandedRecordGetRODatum(scan->record);
    }
    UnregisterExprContextCallback(set->econtext, end_scan, PointerGetDatum(scan));
    scan->is_under_way = false;
    set->isDone = ExprEndResult;
    PG_RETURN_NULL();
}
