/* lof_plot: a scatter plot of the rows and scores that a query supplies. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"

#include "core/space/space.h"
#include "pg/options/options_json.h"
#include "pg/report/scatter.h"
#include "pg/runtime/host.h"

#define ROWS_PER_RING 10

/* The transition function's arguments. */
enum {
    ARG_STATE,
    ARG_FEATURES,
    ARG_SCORE
};

typedef struct Plot {
    Features *features;
    ByteBuffer scores;
} Plot;

static Plot *begin_plot(FunctionCallInfo fcinfo)
{
    FmgrInfo *flinfo = fcinfo->flinfo;
    MemoryContext owner;

    if (!AggCheckCallContext(fcinfo, &owner))
        elog(ERROR, "lof_plot_step called outside an aggregate");
    if (!flinfo->fn_extra) {
        MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);

        flinfo->fn_extra =
            feature_type_create(get_fn_expr_argtype(flinfo, ARG_FEATURES), InvalidOid, NULL);
        MemoryContextSwitchTo(caller);
    }

    FeatureType *type = flinfo->fn_extra;
    LofOptions defaults = options_from_jsonb(NULL, 0, 0, type->is_row);
    Plot *plot = MemoryContextAlloc(owner, sizeof(Plot));

    plot->features = features_create(owner, type, &defaults);
    buffer_init(&plot->scores, owner);
    return plot;
}

PG_FUNCTION_INFO_V1(lof_plot_step);
Datum lof_plot_step(PG_FUNCTION_ARGS)
{
    Plot *plot =
        PG_ARGISNULL(ARG_STATE) ? begin_plot(fcinfo) : (Plot *) PG_GETARG_POINTER(ARG_STATE);

    features_add(plot->features, PG_GETARG_DATUM(ARG_FEATURES), PG_ARGISNULL(ARG_FEATURES));
    buffer_append_double(&plot->scores,
                         PG_ARGISNULL(ARG_SCORE) ? NAN : PG_GETARG_FLOAT8(ARG_SCORE));
    PG_RETURN_POINTER(plot);
}

/* The scores, with NaN also for rows whose features are missing. */
static double *drawable_scores(LofEnv *env, const Plot *plot, int32 *drawable)
{
    const LofRows *rows = features_rows(plot->features);
    const uint8 *status = lof_classify_rows(env, rows, &plot->features->options);
    double *scores = LOF_NEW(env, double, rows->count);

    host_check(env);
    *drawable = 0;
    for (int32 row = 0; row < rows->count; row++) {
        CHECK_FOR_INTERRUPTS();
        scores[row] = status[row] == LOF_ROW_MISSING ? NAN : ((double *) plot->scores.data)[row];
        *drawable += !isnan(scores[row]);
    }
    return scores;
}

/* The scores may be any detector's, so there is no threshold: only the highest few get a ring. */
static TopRows choose_rings(LofEnv *env, const double *scores, int32 count, int32 drawable)
{
    int32 limit = Min(MAX_RINGS, (drawable + ROWS_PER_RING - 1) / ROWS_PER_RING);
    TopRows top = top_rows(env, scores, count, limit);
    double lowest = INFINITY;

    for (int32 row = 0; row < count; row++)
        lowest = scores[row] < lowest ? scores[row] : lowest;
    while (top.count > 0 && scores[top.rows[top.count - 1]] == lowest)
        top.count--;
    return top;
}

PG_FUNCTION_INFO_V1(lof_plot_final);
Datum lof_plot_final(PG_FUNCTION_ARGS)
{
    const Plot *plot = (Plot *) PG_GETARG_POINTER(0);
    LofEnv *env = host_create_env(CurrentMemoryContext, NULL);
    int32 drawable;
    PlottedRows rows = {plot->features, drawable_scores(env, plot, &drawable)};
    TopRows ringed = choose_rings(env, rows.scores, plot->features->rows.count, drawable);
    char *svg = scatter_draw(scatter_sample(&rows, ringed), env);

    lof_env_release(env);
    if (!svg)
        PG_RETURN_NULL();
    PG_RETURN_TEXT_P(cstring_to_text(svg));
}
