#include "pg/drivers/aggregate.h"

#include "pg/options/options_json.h"

/* The transition function's arguments. */
enum {
    ARG_STATE,
    ARG_FEATURES,
    ARG_K
};

typedef struct AggregateCall {
    CallState call_state;
    FeatureType *type;
    List *watched;
    int64 rows_read;
    double rows_expected;
} AggregateCall;

static AggregateCall *begin_call(FunctionCallInfo fcinfo, const AggregateFunction *function)
{
    MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
    AggregateCall *call = palloc0(sizeof(AggregateCall));
    Signature signature = signature_of(fcinfo->flinfo->fn_oid);
    List *expressions = lcons(NULL, list_copy(AggGetAggref(fcinfo)->args));

    call_start(&call->call_state, function->name);
    call->type = feature_type_create(get_fn_expr_argtype(fcinfo->flinfo, ARG_FEATURES),
                                     PG_GET_COLLATION(), NULL);
    call->watched = arguments_to_watch(&signature, expressions, ARG_K);
    call->rows_expected = outerPlanState(fcinfo->context)->plan->plan_rows;
    MemoryContextSwitchTo(caller);
    return call;
}

static GroupRows *begin_group(FunctionCallInfo fcinfo, const AggregateFunction *function)
{
    MemoryContext owner;

    if (AggCheckCallContext(fcinfo, &owner) != AGG_CONTEXT_AGGREGATE)
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                errmsg("%s cannot be used with OVER", function->name),
                errhint("%s", function->over_hint));
    if (!fcinfo->flinfo->fn_extra)
        fcinfo->flinfo->fn_extra = begin_call(fcinfo, function);

    AggregateCall *call = fcinfo->flinfo->fn_extra;
    LofOptions options = options_from_jsonb(&fcinfo->args[ARG_K], PG_NARGS() - ARG_K,
                                            function->options, call->type->is_row);
    MemoryContext caller = MemoryContextSwitchTo(owner);
    GroupRows *group = palloc(sizeof(GroupRows));
    ListCell *cell;

    group->features = features_create(owner, call->type, &options);
    group->call_state = &call->call_state;
    foreach (cell, call->watched) {
        const Argument *argument = lfirst(cell);

        group->first_args[argument->position - ARG_K] =
            argument_keep(argument, fcinfo->args[argument->position]);
    }
    MemoryContextSwitchTo(caller);
    return group;
}

Datum aggregate_collect(FunctionCallInfo fcinfo, const AggregateFunction *function)
{
    GroupRows *group = PG_ARGISNULL(ARG_STATE) ? begin_group(fcinfo, function)
                                               : (GroupRows *) PG_GETARG_POINTER(ARG_STATE);
    AggregateCall *call = fcinfo->flinfo->fn_extra;
    ListCell *cell;

    foreach (cell, call->watched) {
        const Argument *argument = lfirst(cell);

        argument_check_unchanged(argument, group->first_args[argument->position - ARG_K],
                                 fcinfo->args[argument->position], group->features->rows.count);
    }
    call_report_rows(&call->call_state, "reading rows", call->rows_read++, call->rows_expected);
    features_add(group->features, PG_GETARG_DATUM(ARG_FEATURES), PG_ARGISNULL(ARG_FEATURES));
    PG_RETURN_POINTER(group);
}
