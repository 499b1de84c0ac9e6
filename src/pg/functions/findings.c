/* lof_findings: the flagged rows of a table, grouped by cause. */
#include "pg/runtime/compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/drivers/results.h"
#include "pg/findings/summary.h"
#include "pg/output/top_rows.h"

enum {
    FINDING_SUMMARY,
    FINDING_COLUMNS,
    FINDING_ROWS,
    FINDING_SCORE,
    FINDING_KEYS
};

typedef struct FindingsCall {
    Results *results;
    int32 limit;
    Flagged *flagged;
} FindingsCall;

static ArrayBuildState *begin_texts(void)
{
    return initArrayResult(TEXTOID, CurrentMemoryContext, false);
}

static void add_text(ArrayBuildState *array, const char *string)
{
    CHECK_FOR_INTERRUPTS();
    accumArrayResult(array, string ? CStringGetTextDatum(string) : (Datum) 0, !string, TEXTOID,
                     CurrentMemoryContext);
}

static void add_finding(Results *results, const Flagged *flagged, const Finding *finding)
{
    Explanation lead = flagged_explain(flagged, finding->lead);
    ArrayBuildState *columns = begin_texts();
    ArrayBuildState *keys = begin_texts();
    List *names = finding_columns(flagged, finding);

    for (int i = 0; i < list_length(names); i++)
        add_text(columns, list_nth(names, i));
    for (int32 i = 0; i < finding->count; i++)
        add_text(keys, flagged_text(flagged, flagged_row(flagged, finding->rows[i])->key));
    results->values[FINDING_SUMMARY] =
        CStringGetTextDatum(finding_summary(flagged, finding, &lead));
    results->values[FINDING_COLUMNS] = makeArrayResult(columns, CurrentMemoryContext);
    results->values[FINDING_ROWS] = Int64GetDatum(finding->count);
    results->values[FINDING_SCORE] = Float8GetDatum(flagged_row(flagged, finding->rows[0])->score);
    results->values[FINDING_KEYS] = makeArrayResult(keys, CurrentMemoryContext);
    results_add(results);
}

static void gather(TablePartition *partition, void *arg)
{
    FindingsCall *call = arg;

    flagged_add_partition(call->flagged, partition, scoring_scores(partition->scoring));
}

static void add_findings(void *arg)
{
    FindingsCall *call = arg;
    List *findings = findings_group(call->flagged);
    MemoryContext caller = MemoryContextSwitchTo(call->results->scratch);

    for (int i = 0; i < list_length(findings) && i != call->limit; i++)
        add_finding(call->results, call->flagged, list_nth(findings, i));
    MemoryContextSwitchTo(caller);
}

PG_FUNCTION_INFO_V1(lof_findings);
Datum lof_findings(PG_FUNCTION_ARGS)
{
    static const TableFunction function = {.name = "lof_findings",
                                           .auto_use = AUTO_BY_DEFAULT,
                                           .wants_ranks = true,
                                           .wants_features = true,
                                           .explains = true,
                                           .visit = gather,
                                           .finish = add_findings};
    FindingsCall call = {results_begin(fcinfo), .limit = top_limit(table_argument(fcinfo, "top"))};
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "lof findings", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);

    call.flagged = flagged_create(0);
    table_score(fcinfo, &function, &call);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(context);
    return (Datum) 0;
}
