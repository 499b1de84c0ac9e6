/* lof_report: gathers from each partition of a table the little that one page can show. */
#include "pg/runtime/compat.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/drivers/table_explain.h"
#include "pg/output/display.h"
#include "pg/output/top_rows.h"
#include "pg/report/finding_cards.h"
#include "pg/report/page.h"
#include "pg/report/report_page.h"

/* Many partitions share a table of MIN_ROWS, unless `top` asks for more. */
#define MIN_ROWS 100
#define MAX_PARTITIONS 50
#define MAX_FINDINGS 100
#define MAX_VALUES_SHOWN 8

typedef struct Gatherer {
    Report report;
    Flagged *flagged;
    MemoryContext context;
    MemoryContext scratch;
} Gatherer;

static char *text_or(NullableDatum given, char *fallback)
{
    return given.isnull ? fallback : TextDatumGetCString(given.value);
}

static char *relation_name(NullableDatum relation)
{
    return relation.isnull ? NULL : get_rel_name(DatumGetObjectId(relation.value));
}

static char *partition_name(const Report *report, const TablePartition *partition)
{
    return report->partition_by ? text_or(partition->label, "NULL") : NULL;
}

static void describe_scoring(Gatherer *gatherer, const TablePartition *partition)
{
    const TableRows *source = partition->source;
    MemoryContext caller = MemoryContextSwitchTo(gatherer->context);
    Report *report = &gatherer->report;

    report->options = source->features->options;
    for (int i = 0; i < partition->choice->count; i++) {
        const ChosenColumn *column = &partition->choice->columns[i];

        if (column->why_left_out)
            report->left_out =
                lappend(report->left_out, psprintf("%s (%s)", column->name, column->why_left_out));
        else
            report->columns = lappend(report->columns, pstrdup(column->name));
    }
    report->key_columns = datums_column_names(source->keys);
    report->partition_by = datums_column_names(partition->values);
    MemoryContextSwitchTo(caller);
}

static Tally count_rows(Report *report, const Scoring *scoring, const double *scores)
{
    LofCounts counts = scoring->counts;
    Tally tally = {.scored = counts.too_few ? 0 : counts.usable,
                   .flagged =
                       histogram_add(report->histogram, scores, scoring->count, scoring->cut),
                   .filled = counts.too_few ? 0 : counts.filled,
                   .missing = counts.missing,
                   .too_few = counts.too_few ? counts.usable : 0};

    report->tally.scored += tally.scored;
    report->tally.flagged += tally.flagged;
    report->tally.filled += tally.filled;
    report->tally.missing += tally.missing;
    report->tally.too_few += tally.too_few;
    return tally;
}

/* A few numbers help to place a row that was judged by its neighbours. */
static char *list_values(const Features *features, int32 row, const Explanation *why)
{
    StringInfoData values;

    if (features->options.detector == LOF_DETECTOR_AUTO || why->share_count < 2 ||
        why->share_count > MAX_VALUES_SHOWN)
        return NULL;
    initStringInfo(&values);
    for (int32 j = 0; j < why->share_count; j++) {
        const FeatureColumn *column = &why->shares[j].column;
        double value = features_row(features, row)[j];
        char *shown = "missing";

        if (!isnan(value))
            display_values(column->type, &value, 1, &shown);
        page_add_value(&values, display_column(column), shown);
    }
    return values.data;
}

static void list_rows(Gatherer *gatherer, TablePartition *partition, const double *scores,
                      TopRows top)
{
    Report *report = &gatherer->report;
    const TableRows *source = partition->source;

    MemoryContextSwitchTo(gatherer->scratch);
    for (int32 i = 0; i < top.count; i++) {
        int32 row = top.rows[i];
        Standing standing = {scores[row] > partition->scoring->cut, scores[row]};

        CHECK_FOR_INTERRUPTS();
        if (!top_list_has_room(report->rows, standing))
            break;

        Explanation why = table_explain(partition, row);

        top_list_add(report->rows, standing,
                     page_row((PageRow){standing, partition_name(report, partition),
                                        text_or(table_key(source, row), "NULL"), why.reason,
                                        list_values(source->features, row, &why)}));
        MemoryContextReset(gatherer->scratch);
    }
    MemoryContextSwitchTo(partition->context);
}

static TopRows first_of(TopRows top, int64 count)
{
    return (TopRows){(int32) Min(top.count, count), top.rows};
}

static void gather(TablePartition *partition, void *arg)
{
    Gatherer *gatherer = arg;
    Report *report = &gatherer->report;
    const double *scores = scoring_scores(partition->scoring);
    Tally tally = count_rows(report, partition->scoring, scores);
    int64 asked_for = report->top == ALL_FLAGGED ? tally.flagged : Min(report->top, tally.scored);
    TopRows top = top_rows(partition->env, scores, partition->scoring->count,
                           (int32) Max(Min(asked_for, MAX_PAGE_ROWS), 1));
    Standing standing = {tally.flagged > 0, top.count > 0 ? scores[top.rows[0]] : -INFINITY};

    if (report->partitions++ == 0)
        describe_scoring(gatherer, partition);
    report->rows_asked_for += asked_for;
    list_rows(gatherer, partition, scores, first_of(top, asked_for));
    if (report->partition_by && top_list_has_room(report->partition_rows, standing))
        top_list_add(
            report->partition_rows, standing,
            report_partition_row(partition_name(report, partition), &tally, standing.score));
    flagged_add_partition(gatherer->flagged, partition, scores);
}

static void add_findings(void *arg)
{
    Gatherer *gatherer = arg;
    Report *report = &gatherer->report;
    List *findings = findings_group(gatherer->flagged);

    report->finding_count = list_length(findings);
    report->findings =
        finding_cards(gatherer->flagged, findings,
                      report->top == ALL_FLAGGED ? MAX_FINDINGS : Min(report->top, MAX_FINDINGS));
}

static Report begin_report(FunctionCallInfo fcinfo)
{
    int32 top = top_limit(table_argument(fcinfo, "top"));

    return (Report){.title = text_or(table_argument(fcinfo, "title"), NULL),
                    .source = relation_name(table_argument(fcinfo, "source")),
                    .reference = relation_name(table_argument(fcinfo, "reference")),
                    .top = top,
                    .rows = top_list_create(top == ALL_FLAGGED
                                                ? MAX_PAGE_ROWS
                                                : Min(Max(top, MIN_ROWS), MAX_PAGE_ROWS)),
                    .partition_rows = top_list_create(MAX_PARTITIONS),
                    .histogram = histogram_create()};
}

PG_FUNCTION_INFO_V1(lof_report);
Datum lof_report(PG_FUNCTION_ARGS)
{
    static const TableFunction function = {.name = "lof_report",
                                           .auto_use = AUTO_BY_DEFAULT,
                                           .wants_ranks = true,
                                           .wants_features = true,
                                           .explains = true,
                                           .visit = gather,
                                           .finish = add_findings};
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "lof report", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    Gatherer gatherer = {
        .report = begin_report(fcinfo),
        .flagged = flagged_create(EXAMPLES_PER_FINDING),
        .context = context,
        .scratch = AllocSetContextCreate(context, "lof report row", ALLOCSET_DEFAULT_SIZES)};

    table_score(fcinfo, &function, &gatherer);

    char *page = report_write(&gatherer.report);

    MemoryContextSwitchTo(caller);

    text *result = cstring_to_text(page);

    MemoryContextDelete(context);
    PG_RETURN_TEXT_P(result);
}
