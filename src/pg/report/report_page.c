/*
 * Mail clients may drop the style sheet and the SVG, so the layout is plain tables with attributes,
 * and the captions state what the charts show.
 */
#include "pg/report/report_page.h"

#include <math.h>

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/timestamp.h"

#include "pg/options/options.h"
#include "pg/output/display.h"
#include "pg/report/chart.h"
#include "pg/report/markup.h"
#include "pg/report/report_style.h"

/* These keep the page under 1 MB, even if every character needs an entity. */
#define MAX_NAME 100
#define MAX_TITLE 200
#define MAX_REASON 1000
#define MAX_COLUMNS_NAMED 60
#define MAX_VALUES_SHOWN 8
#define MAX_TABLE_BYTES 600000

#define TABLE(class)                                                                               \
    "<table class=\"" class "\" width=\"100%\" cellspacing=\"0\" cellpadding=\"6\">\n"
#define NUMBER_CELL "<td align=\"right\">%s</td>"

static char *name(const char *text)
{
    return markup_text(text, MAX_NAME);
}

static char *emphasised(const char *markup, bool is_flagged)
{
    return psprintf(is_flagged ? "<b style=\"color:" COLOUR_FLAGGED "\">%s</b>" : "%s", markup);
}

static void append_values(StringInfo out, const Explanation *why, const double *values)
{
    appendStringInfoString(out, "<br><small>");
    for (int32 j = 0; j < why->share_count; j++) {
        const FeatureColumn *column = &why->shares[j].column;
        char *text = "missing";

        if (!isnan(values[j]))
            display_values(column->type, &values[j], 1, &text);
        appendStringInfo(out, "%s%s&#160;%s", j > 0 ? " &#183;\n" : "",
                         name(display_column(column)), name(text));
    }
    appendStringInfoString(out, "</small>");
}

char *page_outlier_row(const char *partition, const char *key, const Explanation *why,
                       const double *values)
{
    StringInfoData out;

    initStringInfo(&out);
    appendStringInfo(&out, "<tr valign=\"top\"><td class=\"score\" align=\"right\">%s</td>\n",
                     emphasised(display_score(why->detail.score), why->detail.is_outlier));
    if (partition)
        appendStringInfo(&out, "<td><div class=\"key\">%s</div></td>\n", name(partition));
    appendStringInfo(&out, "<td><div class=\"key\">%s</div></td>\n<td class=\"why\">%s\n",
                     name(key), markup_text(why->reason, MAX_REASON));
    if (values && why->share_count > 1 && why->share_count <= MAX_VALUES_SHOWN)
        append_values(&out, why, values);
    appendStringInfoString(&out, "</td></tr>\n");
    return out.data;
}

char *page_partition_row(const char *partition, const Tally *tally, double highest)
{
    return psprintf(
        "<tr><td class=\"why\">%s</td>\n" NUMBER_CELL NUMBER_CELL NUMBER_CELL NUMBER_CELL "</tr>\n",
        name(partition), display_count(tally->scored),
        emphasised(display_count(tally->flagged), tally->flagged > 0),
        display_count(tally->missing + tally->too_few),
        tally->scored > 0 ? display_score(highest) : "&#8211;");
}

static void append_header(StringInfo out, const Report *report)
{
    char *title = report->title ? markup_text(report->title, MAX_TITLE)
                                : psprintf("Outliers in %s", name(report->source));
    TimestampTz now = GetCurrentTransactionStartTimestamp();

    appendStringInfo(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
        "<title>%s</title>\n<style>\n%s</style></head>\n"
        "<body><div class=\"page\">\n<h1>%s</h1>\n<p class=\"note\">%s, as of %s</p>\n",
        title, style, title, name(report->source), timestamptz_to_str(now - now % USECS_PER_SEC));
}

static void append_verdict(StringInfo out, const Report *report)
{
    const Tally *tally = &report->tally;

    appendStringInfoString(out, "<p class=\"lead\">");
    if (report->partitions == 0)
        appendStringInfoString(out, "<b>There are no rows to score.</b>");
    else if (tally->scored == 0)
        appendStringInfoString(out, "<b>No row could be scored.</b>");
    else if (tally->flagged == 0)
        appendStringInfo(out, "<b>No outliers</b> among %s.",
                         display_quantity(tally->scored, "row"));
    else
        appendStringInfo(out, "<b>%s</b> among %s (%.3g%%).",
                         display_quantity(tally->flagged, "outlier"),
                         display_quantity(tally->scored, "row"),
                         100.0 * (double) tally->flagged / (double) tally->scored);
    appendStringInfoString(out, "</p>\n");
    if (tally->scored > 0)
        appendStringInfo(out, "<p>%s</p>\n",
                         is_auto(report) ? "A score near 1 is ordinary; the higher, the odder."
                                         : lof_method(report->options.method)->meaning);
}

