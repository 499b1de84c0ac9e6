/* lof_predict and lof_predict_detail: one new row against a model. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/detectors/detector.h"
#include "pg/model/model_cache.h"
#include "pg/model/model_fields.h"
#include "pg/output/detail.h"
#include "pg/runtime/host.h"

enum {
    ARG_MODEL,
    ARG_FEATURES
};

/* The fields of the result that lof_detail has too. `reason` and `influence` follow them. */
static const DetailField shared_fields[] = {DETAIL_SCORE,       DETAIL_K_DISTANCE, DETAIL_LRD,
                                            DETAIL_PROBABILITY, DETAIL_IS_OUTLIER, DETAIL_STATUS};

enum {
    RESULT_REASON = lengthof(shared_fields),
    RESULT_INFLUENCE,
    RESULT_FIELDS
};

/* What a call site keeps. The model may differ for every row. */
typedef struct PredictCall {
    CallState call_state;
    FeatureType *type;
    MemoryContext type_context;
    TupleDesc result; /* NULL for lof_predict */
    DigestMemo memo;
} PredictCall;

/*
 * In PL/pgSQL a call site lasts for the transaction. It may meet records of any shape, and outlive
 * a change to a table or a cast.
 */
static FeatureType *current_type(FunctionCallInfo fcinfo)
{
    PredictCall *call = fcinfo->flinfo->fn_extra;
    NullableDatum value = fcinfo->args[ARG_FEATURES];

    if (call->type && feature_type_serves(call->type, value))
        return call->type;
    call->type = NULL;
    MemoryContextReset(call->type_context);

    MemoryContext caller = MemoryContextSwitchTo(call->type_context);
    FeatureType *type =
        feature_type_create(get_fn_expr_argtype(fcinfo->flinfo, ARG_FEATURES), InvalidOid, NULL);

    MemoryContextSwitchTo(caller);
    if (type->is_anonymous && !value.isnull)
        feature_type_split(type, value.value);
    call->type = type;
    return type;
}

static Scoring *predict(FunctionCallInfo fcinfo, const LofModel *model)
{
    PredictCall *call = fcinfo->flinfo->fn_extra;
    Features *features = model_read_row(model, current_type(fcinfo), fcinfo->args[ARG_FEATURES]);
    LofEnv *env = host_create_row_env(CurrentMemoryContext);

    return detector_for(&model->options)->predict(env, features, model, &call->call_state);
}

static Datum predict_score(const LofModel *model, void *arg)
{
    FunctionCallInfo fcinfo = arg;
    Scoring *scoring = predict(fcinfo, model);
    double score;

    scoring->detector->copy_scores(scoring, &score);
    fcinfo->isnull = isnan(score);
    return Float8GetDatum(score);
}

static Datum predict_detail(const LofModel *model, void *arg)
{
    FunctionCallInfo fcinfo = arg;
    const PredictCall *call = fcinfo->flinfo->fn_extra;
    Scoring *scoring = predict(fcinfo, model);

    scoring->detector->rank(scoring);

    LofDetail detail = scoring_detail(scoring, 0);
    Datum details[DETAIL_FIELDS] = {0};
    bool null_details[DETAIL_FIELDS];
    Datum values[RESULT_FIELDS];
    bool nulls[RESULT_FIELDS];

    detail_to_fields(&detail, details, null_details);
    for (size_t i = 0; i < lengthof(shared_fields); i++) {
        values[i] = details[shared_fields[i]];
        nulls[i] = null_details[shared_fields[i]];
    }
    nulls[RESULT_REASON] = nulls[RESULT_INFLUENCE] = null_details[DETAIL_SCORE];
    if (!null_details[DETAIL_SCORE]) {
        Explanation explanation = scoring->detector->explain(scoring, 0);

        values[RESULT_REASON] = CStringGetTextDatum(explanation.reason);
        values[RESULT_INFLUENCE] = explanation_influence(&explanation);
    }
    return PointerGetDatum(heap_form_tuple(call->result, values, nulls));
}

static PredictCall *begin_call(FunctionCallInfo fcinfo, const char *name)
{
    MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
    PredictCall *call = palloc0(sizeof(PredictCall));

    call_start(&call->call_state, name);
    call->type_context =
        AllocSetContextCreate(CurrentMemoryContext, "lof features", ALLOCSET_SMALL_SIZES);
    get_call_result_type(fcinfo, NULL, &call->result);
    MemoryContextSwitchTo(caller);
    return call;
}

/* Runs `use` in a scratch context, which is deleted once the result has been copied out of it. */
static Datum call_with_model(FunctionCallInfo fcinfo, const char *name,
                             Datum (*use)(const LofModel *model, void *arg))
{
    if (PG_ARGISNULL(ARG_MODEL))
        PG_RETURN_NULL();
    if (!fcinfo->flinfo->fn_extra)
        fcinfo->flinfo->fn_extra = begin_call(fcinfo, name);

    PredictCall *call = fcinfo->flinfo->fn_extra;
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "lof row", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    Datum value = PG_GETARG_DATUM(ARG_MODEL);
    Datum result = model_cache_use(value, model_value_digest(value, &call->memo), use, fcinfo);

    MemoryContextSwitchTo(caller);
    if (call->result)
        result = heap_copy_tuple_as_datum((HeapTuple) DatumGetPointer(result), call->result);
    else
        result = Float8GetDatum(DatumGetFloat8(result)); /* it may be passed by reference */
    MemoryContextDelete(scratch);
    return result;
}

PG_FUNCTION_INFO_V1(lof_predict);
Datum lof_predict(PG_FUNCTION_ARGS)
{
    return call_with_model(fcinfo, "lof_predict", predict_score);
}

PG_FUNCTION_INFO_V1(lof_predict_detail);
Datum lof_predict_detail(PG_FUNCTION_ARGS)
{
    return call_with_model(fcinfo, "lof_predict_detail", predict_detail);
}
