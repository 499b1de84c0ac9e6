#include "pg/drivers/window.h"

#include <math.h>

#include "access/htup_details.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "pg/runtime/host.h"

/* Bad input is reported before a want of memory, if it comes this early. */
#define ROWS_BEFORE_RESERVING 16

typedef struct WindowCall {
    const WindowFunction *function;
    FmgrInfo *flinfo;
    CallState call_state;
    Signature signature;
    OptionPositions options;
    List *watched;
    Argument *row_arguments[MAX_ROW_ARGUMENTS];
    FeatureType *feature_types[MAX_ROW_ARGUMENTS];
    MemoryContext scratch;
    TupleDesc result_type; /* looked up on first use */
} WindowCall;

typedef struct PartitionMemory {
    bool computed;
    void *result;
} PartitionMemory;

static WindowCall *begin_call(FmgrInfo *flinfo, const WindowFunction *function)
{
    MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);
    WindowCall *call = palloc0(sizeof(WindowCall));
    Signature signature = signature_of(flinfo->fn_oid);

    call->function = function;
    call->flinfo = flinfo;
    call_start(&call->call_state, function->name);
    call->signature = signature;
    call->options = options_locate(&signature);
    call->options.auto_use = function->auto_use;
    call->watched = arguments_to_watch(&signature, castNode(WindowFunc, flinfo->fn_expr)->args,
                                       function->row_arguments);
    for (int i = 0; i < function->row_arguments; i++)
        call->row_arguments[i] =
            argument_describe(i, signature.names[i], get_fn_expr_argtype(flinfo, i));
    call->scratch = AllocSetContextCreate(flinfo->fn_mcxt, "lof row", ALLOCSET_DEFAULT_SIZES);
    MemoryContextSwitchTo(caller);
    return call;
}

static int32 count_rows(WindowObject window)
{
    int64 count = WinGetPartitionRowCount(window);

    check_row_count(count);
    return (int32) count;
}

