#include "pg/output/top_rows.h"

#include <math.h>

#include "miscadmin.h"

#include "core/base/order.h"
#include "pg/options/options.h"
#include "pg/runtime/host.h"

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

static TopRows rows_reaching(LofEnv *env, const double *scores, int32 count, double least)
{
    double *kept = LOF_NEW(env, double, count);
    int32 *rows = LOF_NEW(env, int32, count);
    int32 found = 0;

    host_check(env);
    for (int32 row = 0; row < count; row++) {
        CHECK_FOR_INTERRUPTS();
        kept[found] = scores[row];
        rows[found] = row;
        found += scores[row] >= least;
    }

    TopRows top = {found, lof_order_descending(env, kept, found)};

    host_check(env);
    for (int32 i = 0; i < found; i++)
        top.rows[i] = rows[top.rows[i]];
    lof_free(env, kept);
    lof_free(env, rows);
    return top;
}

TopRows top_rows(LofEnv *env, const double *scores, int32 count, int32 limit)
{
    TopRows top = rows_reaching(env, scores, count, least_score(env, scores, count, limit));

    top.count = Min(top.count, limit);
    return top;
}

TopRows rows_above(LofEnv *env, const double *scores, int32 count, double cut)
{
    return rows_reaching(env, scores, count, cut < INFINITY ? nextafter(cut, INFINITY) : NAN);
}
