#include "pg/report/report_page.h"

#include <math.h>

#include "pg/options/options.h"
#include "pg/output/display.h"
#include "pg/report/page.h"

#define MAX_COLUMNS_NAMED 60

#define NUMBER_CELL "<td align=\"right\">%s</td>"

char *report_partition_row(const char *partition, const Tally *tally, double highest)
{
    return psprintf(
        "<tr><td class=\"why\">%s</td>\n" NUMBER_CELL NUMBER_CELL NUMBER_CELL NUMBER_CELL "</tr>\n",
        page_name(partition), display_count(tally->scored),
        page_emphasis(display_count(tally->flagged), tally->flagged > 0),
        display_count(tally->missing + tally->too_few),
        tally->scored > 0 ? display_score(highest) : "&#8211;");
}

static void append_verdict(StringInfo out, const Report *report)
{
    const Tally *tally = &report->tally;

    appendStringInfoString(out, "<p class=\"lead\">");
    if (report->partitions == 0)
        appendStringInfoString(out, "<b>There are no rows to score.</b>");
    else if (tally->scored == 0)
        appendStringInfoString(out, "<b>No row could be scored.</b>");
    else if (report->columns == NIL)
        appendStringInfoString(out, "<b>No column could be scored.</b>");
    else if (tally->flagged == 0)
        appendStringInfo(out, "<b>No outliers</b> among %s.",
                         display_quantity(tally->scored, "row"));
    else
        appendStringInfo(out, "<b>%s</b> among %s (%.3g%%), in %s.",
                         display_quantity(tally->flagged, "outlier"),
                         display_quantity(tally->scored, "row"),
                         100.0 * (double) tally->flagged / (double) tally->scored,
                         display_quantity(report->finding_count, "finding"));
    appendStringInfoString(out, "</p>\n");
}

static void append_count(StringInfo out, int64 count, const char *label, bool is_flagged)
{
    appendStringInfo(out, "<td><b>%s</b><br><small>%s</small></td>\n",
                     page_emphasis(display_count(count), is_flagged), label);
}

static void append_counts(StringInfo out, const Report *report)
{
    const Tally *tally = &report->tally;

    appendStringInfoString(out, TABLE("counts") "<tr valign=\"top\">");
    append_count(out, tally->scored, "scored", false);
    append_count(out, tally->flagged, "flagged", tally->flagged > 0);
    append_count(out, tally->filled, "gaps filled", false);
    append_count(out, tally->missing + tally->too_few, "skipped", false);
    appendStringInfoString(out, "</tr></table>\n");
}

static void append_skipped(StringInfo out, const Report *report)
{
    const Tally *tally = &report->tally;

    if (tally->missing > 0)
        appendStringInfo(out, "<p class=\"note\">Skipped for missing values: %s.</p>\n",
                         display_quantity(tally->missing, "row"));
    if (tally->too_few > 0)
        appendStringInfo(out,
                         "<p class=\"note\">Skipped for having too few rows to compare with (it "
                         "takes %s): %s.</p>\n",
                         display_count(lof_fewest_rows(&report->options)),
                         display_quantity(tally->too_few, "row"));
}

static void append_scores(StringInfo out, const Report *report)
{
    const Histogram *histogram = report->histogram;

    appendStringInfo(out, "<h2>Scores</h2>\n<p>%s</p>\n",
                     is_auto(report) ? "A score near 1 is ordinary; the higher, the odder."
                                     : lof_method(report->options.method)->meaning);
    append_counts(out, report);
    appendStringInfo(
        out, "<div class=\"scores\">%s</div>\n<p class=\"note\">Scores run from %s to %s. %s</p>\n",
        histogram_draw(histogram), display_score(histogram->lowest),
        display_score(histogram->infinite > 0 ? INFINITY : histogram->highest),
        isnan(histogram->cut)
            ? "Each group has its own threshold; flagged rows are red."
            : psprintf("Rows above %s are flagged.", display_score(histogram->cut)));
}

static void append_rows(StringInfo out, const Report *report)
{
    appendStringInfoString(out, "<h2>The oddest rows</h2>\n");

    int shown = page_rows(out, report->rows, report->partition_by, report->key_columns, true);
    int flagged_shown = 0;

    for (int i = 0; i < shown; i++)
        flagged_shown += report->rows->entries[i].standing.is_flagged;
    if (flagged_shown < report->tally.flagged)
        appendStringInfo(out, "<p class=\"note\">Not listed: %s of the %s flagged rows.</p>\n",
                         display_count(report->tally.flagged - flagged_shown),
                         display_count(report->tally.flagged));
    if (shown < report->rows_asked_for)
        appendStringInfo(out,
                         "<p class=\"note\">This page has room for %s of the %s rows asked for; "
                         "lof_outliers returns them all.</p>\n",
                         display_count(shown), display_count(report->rows_asked_for));
}

