/* lof_fit and lof_model_info: making a model, and describing one. */
#include "pg/runtime/compat.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "pg/detectors/detector.h"
#include "pg/drivers/aggregate.h"
#include "pg/input/written_names.h"
#include "pg/model/model_fields.h"
#include "pg/model/model_value.h"
#include "pg/options/options_json.h"
#include "pg/runtime/host.h"

enum {
    INFO_ROWS,
    INFO_DISTINCT_ROWS,
    INFO_DIMENSIONS,
    INFO_COLUMNS,
    INFO_K,
    INFO_OPTIONS,
    INFO_THRESHOLD,
    INFO_FORMAT_VERSION,
    INFO_FIELDS
};

PG_FUNCTION_INFO_V1(lof_fit_step);
Datum lof_fit_step(PG_FUNCTION_ARGS)
{
    static const AggregateFunction function = {"lof_fit", OPTIONS_FOR_DETAIL,
                                               "For one model per partition, use GROUP BY."};

    return aggregate_collect(fcinfo, &function);
}

PG_FUNCTION_INFO_V1(lof_fit_final);
Datum lof_fit_final(PG_FUNCTION_ARGS)
{
    const GroupRows *group = (GroupRows *) PG_GETARG_POINTER(0);
    LofEnv *env = host_create_env(CurrentMemoryContext, group->call_state);
    Features *rows = group->features;
    LofModel start = model_of_features(rows, written_names(fcinfo, rows->type));
    Datum model = detector_for(&rows->options)->fit(env, rows, start, NULL, group->call_state);

    lof_env_release(env);
    return model;
}

/* NULL if no field has a name. */
static ArrayType *column_names(LofModelFields fields)
{
    ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);
    bool has_any = false;

    model_fields_localize(fields);
    for (int32 i = 0; i < fields.count; i++) {
        has_any |= fields.names[i][0] != '\0';
        accumArrayResult(names, CStringGetTextDatum(fields.names[i]), !fields.names[i][0], TEXTOID,
                         CurrentMemoryContext);
    }
    return has_any ? DatumGetArrayTypeP(makeArrayResult(names, CurrentMemoryContext)) : NULL;
}

PG_FUNCTION_INFO_V1(lof_model_info);
Datum lof_model_info(PG_FUNCTION_ARGS)
{
    LofEnv *env = host_create_env(CurrentMemoryContext, NULL);
    LofModel model = model_value_check(env, PG_GETARG_DATUM(0));
    ArrayType *columns = column_names(model.fields);
    double threshold = model.options.contamination > 0 ? model.cut : model.options.threshold;
    Datum values[INFO_FIELDS] = {[INFO_ROWS] = Int32GetDatum(model.rows),
                                 [INFO_DISTINCT_ROWS] = Int32GetDatum(model.points),
                                 [INFO_DIMENSIONS] = Int32GetDatum(model.dims),
                                 [INFO_COLUMNS] = PointerGetDatum(columns),
                                 [INFO_K] = Int32GetDatum(model.options.k),
                                 [INFO_OPTIONS] = options_to_jsonb(&model.options),
                                 [INFO_THRESHOLD] = Float8GetDatum(threshold),
                                 [INFO_FORMAT_VERSION] = Int32GetDatum(lof_model_version(&model))};
    bool nulls[INFO_FIELDS] = {[INFO_DISTINCT_ROWS] = model.points == 0 || model.auto_model,
                               [INFO_COLUMNS] = !columns,
                               [INFO_THRESHOLD] = model.points == 0};
    TupleDesc descriptor;

    lof_env_release(env);
    get_call_result_type(fcinfo, NULL, &descriptor);
    PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, nulls)));
}