static void append_count(StringInfo out, int64 count, const char *label, bool is_flagged)
{
    appendStringInfo(out, "<td><b>%s</b><br><small>%s</small></td>\n",
                     emphasised(display_count(count), is_flagged), label);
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

static void append_histogram(StringInfo out, const Histogram *histogram)
{
    appendStringInfo(
        out, "<div><h2>Scores</h2>\n%s<p class=\"note\">Scores run from %s to %s. %s</p></div>\n",
        histogram_draw(histogram), display_score(histogram->lowest),
        display_score(histogram->infinite > 0 ? INFINITY : histogram->highest),
        isnan(histogram->cut)
            ? "Each group has its own threshold; flagged rows are red."
            : psprintf("Rows above %s are flagged.", display_score(histogram->cut)));
}

static void append_scatter(StringInfo out, const Report *report, LofEnv *env)
{
    appendStringInfo(out, "<div><h2>Where the outliers lie</h2>\n%s<p class=\"note\">",
                     scatter_draw(report->scatter, env));
    if (report->partitions > 1)
        appendStringInfo(out, "Only the group with the oddest row is drawn: %s.\n",
                         name(report->plotted_partition));
    if (report->reference)
        appendStringInfo(out, "Rows of %s are grey.\n", name(report->reference));
    if (report->tally.flagged > MAX_RINGS)
        appendStringInfo(out, "Rings mark up to %d flagged rows, and grow with the score.",
                         MAX_RINGS);
    else if (report->tally.flagged > 0)
        appendStringInfoString(out, "Rings mark flagged rows, and grow with the score.");
    if (scatter_is_flattened(report->scatter))
        appendStringInfoString(out, "\nThe columns are flattened to two principal components, so "
                                    "an outlier may seem to lie in a crowd.");
    appendStringInfoString(out, "</p></div>\n");
}

static void append_row_omissions(StringInfo out, const Report *report, int shown, int flagged_shown)
{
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

static void append_rows(StringInfo out, const Report *report)
{
    const TopEntry *rows = report->rows->entries;
    int limit = out->len + MAX_TABLE_BYTES;
    int flagged = 0;
    int shown = 0;

    appendStringInfoString(out, "<h2>The oddest rows</h2>\n" TABLE("list rows"));
    appendStringInfoString(out, "<tr class=\"head\"><th align=\"right\">Score</th>");
    if (report->partition_by)
        appendStringInfo(out, "<th align=\"left\">%s</th>", name(report->partition_by));
    appendStringInfo(out,
                     "<th align=\"left\">%s</th><th class=\"why\" align=\"left\">Why</th></tr>\n",
                     name(report->key_columns));
    for (; shown < report->rows->count && out->len < limit; shown++) {
        if (rows[shown].standing.is_flagged)
            flagged++;
        else if (shown == flagged)
            appendStringInfo(out,
                             "<tr class=\"rest\"><th colspan=\"%d\" align=\"left\">Not flagged: "
                             "the highest scores under the threshold</th></tr>\n",
                             report->partition_by ? 4 : 3);
        appendStringInfoString(out, rows[shown].markup);
    }
    appendStringInfoString(out, "</table>\n");
    append_row_omissions(out, report, shown, flagged);
}

static void append_partitions(StringInfo out, const Report *report)
{
    const TopList *rows = report->partition_rows;

    appendStringInfoString(out, "<h2>Groups</h2>\n" TABLE("list"));
    appendStringInfo(out,
                     "<tr><th align=\"left\">%s</th><th align=\"right\">Scored</th>"
                     "<th align=\"right\">Flagged</th><th align=\"right\">Skipped</th>"
                     "<th align=\"right\">Top score</th></tr>\n",
                     name(report->partition_by));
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
        appendStringInfo(&out, "%s%s", i > 0 ? ",\n" : "", name(list_nth(columns, i)));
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
        append_fact(out, "Compared with", name(report->reference));
    if (report->partition_by)
        append_fact(out, "Groups",
                    psprintf("%s by %s, each scored on its own", display_count(report->partitions),
                             name(report->partition_by)));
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

char *page_write(const Report *report, LofEnv *env)
{
    StringInfoData out;

    initStringInfo(&out);
    append_header(&out, report);
    append_verdict(&out, report);
    append_counts(&out, report);
    if (report->scatter) {
        appendStringInfoString(&out, "<div class=\"charts\">\n");
        append_histogram(&out, report->histogram);
        append_scatter(&out, report, env);
        appendStringInfoString(&out, "</div>\n");
    }
    if (report->rows->count > 0)
        append_rows(&out, report);
    if (report->partition_rows->count > 0)
        append_partitions(&out, report);
    if (report->partitions > 0)
        append_facts(&out, report);
    appendStringInfoString(&out, "</div></body></html>\n");
    return out.data;
}