static void append_partitions(StringInfo out, const Report *report)
{
    const TopList *rows = report->partition_rows;

    appendStringInfoString(out, "<h2>Groups</h2>\n" TABLE("list"));
    appendStringInfo(out,
                     "<tr><th align=\"left\">%s</th><th align=\"right\">Scored</th>"
                     "<th align=\"right\">Flagged</th><th align=\"right\">Skipped</th>"
                     "<th align=\"right\">Top score</th></tr>\n",
                     page_name(report->partition_by));
    for (int i = 0; i < rows->count; i++)
        appendStringInfoString(out, rows->entries[i].markup);
    appendStringInfoString(out, "</table>\n");
    if (rows->count < report->partitions)
        appendStringInfo(out, "<p class=\"note\">Not listed: %s, lower in this order.</p>\n",
                         display_quantity(report->partitions - rows->count, "more group"));
}

static void append_fact(StringInfo out, const char *label, const char *markup)
{
    appendStringInfo(out, "<tr valign=\"top\"><th align=\"left\">%s</th><td>%s</td></tr>\n", label,
                     markup);
}

static char *describe_columns(const List *columns)
{
    int named = Min(list_length(columns), MAX_COLUMNS_NAMED);
    StringInfoData out;

    initStringInfo(&out);
    for (int i = 0; i < named; i++)
        appendStringInfo(&out, "%s%s", i > 0 ? ",\n" : "", page_name(list_nth(columns, i)));
    if (named < list_length(columns))
        appendStringInfo(&out, " and %d more", list_length(columns) - named);
    return out.data;
}

static char *describe_method(const LofOptions *options)
{
    const char *method = lof_method(options->method)->title;

    if (options->k_max > options->k)
        return psprintf("%s, the highest for k = %d to %d neighbours", method, options->k,
                        options->k_max);
    return psprintf("%s, with k = %s", method, display_quantity(options->k, "neighbour"));
}

static char *describe_cut(const LofOptions *options)
{
    if (options->contamination > 0)
        return psprintf("The highest %.15g%% of scores", 100 * options->contamination);
    return psprintf("Scores above %.15g", options->threshold);
}

static char *describe_options(const LofOptions *options)
{
    return psprintf("metric %s%s, scale %s, missing %s, duplicates %s",
                    option_values(OPTION_METRIC)[options->metric],
                    options->metric == LOF_MINKOWSKI ? psprintf(" (p = %.15g)", options->p) : "",
                    option_values(OPTION_SCALE)[options->scale],
                    option_values(OPTION_MISSING)[options->missing],
                    option_values(OPTION_DUPLICATES)[options->duplicates]);
}

static void append_facts(StringInfo out, const Report *report)
{
    appendStringInfoString(out, "<h2>How the rows were scored</h2>\n" TABLE("facts"));
    append_fact(out, "Columns", describe_columns(report->columns));
    if (report->left_out)
        append_fact(out, "Left out", describe_columns(report->left_out));
    if (report->reference)
        append_fact(out, "Compared with", page_name(report->reference));
    if (report->partition_by)
        append_fact(out, "Groups",
                    psprintf("%s by %s, each scored on its own%s",
                             display_count(report->partitions), page_name(report->partition_by),
                             is_auto(report) ? " unless it is too small" : ""));
    append_fact(out, "Method", is_auto(report) ? "auto" : describe_method(&report->options));
    append_fact(out, "Flagged",
                psprintf("%s%s", describe_cut(&report->options),
                         report->reference && report->options.contamination > 0
                             ? " in the reference set the threshold"
                             : ""));
    if (!is_auto(report))
        append_fact(out, "Options", describe_options(&report->options));
    appendStringInfoString(out, "</table>\n");
}

static void append_outliers(StringInfo out, const Report *report)
{
    appendStringInfoString(out, report->findings);
    if (report->rows->count > 0)
        append_rows(out, report);
    if (report->partition_rows->count > 0)
        append_partitions(out, report);
    append_scores(out, report);
}

char *report_write(const Report *report)
{
    StringInfoData out;

    initStringInfo(&out);
    page_begin(&out, report->title ? report->title : psprintf("Outliers in %s", report->source),
               report->source);
    append_verdict(&out, report);
    append_skipped(&out, report);
    if (report->tally.flagged > 0)
        append_outliers(&out, report);
    if (report->partitions > 0)
        append_facts(&out, report);
    page_end(&out);
    return out.data;
}
