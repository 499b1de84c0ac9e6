/* lof_outliers: the oddest rows of a table, and why. */
#include "pg/runtime/compat.h"

#include "utils/builtins.h"

#include "pg/drivers/results.h"
#include "pg/drivers/table_explain.h"
#include "pg/output/detail.h"
#include "pg/output/row_json.h"
#include "pg/output/top_rows.h"

enum {
    OUTLIER_KEY,
    OUTLIER_PARTITION,
    OUTLIER_DETAIL,
    OUTLIER_REASON = OUTLIER_DETAIL + DETAIL_FIELDS,
    OUTLIER_INFLUENCE,
    OUTLIER_DATA
};

typedef struct Outliers {
    Results *results;
    int32 limit;
    MemoryContext context;
    RowJson *json; /* NULL until the first partition */
} Outliers;

static TopRows choose_rows(const Scoring *scoring, int32 limit)
{
    const double *scores = scoring_scores(scoring);
    int32 count = scoring->count;

    return limit == ALL_FLAGGED ? rows_above(scoring->env, scores, count, scoring->cut)
                                : top_rows(scoring->env, scores, count, limit);
}

static void add_outliers(TablePartition *partition, void *arg)
{
    Outliers *outliers = arg;
    Results *results = outliers->results;
    const TableRows *source = partition->source;
    TopRows top = choose_rows(partition->scoring, outliers->limit);

    MemoryContextSwitchTo(outliers->context);
    if (!outliers->json)
        outliers->json = row_json_create(partition->source_rows->descriptor);
    MemoryContextSwitchTo(results->scratch);
    results_set(results, OUTLIER_PARTITION, partition->label);
    for (int32 i = 0; i < top.count; i++) {
        int32 row = top.rows[i];
        Explanation why = table_explain(partition, row);

        call_report_rows(partition->call_state, "explaining rows", i, top.count);
        results_set(results, OUTLIER_KEY, table_key(source, row));
        detail_to_fields(&why.detail, results->values + OUTLIER_DETAIL,
                         results->nulls + OUTLIER_DETAIL);
        results->values[OUTLIER_REASON] = CStringGetTextDatum(why.reason);
        results->values[OUTLIER_INFLUENCE] = explanation_influence(&why);
        results->values[OUTLIER_DATA] =
            row_json(outliers->json,
                     source_rows_get(partition->source_rows, partition->data, source->first + row));
        results_add(results);
    }
    MemoryContextSwitchTo(partition->context);
}

PG_FUNCTION_INFO_V1(lof_outliers);
Datum lof_outliers(PG_FUNCTION_ARGS)
{
    static const TableFunction function = {.name = "lof_outliers",
                                           .auto_use = AUTO_BY_DEFAULT,
                                           .wants_ranks = true,
                                           .wants_features = true,
                                           .explains = true,
                                           .wants_data = true,
                                           .visit = add_outliers};
    Outliers outliers = {.results = results_begin(fcinfo),
                         .limit = top_limit(table_argument(fcinfo, "top")),
                         .context = CurrentMemoryContext};

    table_score(fcinfo, &function, &outliers);
    return (Datum) 0;
}
