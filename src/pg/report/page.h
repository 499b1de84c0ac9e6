/*
 * What the pages of lof_report and lof_page share. Mail clients may drop the style sheet and the
 * SVG, so the layout is plain tables with attributes, and the text states what the pictures show.
 * All of it allocates in the current context.
 */
#ifndef LOF_PG_PAGE_H
#define LOF_PG_PAGE_H

#include "pg/runtime/compat.h"

#include "lib/stringinfo.h"

#include "pg/report/top_list.h"

#define MAX_PAGE_ROWS 1000

#define TABLE(class)                                                                               \
    "<table class=\"" class "\" width=\"100%\" cellspacing=\"0\" cellpadding=\"6\">\n"

/* Plain text as markup, cut to a length that keeps a page under 1 MB. */
char *page_name(const char *text);
char *page_sentence(const char *text);

char *page_emphasis(const char *markup, bool is_flagged);

/* These two are plain text. `source` may be NULL. */
void page_begin(StringInfo out, const char *title, const char *source);
void page_end(StringInfo out);

/* A row of a table of scored rows. Only `values` is markup. Any text may be NULL. */
typedef struct PageRow {
    Standing standing; /* a score of -Infinity stands for none */
    const char *partition;
    const char *key;
    const char *reason;
    const char *values;
} PageRow;

char *page_row(PageRow row);

/* Adds to a row's `values`, from plain text. Returns false if there was no room. */
bool page_add_value(StringInfo values, const char *name, const char *value);

/*
 * Writes as many rows as there is room for, and returns their number. A heading is NULL for a
 * column that the rows lack. With `divides`, a line parts the flagged rows from the others.
 */
int page_rows(StringInfo out, const TopList *rows, const char *partition, const char *key,
              bool divides);

#endif
