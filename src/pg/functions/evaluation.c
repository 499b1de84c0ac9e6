/* lof_auc and lof_similarity: aggregates that hold a scoring to labels, or to another scoring. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "core/ensemble/auc.h"
#include "core/ensemble/scorings.h"
#include "pg/input/collect.h"
#include "pg/runtime/host.h"

/* Both aggregates' state. Equal calls share one, so a final function must not change it. */
typedef struct ScoreLists {
    ByteBuffer
        lists[2]; /* lof_auc: the inliers and the outliers; lof_similarity: pairs, and none */
    int64 rows;
} ScoreLists;

static ScoreLists *count_row(FunctionCallInfo fcinfo)
{
    ScoreLists *state = PG_ARGISNULL(0) ? NULL : (ScoreLists *) PG_GETARG_POINTER(0);
    MemoryContext owner;

    if (unlikely(!state)) {
        if (!AggCheckCallContext(fcinfo, &owner))
            elog(ERROR, "transition function called outside an aggregate");
        state = MemoryContextAllocZero(owner, sizeof(ScoreLists));
        for (size_t i = 0; i < lengthof(state->lists); i++)
            buffer_init(&state->lists[i], owner);
    }
    check_row_count(++state->rows);
    return state;
}

static double number_argument(FunctionCallInfo fcinfo, int position)
{
    return PG_ARGISNULL(position) ? NAN : PG_GETARG_FLOAT8(position);
}

static int32 items(const ByteBuffer *list, int scores_per_item)
{
    return (int32) (list->size / sizeof(double) / scores_per_item);
}

static Datum finish(FunctionCallInfo fcinfo, LofEnv *env, double result)
{
    host_check(env);
    lof_env_release(env);
    if (isnan(result))
        PG_RETURN_NULL();
    PG_RETURN_FLOAT8(result);
}

static Datum add_labelled(FunctionCallInfo fcinfo, double label)
{
    ScoreLists *state = count_row(fcinfo);
    double score = number_argument(fcinfo, 1);

    if (label != 0 && label != 1 && !isnan(label))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("label %.15g is not 0 or 1", label),
                errdetail("The value is in row %lld.", (long long) state->rows),
                errhint("Pass a condition that is true for outliers, such as label = -1."));
    if (!isnan(score) && !isnan(label))
        buffer_append_double(&state->lists[label == 1], score);
    PG_RETURN_POINTER(state);
}

PG_FUNCTION_INFO_V1(lof_auc_step_boolean);
Datum lof_auc_step_boolean(PG_FUNCTION_ARGS)
{
    return add_labelled(fcinfo, PG_ARGISNULL(2) ? NAN : (double) PG_GETARG_BOOL(2));
}

PG_FUNCTION_INFO_V1(lof_auc_step_number);
Datum lof_auc_step_number(PG_FUNCTION_ARGS)
{
    return add_labelled(fcinfo, number_argument(fcinfo, 2));
}

PG_FUNCTION_INFO_V1(lof_auc_final);
Datum lof_auc_final(PG_FUNCTION_ARGS)
{
    const ScoreLists *state = (ScoreLists *) PG_GETARG_POINTER(0);
    const ByteBuffer *inliers = &state->lists[false];
    const ByteBuffer *outliers = &state->lists[true];
    LofEnv *env = host_create_env(CurrentMemoryContext, NULL);

    return finish(fcinfo, env,
                  lof_roc_auc(env, (double *) outliers->data, items(outliers, 1),
                              (double *) inliers->data, items(inliers, 1)));
}

PG_FUNCTION_INFO_V1(lof_similarity_step);
Datum lof_similarity_step(PG_FUNCTION_ARGS)
{
    ScoreLists *state = count_row(fcinfo);

    buffer_append_double(&state->lists[0], number_argument(fcinfo, 1));
    buffer_append_double(&state->lists[0], number_argument(fcinfo, 2));
    PG_RETURN_POINTER(state);
}

PG_FUNCTION_INFO_V1(lof_similarity_final);
Datum lof_similarity_final(PG_FUNCTION_ARGS)
{
    const ByteBuffer *list = &((ScoreLists *) PG_GETARG_POINTER(0))->lists[0];
    LofRows pairs = {(double *) list->data, items(list, 2), .dims = 2};
    LofEnv *env = host_create_env(CurrentMemoryContext, NULL);

    return finish(fcinfo, env, lof_pair_similarity(env, &pairs));
}
