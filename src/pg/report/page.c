#include "pg/report/page.h"

#include <math.h>

#include "access/xact.h"
#include "utils/timestamp.h"

#include "pg/output/display.h"
#include "pg/report/chart.h"
#include "pg/report/markup.h"
#include "pg/report/page_style.h"

/* These keep a page under 1 MB, even if every character needs an entity. */
#define MAX_NAME 100
#define MAX_TITLE 200
#define MAX_VALUE 400
#define MAX_SENTENCE 1000
#define MAX_VALUES_BYTES 6000
#define MAX_TABLE_BYTES 400000

char *page_name(const char *text)
{
    return markup_text(text, MAX_NAME);
}

char *page_sentence(const char *text)
{
    return markup_text(text, MAX_SENTENCE);
}

char *page_emphasis(const char *markup, bool is_flagged)
{
    return psprintf(is_flagged ? "<b style=\"color:" COLOUR_FLAGGED "\">%s</b>" : "%s", markup);
}

void page_begin(StringInfo out, const char *title, const char *source)
{
    char *heading = markup_text(title, MAX_TITLE);
    TimestampTz now = GetCurrentTransactionStartTimestamp();

    appendStringInfo(out,
                     "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                     "<title>%s</title>\n<style>\n%s</style></head>\n"
                     "<body><div class=\"page\">\n<h1>%s</h1>\n<p class=\"note\">%s of %s</p>\n",
                     heading, style, heading, source ? psprintf("%s, as", page_name(source)) : "As",
                     timestamptz_to_str(now - now % USECS_PER_SEC));
}

void page_end(StringInfo out)
{
    appendStringInfoString(out, "</div></body></html>\n");
}

static void append_key(StringInfo out, const char *key)
{
    if (key)
        appendStringInfo(out, "<td><div class=\"key\">%s</div></td>\n", page_name(key));
}

char *page_row(PageRow row)
{
    double score = row.standing.score;
    StringInfoData out;

    initStringInfo(&out);
    appendStringInfo(&out, "<tr valign=\"top\"><td class=\"score\" align=\"right\">%s</td>\n",
                     page_emphasis(score == -INFINITY ? "&#8211;" : display_score(score),
                                   row.standing.is_flagged));
    append_key(&out, row.partition);
    append_key(&out, row.key);
    appendStringInfo(&out, "<td class=\"why\">%s\n", row.reason ? page_sentence(row.reason) : "");
    if (row.values && row.values[0])
        appendStringInfo(&out, "%s<small>%s</small>", row.reason ? "<br>" : "", row.values);
    appendStringInfoString(&out, "</td></tr>\n");
    return out.data;
}

bool page_add_value(StringInfo values, const char *name, const char *value)
{
    const char *separator = values->len > 0 ? " &#183;\n" : "";

    if (values->len > MAX_VALUES_BYTES) {
        appendStringInfo(values, "%sand more columns", separator);
        return false;
    }
    appendStringInfo(values, "%s%s&#160;<b>%s</b>", separator, page_name(name),
                     markup_text(value, MAX_VALUE));
    return true;
}

static void append_heading(StringInfo out, const char *heading)
{
    if (heading)
        appendStringInfo(out, "<th align=\"left\">%s</th>", page_name(heading));
}

int page_rows(StringInfo out, const TopList *rows, const char *partition, const char *key,
              bool divides)
{
    int limit = out->len + MAX_TABLE_BYTES;
    int shown = 0;

    appendStringInfoString(out,
                           TABLE("list rows") "<tr class=\"head\"><th align=\"right\">Score</th>");
    append_heading(out, partition);
    append_heading(out, key);
    appendStringInfoString(out, "<th class=\"why\" align=\"left\">Why</th></tr>\n");
    for (; shown < rows->count && out->len < limit; shown++) {
        if (divides && !rows->entries[shown].standing.is_flagged) {
            appendStringInfo(out,
                             "<tr class=\"rest\"><th colspan=\"%d\" align=\"left\">Not flagged: "
                             "the highest scores under the threshold</th></tr>\n",
                             2 + (partition != NULL) + (key != NULL));
            divides = false;
        }
        appendStringInfoString(out, rows->entries[shown].markup);
    }
    appendStringInfoString(out, "</table>\n");
    return shown;
}
