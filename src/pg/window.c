#include "pg/window.h"

#include <math.h>

#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/host.h"

typedef struct WindowCall {
    const WindowFunction *function;
    FmgrInfo *flinfo;
    CallSite site;
    OptionPositions options;
    List *watched;
    Argument *row_arguments[MAX_ROW_ARGUMENTS];
    FeatureType *feature_types[MAX_ROW_ARGUMENTS];
    MemoryContext scratch;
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
    site_start(&call->site, function->name);
    call->options = options_locate(&signature);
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
                               MemoryContext parent)
{
    if (!fcinfo->flinfo->fn_extra)
        fcinfo->flinfo->fn_extra = begin_call(fcinfo->flinfo, function);

    MemoryContext context = AllocSetContextCreate(parent, "lof partition", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    Partition *partition = palloc0(sizeof(Partition));
    NullableDatum *args = palloc0(PG_NARGS() * sizeof(NullableDatum));

    partition->context = context;
    partition->call = fcinfo->flinfo->fn_extra;
    partition->site = &partition->call->site;
    partition->env = host_create_env(context, partition->site);
    partition->window = PG_WINDOW_OBJECT();
    partition->count = count_rows(partition->window);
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

void *window_result(FunctionCallInfo fcinfo, const WindowFunction *function, int32 *row)
{
    WindowObject window = PG_WINDOW_OBJECT();
    PartitionMemory *memory = WinGetPartitionLocalMemory(window, sizeof(PartitionMemory));

    if (unlikely(!memory->computed)) {
        memory->result = compute_partition(fcinfo, function, GetMemoryChunkContext(memory));
        memory->computed = true;
    }
    *row = (int32) WinGetCurrentPosition(window);
    return memory->result;
}

Datum window_score(FunctionCallInfo fcinfo, const WindowFunction *function)
{
    int32 row;
    const double *scores = window_result(fcinfo, function, &row);

    if (isnan(scores[row]))
        PG_RETURN_NULL();
    PG_RETURN_FLOAT8(scores[row]);
}

/* Setting the mark would move a second pointer through the rows, and free none of them. */
static inline NullableDatum fetch_argument(const Partition *partition, int argument)
{
    NullableDatum result;

    result.value = WinGetFuncArgInPartition(partition->window, argument, partition->rows_read,
                                            WINDOW_SEEK_HEAD, false, &result.isnull, NULL);
    return result;
}

bool partition_next_row(Partition *partition, NullableDatum *row_args)
{
    const WindowCall *call = partition->call;
    int count = call->function->row_arguments;
    ListCell *cell;

    MemoryContextReset(call->scratch);
    if (partition->rows_read == partition->count) {
        MemoryContextSwitchTo(partition->context);
        return false;
    }
    MemoryContextSwitchTo(call->scratch);
    site_report_rows(partition->site, "reading rows", partition->rows_read, partition->count);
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
    return true;
}

FeatureType *partition_feature_type(Partition *partition, int argument)
{
    WindowCall *call = partition->call;

    if (!call->feature_types[argument]) {
        MemoryContext caller = MemoryContextSwitchTo(call->flinfo->fn_mcxt);

        call->feature_types[argument] =
            feature_type_create(call->row_arguments[argument]->type, NULL);
        MemoryContextSwitchTo(caller);
    }
    return call->feature_types[argument];
}

LofOptions partition_options(const Partition *partition, bool features_are_row)
{
    return options_from_arguments(&partition->call->options, partition->args, features_are_row);
}

Features *partition_collect(Partition *partition)
{
    FeatureType *type = partition_feature_type(partition, 0);
    LofOptions options = partition_options(partition, type->is_row);
    Features *features = features_create(partition->context, type, &options);
    NullableDatum row[MAX_ROW_ARGUMENTS] = {0};

    while (partition_next_row(partition, row))
        features_add(features, row[0].value, row[0].isnull);
    return features;
}

static bool frame_is_acceptable(const WindowClause *clause)
{
    int frame = clause->frameOptions;

    /* Without ORDER BY all rows are peers, so the current row's peers are the partition. */
    bool all_peers = !(frame & FRAMEOPTION_ROWS) && clause->orderClause == NIL;
    int from_start =
        FRAMEOPTION_START_UNBOUNDED_PRECEDING | (all_peers ? FRAMEOPTION_START_CURRENT_ROW : 0);
    int to_end =
        FRAMEOPTION_END_UNBOUNDED_FOLLOWING | (all_peers ? FRAMEOPTION_END_CURRENT_ROW : 0);

    return !(frame & FRAMEOPTION_NONDEFAULT) ||
           ((frame & from_start) && (frame & to_end) && !(frame & FRAMEOPTION_EXCLUSION));
}

/* The window API hides the frame clause, but the planner shows it when it asks for a cost. */
PG_FUNCTION_INFO_V1(lof_window_support);
Datum lof_window_support(PG_FUNCTION_ARGS)
{
    SupportRequestCost *request = (SupportRequestCost *) PG_GETARG_POINTER(0);
    ListCell *cell;

    if (!IsA(request, SupportRequestCost) || !request->root || !request->node ||
        !IsA(request->node, WindowFunc))
        PG_RETURN_POINTER(NULL);
    foreach (cell, request->root->parse->windowClause) {
        const WindowClause *clause = lfirst(cell);

        if (clause->winref == ((WindowFunc *) request->node)->winref &&
            !frame_is_acceptable(clause))
            ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                    errmsg("%s scores whole partitions and cannot use a narrower frame",
                           get_func_name(request->funcid)),
                    errhint("Remove the frame clause. To score each row among the rows before it, "
                            "use lof_stream(features, k, history) OVER (ORDER BY ...)."));
    }
    PG_RETURN_POINTER(NULL);
}
