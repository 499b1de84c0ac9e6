/* lof_score, lof and lof_detail: scores of the rows that a query supplies. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "pg/detectors/detector.h"
#include "pg/drivers/aggregate.h"
#include "pg/drivers/window.h"
#include "pg/options/options_json.h"
#include "pg/output/detail.h"
#include "pg/runtime/host.h"

PG_FUNCTION_INFO_V1(lof_score_step);
Datum lof_score_step(PG_FUNCTION_ARGS)
{
    static const AggregateFunction function = {
        "lof_score", OPTIONS_FOR_SCORE, "For one score per row, use lof(features, k) OVER (...)."};

    return aggregate_collect(fcinfo, &function);
}

/* An array with room for every element, which the core then writes in place. */
static ArrayType *new_score_array(int32 count, bool has_nulls)
{
    size_t header = has_nulls ? ARR_OVERHEAD_WITHNULLS(1, count) : ARR_OVERHEAD_NONULLS(1);
    size_t size = header + count * sizeof(float8);

    if (!AllocSizeIsValid(size))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("%d scores do not fit in an array", count),
                errhint("For one score per row, use lof(features, k) OVER ()."));

    ArrayType *array = palloc(size);

    memset(array, 0, header);
    SET_VARSIZE(array, size);
    array->ndim = 1;
    array->dataoffset = has_nulls ? (int32) header : 0;
    array->elemtype = FLOAT8OID;
    ARR_DIMS(array)[0] = count;
    ARR_LBOUND(array)[0] = 1;
    return array;
}

static void replace_nan_with_null(ArrayType *array)
{
    double *scores = (double *) ARR_DATA_PTR(array);
    bits8 *present = ARR_NULLBITMAP(array);
    size_t kept = 0;

    for (int32 i = 0; i < ARR_DIMS(array)[0]; i++) {
        if (isnan(scores[i]))
            continue;
        scores[kept++] = scores[i];
        present[i / BITS_PER_BYTE] |= 1 << (i % BITS_PER_BYTE);
    }
    SET_VARSIZE(array, ARR_DATA_OFFSET(array) + kept * sizeof(float8));
}

PG_FUNCTION_INFO_V1(lof_score_final);
Datum lof_score_final(PG_FUNCTION_ARGS)
{
    const GroupRows *group = (GroupRows *) PG_GETARG_POINTER(0);
    LofEnv *env = host_create_env(CurrentMemoryContext, group->call_state);
    Scoring *scoring = score_rows(env, group->features, group->call_state);
    LofCounts counts = scoring->counts;
    ArrayType *array =
        new_score_array(group->features->rows.count, counts.missing > 0 || counts.too_few);

    scoring->detector->copy_scores(scoring, (double *) ARR_DATA_PTR(array));
    lof_env_release(env);
    if (ARR_HASNULL(array))
        replace_nan_with_null(array);
    PG_RETURN_ARRAYTYPE_P(array);
}

static Features *collect_expendable(Partition *partition)
{
    Features *features = partition_collect(partition);

    features->is_expendable = true;
    return features;
}

static void *compute_scores(Partition *partition)
{
    Features *features = collect_expendable(partition);
    Scoring *scoring = score_rows(partition->env, features, partition->call_state);
    double *scores = memory_array(partition->context, partition->count, sizeof(double));

    scoring->detector->copy_scores(scoring, scores);
    partition_release(partition, features);
    return scores;
}

PG_FUNCTION_INFO_V1(lof_window);
Datum lof_window(PG_FUNCTION_ARGS)
{
    static const WindowFunction function = {"lof", 1, compute_scores, AUTO_BY_NAME};

    return window_score(fcinfo, &function);
}

static void *compute_details(Partition *partition)
{
    Scoring *scoring =
        score_rows(partition->env, collect_expendable(partition), partition->call_state);

    scoring->detector->rank(scoring);
    return scoring;
}

PG_FUNCTION_INFO_V1(lof_detail_window);
Datum lof_detail_window(PG_FUNCTION_ARGS)
{
    static const WindowFunction function = {"lof_detail", 1, compute_details, AUTO_BY_NAME};
    int32 row;
    const Scoring *scoring = window_result(fcinfo, &function, &row);
    LofDetail detail = scoring_detail(scoring, row);
    Datum values[DETAIL_FIELDS];
    bool nulls[DETAIL_FIELDS];

    detail_to_fields(&detail, values, nulls);
    return window_record(fcinfo, values, nulls);
}
