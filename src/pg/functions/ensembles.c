/* lof_unify and lof_ensemble: window functions over scores that the query supplies. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "core/ensemble/ensemble.h"
#include "core/ensemble/unify.h"
#include "pg/drivers/window.h"
#include "pg/runtime/host.h"

enum {
    ARG_SCALING = 1,
    ARG_BASELINE
};

enum {
    ARG_COMBINE = 1
};

static void *compute_unified(Partition *partition)
{
    static const char *const scalings[] = {"gaussian", "gamma", "linear", NULL};
    const NullableDatum *args = partition->args;
    LofUnification scaling = option_choose_or_first("scaling", args[ARG_SCALING], scalings);
    double baseline = args[ARG_BASELINE].isnull ? 0 : DatumGetFloat8(args[ARG_BASELINE].value);

    if (!isfinite(baseline))
        option_refuse("baseline", baseline, "a finite number");

    double *scores = memory_array(partition->context, partition->count, sizeof(double));
    NullableDatum row[MAX_ROW_ARGUMENTS];

    for (int32 i = 0; partition_next_row(partition, row); i++)
        scores[i] = row[0].isnull ? NAN : DatumGetFloat8(row[0].value);
    lof_unify_scores(partition->env, scores, partition->count, scaling, baseline);
    host_check(partition->env);
    return scores;
}

PG_FUNCTION_INFO_V1(lof_unify_window);
Datum lof_unify_window(PG_FUNCTION_ARGS)
{
    static const WindowFunction function = {"lof_unify", 1, compute_unified, AUTO_REFUSED};

    return window_score(fcinfo, &function);
}

static void *compute_ensemble(Partition *partition)
{
    static const char *const rules[] = {"mean", "max", "greedy", NULL};
    LofEnsembleRule rule = option_choose_or_first("combine", partition->args[ARG_COMBINE], rules);
    Features *scores = features_create(partition->context, partition_feature_type(partition, 0),
                                       &(LofOptions){.missing = LOF_MISSING_SKIP});
    NullableDatum row[MAX_ROW_ARGUMENTS];

    scores->are_scores = true;
    while (partition_next_row(partition, row)) {
        features_add(scores, row[0].value, row[0].isnull);
        if (rule == LOF_ENSEMBLE_GREEDY && scores->rows.dims > LOF_MAX_GREEDY_DETECTORS)
            ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                    errmsg("a greedy ensemble cannot have more than %d detectors",
                           LOF_MAX_GREEDY_DETECTORS),
                    errhint("Pass one score for each detector, or set combine to 'mean'."));
    }

    double *combined = memory_array(partition->context, partition->count, sizeof(double));

    lof_ensemble_scores(partition->env, features_rows(scores), rule, combined);
    partition_release(partition, scores);
    return combined;
}

PG_FUNCTION_INFO_V1(lof_ensemble_window);
Datum lof_ensemble_window(PG_FUNCTION_ARGS)
{
    static const WindowFunction function = {"lof_ensemble", 1, compute_ensemble, AUTO_REFUSED};

    return window_score(fcinfo, &function);
}
