/* lof_bagging: scores from many subsets of the features, combined. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "core/ensemble/bagging.h"
#include "pg/drivers/window.h"
#include "pg/runtime/host.h"

#define DEFAULT_ROUNDS 10

enum {
    ARG_ROUNDS = 2,
    ARG_COMBINE,
    ARG_SEED,
    ARG_SUBSPACES
};

static void __attribute__((noreturn)) refuse_subspaces(const char *detail)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("invalid value for option \"subspaces\""), errdetail("%s", detail),
            errhint("Give a JSON array of arrays of feature numbers, from 1, as in "
                    "'[[1, 2], [2, 3]]'."));
}

static bool is_filled_array(const JsonbContainer *container)
{
    return JsonContainerIsArray(container) && !JsonContainerIsScalar(container) &&
           JsonContainerSize(container) > 0;
}

static int32 read_feature_number(const JsonbValue *item, int32 subspace, int32 dims)
{
    if (item->type != jbvNumeric)
        refuse_subspaces(psprintf("Subspace %d holds something that is not a number.", subspace));

    double number = DatumGetFloat8(
        DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(item->val.numeric)));

    if (number < 1 || number > dims || number != floor(number))
        refuse_subspaces(psprintf("Subspace %d names feature %.15g, but the features are 1 to %d.",
                                  subspace, number, dims));
    return (int32) number;
}

static void read_subspace(const JsonbValue *list, int32 subspace, int32 dims, bool *marks)
{
    if (list->type != jbvBinary || !is_filled_array(list->val.binary.data))
        refuse_subspaces(psprintf("Subspace %d is empty, or not an array.", subspace));

    JsonbIterator *iterator = JsonbIteratorInit(list->val.binary.data);
    JsonbValue item;

    memset(marks, 0, dims * sizeof(bool));
    JsonbIteratorNext(&iterator, &item, true);
    while (JsonbIteratorNext(&iterator, &item, true) == WJB_ELEM) {
        int32 number = read_feature_number(&item, subspace, dims);

        if (marks[number - 1])
            refuse_subspaces(psprintf("Subspace %d names feature %d twice.", subspace, number));
        marks[number - 1] = true;
    }
}

static void read_subspaces(Jsonb *lists, int32 dims, LofBagging *bagging)
{
    if (!is_filled_array(&lists->root))
        refuse_subspaces("It is empty, or not an array.");
    if (JB_ROOT_COUNT(lists) > LOF_MAX_ROUNDS)
        refuse_subspaces(psprintf("It holds more than %d subspaces.", LOF_MAX_ROUNDS));
    bagging->rounds = (int32) JB_ROOT_COUNT(lists);

    bool *marks = memory_array(CurrentMemoryContext, (size_t) bagging->rounds * dims, sizeof(bool));

    for (int32 i = 0; i < bagging->rounds; i++) {
        CHECK_FOR_INTERRUPTS();
        read_subspace(getIthJsonbValueFromContainer(&lists->root, i), i + 1, dims,
                      marks + (size_t) i * dims);
    }
    bagging->subspaces = marks;
}

/* All but the subspaces, which depend on the number of features. */
static LofBagging read_plan(const Partition *partition)
{
    static const char *const rules[] = {"sum", "mean", "breadth_first", NULL};
    const NullableDatum *args = partition->args;
    int32 rounds = args[ARG_ROUNDS].isnull ? DEFAULT_ROUNDS : DatumGetInt32(args[ARG_ROUNDS].value);

    if (rounds < 1 || rounds > LOF_MAX_ROUNDS)
        option_refuse("rounds", rounds, psprintf("between 1 and %d", LOF_MAX_ROUNDS));
    if (partition_options(partition, false).metric == LOF_HAVERSINE)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("metric \"haversine\" cannot be used with lof_bagging"),
                errhint("It needs latitude and longitude together: use lof()."));
    return (LofBagging){.rounds = rounds,
                        .rule = option_choose_or_first("combine", args[ARG_COMBINE], rules)};
}

/* If every row is NULL, the number of features is unknown, and no subspace can be held to it. */
static bool has_values(const Features *features)
{
    for (int i = 0; features->widths && i < features->type->count; i++)
        if (features->widths[i] > 0)
            return true;
    return false;
}

static void *compute_bagging(Partition *partition)
{
    const NullableDatum *args = partition->args;
    LofBagging bagging = read_plan(partition);
    uint64 seed = args[ARG_SEED].isnull ? 0 : (uint64) DatumGetInt64(args[ARG_SEED].value);
    Features *features = partition_collect(partition);
    const LofRows *rows = features_rows(features);
    double *scores = memory_array(partition->context, partition->count, sizeof(double));
    LofCounts counts;

    if (!args[ARG_SUBSPACES].isnull && has_values(features))
        read_subspaces(DatumGetJsonbP(args[ARG_SUBSPACES].value), rows->dims, &bagging);
    else
        bagging.subspaces = lof_draw_subspaces(partition->env, rows->dims, bagging.rounds, seed);
    lof_bagging_scores(partition->env, rows, &features->options, &bagging, scores, &counts);
    partition_release(partition, features);
    features_warn(features, counts, partition->call_state);
    return scores;
}

PG_FUNCTION_INFO_V1(lof_bagging_window);
Datum lof_bagging_window(PG_FUNCTION_ARGS)
{
    static const WindowFunction function = {"lof_bagging", 1, compute_bagging, AUTO_REFUSED};

    return window_score(fcinfo, &function);
}
