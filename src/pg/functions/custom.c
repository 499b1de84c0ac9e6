/* lof_custom: scores of values of any type, under a distance function of the user's. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "core/sources/custom.h"
#include "pg/drivers/window.h"
#include "pg/input/distance.h"
#include "pg/runtime/host.h"
#include "pg/values/datum_buffer.h"

#define ARG_DISTANCE 1

/* The values that are not NULL. */
typedef struct Values {
    LofEnv *env;
    DistanceFunction *function;
    MemoryContext scratch;
    DatumBuffer *datums;
    int32 count;
    int32 *rows; /* each one's position in the partition */
} Values;

typedef struct Batch {
    const Values *values;
    int32 value;
    const int32 *others;
    int32 count;
    double *distances;
} Batch;

/* The earlier row always goes first, so that a pair has one distance whatever the function. */
static double measure_pair(const Values *values, int32 first, int32 second)
{
    double distance =
        distance_function_call(values->function, datums_get(values->datums, first, 0).value,
                               datums_get(values->datums, second, 0).value);

    if (unlikely(!distance_is_valid(distance)))
        distance_refuse(distance, psprintf("rows %d and %d", values->rows[first] + 1,
                                           values->rows[second] + 1));
    return distance;
}

static void measure_batch(void *arg)
{
    const Batch *batch = arg;
    MemoryContext scratch = batch->values->scratch;
    MemoryContext caller = MemoryContextSwitchTo(scratch);

    for (int32 i = 0; i < batch->count; i++) {
        CHECK_FOR_INTERRUPTS();
        batch->distances[i] = measure_pair(batch->values, Min(batch->value, batch->others[i]),
                                           Max(batch->value, batch->others[i]));
        if (!scratch->isReset)
            MemoryContextReset(scratch);
    }
    MemoryContextSwitchTo(caller);
}

static bool measure(void *self, int32 value, const int32 *others, int32 count, double *distances)
{
    Batch batch = {self, value, others, count, distances};

    return host_try(batch.values->env, measure_batch, &batch);
}

static DatumBuffer *create_store(MemoryContext owner, Oid type)
{
    TupleDesc descriptor = CreateTemplateTupleDesc(1);

    TupleDescInitEntry(descriptor, 1, "value", type, -1, 0);
    return datums_create_single(owner, descriptor);
}

/* Values are unpacked once here, and not again for each pair. */
static void collect_values(Partition *partition, Values *values)
{
    bool is_varlena = datums_attribute(values->datums, 0)->attlen == -1;
    NullableDatum row[MAX_ROW_ARGUMENTS];

    while (partition_next_row(partition, row)) {
        if (row[0].isnull)
            continue;
        if (is_varlena)
            row[0].value = PointerGetDatum(PG_DETOAST_DATUM(row[0].value));
        datums_add(values->datums, &row[0].value, &row[0].isnull);
        values->rows[values->count++] = partition->rows_read - 1;
    }
}

/* Moves the values' scores, which are at the front, to their rows. */
static void spread_scores(const Values *values, int32 scored, double *scores, int32 row_count)
{
    for (int32 row = row_count - 1; row >= 0; row--)
        scores[row] = scored > 0 && values->rows[scored - 1] == row ? scores[--scored] : NAN;
}

static void *compute_scores(Partition *partition)
{
    MemoryContext context = partition->context;
    LofOptions options = partition_options(partition, false);
    const Node *value = partition_expression(partition, 0);
    Datum function = argument_required(partition->args[ARG_DISTANCE], "distance");
    Values values = {.env = partition->env,
                     .function = distance_function_create(DatumGetObjectId(function), value),
                     .datums = create_store(context, exprType(value)),
                     .rows = memory_array(context, partition->count, sizeof(int32))};
    double *scores = memory_array(context, partition->count, sizeof(double));

    values.scratch = values.function->context->ecxt_per_tuple_memory;
    collect_values(partition, &values);

    bool too_few = values.count < lof_fewest_rows(&options);

    if (values.count < partition->count && call_first_time(&partition->call_state->warned_missing))
        ereport(WARNING, errcode(ERRCODE_WARNING_NULL_VALUE_ELIMINATED_IN_SET_FUNCTION),
                errmsg("lof_custom skipped rows whose value is NULL"),
                errdetail("They score NULL."), errhint("Filter them out."));
    if (too_few && values.count > 0)
        call_warn_too_few(partition->call_state, values.count, &options);
    if (!too_few)
        lof_custom_scores(partition->env, &(LofDistance){measure, &values}, values.count, &options,
                          scores);
    host_check(partition->env);
    lof_env_release(partition->env);
    FreeExprContext(values.function->context, true);
    spread_scores(&values, too_few ? 0 : values.count, scores, partition->count);
    return scores;
}

PG_FUNCTION_INFO_V1(lof_custom);
Datum lof_custom(PG_FUNCTION_ARGS)
{
    static const WindowFunction function = {"lof_custom", 1, compute_scores, AUTO_REFUSED};

    return window_score(fcinfo, &function);
}
