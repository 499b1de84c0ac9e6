#include "pg/top_rows.h"

#include <math.h>

#include "miscadmin.h"

#include "core/order.h"
#include "pg/host.h"
#include "pg/options.h"

int32 top_limit(NullableDatum top)
{
    if (top.isnull)
        return ALL_FLAGGED;
    if (DatumGetInt32(top.value) < 0)
        option_refuse("top", DatumGetInt32(top.value), "at least 0, or NULL for every flagged row");
    return DatumGetInt32(top.value);
}

/* The score that a row must reach: NaN, which none does, if no row is wanted. */
static double least_score(LofEnv *env, const double *scores, int32 count, int32 limit)
{
    double *copy = LOF_NEW(env, double, count);
    int32 scored = 0;

    host_check(env);
    for (int32 row = 0; row < count; row++) {
        CHECK_FOR_INTERRUPTS();
        copy[scored] = scores[row];
        scored += !isnan(scores[row]);
    }

    double least =
        scored > 0 && limit > 0 ? lof_select(env, copy, scored, Max(scored - limit, 0)) : NAN;

    lof_free(env, copy);
    return least;
}

TopRows top_rows(const TablePartition *partition, int32 limit)
{
    LofEnv *env = partition->env;
    const LofAnalysis *analysis = partition->source->analysis;
    int32 count = partition->source->features->rows.count;
    double *scores = LOF_NEW(env, double, count);
    int32 *candidates = LOF_NEW(env, int32, count);
    int32 found = 0;

    lof_row_scores(env, analysis, scores);
    host_check(env);

    double least =
        limit == ALL_FLAGGED ? lof_cut(analysis) : least_score(env, scores, count, limit);

    for (int32 row = 0; row < count; row++) {
        CHECK_FOR_INTERRUPTS();
        if (limit == ALL_FLAGGED ? scores[row] > least : scores[row] >= least) {
            scores[found] = scores[row];
            candidates[found++] = row;
        }
    }

    TopRows top = {limit == ALL_FLAGGED ? found : Min(found, limit),
                   lof_order_descending(env, scores, found)};

    host_check(env);
    for (int32 i = 0; i < top.count; i++)
        top.rows[i] = candidates[top.rows[i]];
    lof_free(env, scores);
    lof_free(env, candidates);
    return top;
}
