#include "pg/report/finding_cards.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/findings/summary.h"
#include "pg/output/display.h"
#include "pg/report/finding_picture.h"
#include "pg/report/markup.h"
#include "pg/report/page.h"

#define MAX_CARDS_BYTES 300000
#define MAX_OTHER_KEYS 8
#define MAX_OTHER_KEY 40

typedef struct Examples {
    int count;
    int32 rows[EXAMPLES_PER_FINDING];
} Examples;

/* The rows that show the finding's own cause best, among those that can still be explained. */
static Examples choose_examples(const Flagged *flagged, const Finding *finding)
{
    Examples examples = {1, {finding->lead}};

    for (int32 i = 0; i < finding->count && examples.count < EXAMPLES_PER_FINDING; i++) {
        const FlaggedRow *row = flagged_row(flagged, finding->rows[i]);

        CHECK_FOR_INTERRUPTS();
        if (finding->rows[i] != finding->lead && row->cause_class == finding->cause_class &&
            (row->scoring || row->reason != NO_TEXT))
            examples.rows[examples.count++] = finding->rows[i];
    }
    return examples;
}

static char *name_row(const Flagged *flagged, int32 number, bool with_partition)
{
    const char *label = flagged_text(flagged, flagged_row(flagged, number)->label);
    char *name = psprintf("<b>%s %s</b>", page_name(flagged->key_columns),
                          page_name(flagged_key(flagged, number)));

    if (!with_partition || !flagged->partition_by)
        return name;
    return psprintf("%s (%s %s)", name, page_name(flagged->partition_by),
                    page_name(label ? label : "NULL"));
}

/* Rows with one reason share a line. */
static void append_examples(StringInfo out, const Flagged *flagged, const Examples *examples,
                            const Explanation *lead)
{
    const char *reason = lead->reason;
    List *names = NIL;

    for (int i = 1; i <= examples->count; i++) {
        const char *next =
            i < examples->count ? flagged_explain(flagged, examples->rows[i]).reason : NULL;

        names = lappend(names, name_row(flagged, examples->rows[i - 1], true));
        if (reason && next && strcmp(reason, next) == 0)
            continue;
        appendStringInfo(out, "<p class=\"example\">%s%s%s</p>\n", display_list(names),
                         reason ? ": " : "", reason ? page_sentence(reason) : "");
        reason = next;
        names = NIL;
    }
}

static bool is_example(const Examples *examples, int32 number)
{
    for (int i = 0; i < examples->count; i++)
        if (examples->rows[i] == number)
            return true;
    return false;
}

static void append_other_keys(StringInfo out, const Flagged *flagged, const Finding *finding,
                              const Examples *examples)
{
    int32 others = finding->count - examples->count;
    List *keys = NIL;

    if (others == 0)
        return;
    for (int32 i = 0; list_length(keys) < Min(others, MAX_OTHER_KEYS); i++)
        if (!is_example(examples, finding->rows[i]))
            keys =
                lappend(keys, markup_text(flagged_key(flagged, finding->rows[i]), MAX_OTHER_KEY));
    if (others > MAX_OTHER_KEYS)
        keys = lappend(keys, psprintf("%s more", display_count(others - MAX_OTHER_KEYS)));
    appendStringInfo(out, "<p class=\"note\">Also %s %s.</p>\n", page_name(flagged->key_columns),
                     display_list(keys));
}

static void append_card(StringInfo out, const Flagged *flagged, const Finding *finding)
{
    Explanation lead = flagged_explain(flagged, finding->lead);
    Examples examples = choose_examples(flagged, finding);

    appendStringInfo(out, "<div class=\"finding\"><h3>%s</h3>\n<div class=\"examples\">\n",
                     page_sentence(finding_summary(flagged, finding, &lead)));

    /* The summary of one row is its reason. */
    if (finding->count == 1 && lead.reason)
        appendStringInfo(out, "<p class=\"example\">%s</p>\n",
                         name_row(flagged, finding->lead, false));
    else
        append_examples(out, flagged, &examples, &lead);
    append_other_keys(out, flagged, finding, &examples);
    appendStringInfo(out, "</div>\n%s</div>\n",
                     finding_picture(flagged, finding, &lead.words, examples.rows, examples.count));
}

char *finding_cards(const Flagged *flagged, const List *findings, int limit)
{
    int64 rows_left = flagged_count(flagged);
    StringInfoData out;
    int shown = 0;

    initStringInfo(&out);
    while (shown < Min(list_length(findings), limit) && out.len < MAX_CARDS_BYTES) {
        const Finding *finding = list_nth(findings, shown++);
        MemoryContext caller = MemoryContextSwitchTo(flagged->scratch);

        append_card(&out, flagged, finding);
        MemoryContextSwitchTo(caller);
        MemoryContextReset(flagged->scratch);
        rows_left -= finding->count;
    }
    if (shown < list_length(findings))
        appendStringInfo(&out,
                         "<p class=\"note\">Not shown: %s, with %s. lof_findings returns them "
                         "all.</p>\n",
                         display_quantity(list_length(findings) - shown, "lesser finding"),
                         display_quantity(rows_left, "row"));
    return out.data;
}