static void *compute_partition(FunctionCallInfo fcinfo, const WindowFunction *function,
                               MemoryContext parent, bool streams)
{
    if (!fcinfo->flinfo->fn_extra)
        fcinfo->flinfo->fn_extra = begin_call(fcinfo->flinfo, function);

    MemoryContext context = AllocSetContextCreate(parent, "lof partition", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    Partition *partition = palloc0(sizeof(Partition));
    NullableDatum *args = palloc0(PG_NARGS() * sizeof(NullableDatum));

    partition->context = context;
    partition->call = fcinfo->flinfo->fn_extra;
    partition->call_state = &partition->call->call_state;
    partition->env = host_create_env(context, partition->call_state);
    partition->window = PG_WINDOW_OBJECT();
    partition->count = streams ? 0 : count_rows(partition->window);
    partition->args = args;
    for (int i = function->row_arguments; i < PG_NARGS(); i++)
        args[i].value = WinGetFuncArgCurrent(partition->window, i, &args[i].isnull);

    ListCell *cell;

    foreach (cell, partition->call->watched) {
        const Argument *argument = lfirst(cell);

        args[argument->position] = argument_keep(argument, args[argument->position]);
    }

    void *result = function->compute(partition);

    MemoryContextSwitchTo(caller);
    return result;
}

static inline void *compute_once(FunctionCallInfo fcinfo, const WindowFunction *function,
                                 bool streams)
{
    PartitionMemory *memory =
        WinGetPartitionLocalMemory(PG_WINDOW_OBJECT(), sizeof(PartitionMemory));

    if (unlikely(!memory->computed)) {
        memory->result =
            compute_partition(fcinfo, function, GetMemoryChunkContext(memory), streams);
        memory->computed = true;
    }
    return memory->result;
}

void *window_result(FunctionCallInfo fcinfo, const WindowFunction *function, int32 *row)
{
    *row = (int32) WinGetCurrentPosition(PG_WINDOW_OBJECT());
    return compute_once(fcinfo, function, false);
}

void *window_stream_state(FunctionCallInfo fcinfo, const WindowFunction *function)
{
    return compute_once(fcinfo, function, true);
}

Datum window_score(FunctionCallInfo fcinfo, const WindowFunction *function)
{
    int32 row;
    const double *scores = window_result(fcinfo, function, &row);

    if (isnan(scores[row]))
        PG_RETURN_NULL();
    PG_RETURN_FLOAT8(scores[row]);
}

Datum window_record(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
    WindowCall *call = fcinfo->flinfo->fn_extra;

    if (unlikely(!call->result_type)) {
        MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

        call->result_type = lookup_rowtype_tupdesc_copy(get_fn_expr_rettype(fcinfo->flinfo), -1);
        MemoryContextSwitchTo(caller);
    }
    return HeapTupleGetDatum(heap_form_tuple(call->result_type, values, nulls));
}

/* Setting the mark would move a second pointer through the rows, and free none of them. */
static inline NullableDatum fetch_argument(const Partition *partition, int argument)
{
    NullableDatum result;

    result.value = WinGetFuncArgInPartition(partition->window, argument, partition->rows_read,
                                            WINDOW_SEEK_HEAD, false, &result.isnull, NULL);
    return result;
}

static inline void fetch_row(Partition *partition, NullableDatum *row_args)
{
    const WindowCall *call = partition->call;
    int count = Min(call->function->row_arguments, MAX_ROW_ARGUMENTS);
    ListCell *cell;

    foreach (cell, call->watched) {
        const Argument *argument = lfirst(cell);

        argument_check_unchanged(argument, partition->args[argument->position],
                                 fetch_argument(partition, argument->position),
                                 partition->rows_read);
    }
    for (int i = 0; i < count; i++) {
        row_args[i] = fetch_argument(partition, i);

        /* Each fetch frees the tuple that the last one's value may point into. */
        if (i < count - 1)
            row_args[i] = argument_keep(call->row_arguments[i], row_args[i]);
    }
    partition->rows_read++;
}

bool partition_next_row(Partition *partition, NullableDatum *row_args)
{
    MemoryContext scratch = partition->call->scratch;

    MemoryContextReset(scratch);
    if (partition->rows_read == partition->count) {
        MemoryContextSwitchTo(partition->context);
        return false;
    }
    MemoryContextSwitchTo(scratch);
    call_report_rows(partition->call_state, "reading rows", partition->rows_read, partition->count);
    fetch_row(partition, row_args);
    return true;
}

void partition_current_row(Partition *partition, NullableDatum *row_args)
{
    check_row_count((int64) partition->rows_read + 1);

    /* No percentage: to count the rows, the executor would read and buffer the whole partition. */
    call_report_count(partition->call_state, "scoring rows", partition->rows_read);
    WinSetMarkPosition(partition->window, partition->rows_read);
    fetch_row(partition, row_args);
}

bool partition_is_at_last_row(const Partition *partition)
{
    bool isnull;
    bool is_beyond;

    WinGetFuncArgInPartition(partition->window, partition->call->function->row_arguments, 1,
                             WINDOW_SEEK_CURRENT, false, &isnull, &is_beyond);
    return is_beyond;
}

FeatureType *partition_feature_type(Partition *partition, int argument)
{
    WindowCall *call = partition->call;

    if (!call->feature_types[argument]) {
        MemoryContext caller = MemoryContextSwitchTo(call->flinfo->fn_mcxt);

        call->feature_types[argument] =
            feature_type_create(call->row_arguments[argument]->type,
                                exprCollation(partition_expression(partition, argument)), NULL);
        MemoryContextSwitchTo(caller);
    }
    return call->feature_types[argument];
}

LofOptions partition_options(const Partition *partition, bool features_are_row)
{
    return options_from_arguments(&partition->call->options, partition->args, features_are_row);
}

const Node *partition_expression(const Partition *partition, int argument)
{
    return list_nth(castNode(WindowFunc, partition->call->flinfo->fn_expr)->args, argument);
}

const Signature *partition_signature(const Partition *partition)
{
    return &partition->call->signature;
}

Features *partition_collect(Partition *partition)
{
    FeatureType *type = partition_feature_type(partition, 0);
    LofOptions options = partition_options(partition, type->is_row);
    Features *features = features_create(partition->context, type, &options);
    NullableDatum row[MAX_ROW_ARGUMENTS] = {0};

    while (partition_next_row(partition, row)) {
        features_add(features, row[0].value, row[0].isnull);
        if (features->rows.count == ROWS_BEFORE_RESERVING)
            features_reserve(features, partition->count);
    }
    return features;
}

void partition_release(Partition *partition, Features *features)
{
    host_check(partition->env);
    lof_env_release(partition->env);
    buffer_free(&features->matrix);
}
