/* lof_context: neighbours chosen by a position, and compared on other features. */
#include "pg/runtime/compat.h"

#include "core/sources/context.h"
#include "pg/drivers/window.h"
#include "pg/runtime/host.h"

enum {
    ARG_CONTEXT,
    ARG_FEATURES
};

/* A position is never filled in: that would give the row another place's neighbours. */
static LofOptions context_options(const Partition *partition, const LofOptions *options,
                                  bool is_row)
{
    LofOptions chosen =
        options_with_prefix(partition_signature(partition), "context_", partition->args, is_row);

    chosen.missing = options->missing == LOF_MISSING_ERROR ? LOF_MISSING_ERROR : LOF_MISSING_SKIP;
    return chosen;
}

static LofOptions feature_options(const Partition *partition, bool is_row)
{
    LofOptions options = partition_options(partition, is_row);

    if (partition->args[signature_find(partition_signature(partition), "method")].isnull)
        options.method = LOF_METHOD_SIMPLIFIED;
    options_check_other_source(&options, "with a context");
    return options;
}

static char *name_context_row(void *context)
{
    return psprintf("the context of row %d", ((Features *) context)->rows.count);
}

static void *compute_scores(Partition *partition)
{
    FeatureType *position_type = partition_feature_type(partition, ARG_CONTEXT);
    FeatureType *type = partition_feature_type(partition, ARG_FEATURES);
    LofOptions options = feature_options(partition, type->is_row);
    LofOptions choosing = context_options(partition, &options, position_type->is_row);
    Features *positions = features_create(partition->context, position_type, &choosing);
    Features *features = features_create(partition->context, type, &options);
    NullableDatum row[MAX_ROW_ARGUMENTS];

    positions->name_row = name_context_row;
    positions->name_row_arg = positions;
    while (partition_next_row(partition, row)) {
        features_add(positions, row[ARG_CONTEXT].value, row[ARG_CONTEXT].isnull);
        features_add(features, row[ARG_FEATURES].value, row[ARG_FEATURES].isnull);
    }

    LofContext context = {*features_rows(positions), choosing.metric, choosing.p, choosing.scale};
    double *scores = memory_array(partition->context, partition->count, sizeof(double));
    LofCounts counts;

    lof_context_scores(partition->env, &context, features_rows(features), &options, scores,
                       &counts);
    partition_release(partition, features);
    buffer_free(&positions->matrix);
    features_warn(features, counts, partition->call_state);
    return scores;
}

PG_FUNCTION_INFO_V1(lof_context);
Datum lof_context(PG_FUNCTION_ARGS)
{
    static const WindowFunction function = {"lof_context", 2, compute_scores, AUTO_REFUSED};

    return window_score(fcinfo, &function);
}
