/* What a report holds, and its HTML. Every string in a Report is plain text. */
#ifndef LOF_PG_REPORT_PAGE_H
#define LOF_PG_REPORT_PAGE_H

#include "pg/runtime/compat.h"

#include "pg/output/explanation.h"
#include "pg/report/histogram.h"
#include "pg/report/scatter.h"
#include "pg/report/top_list.h"

typedef struct Tally {
    int64 scored;
    int64 flagged;
    int64 filled;
    int64 missing;
    int64 too_few;
} Tally;

typedef struct Report {
    const char *title; /* this and the next three may be NULL */
    const char *reference;
    const char *partition_by;
    const char *plotted_partition;
    const char *source;
    int32 top; /* as top_limit() gives it */

    Tally tally;
    int64 partitions;
    int64 rows_asked_for; /* those that lof_outliers would return */
    TopList *rows;
    TopList *partition_rows;
    Histogram *histogram;
    Scatter *scatter; /* NULL if no row has a score */

    /* Set only if there is a partition. */
    LofOptions options;
    List *columns;
    List *left_out; /* each with its reason */
    const char *key_columns;
} Report;

static inline bool is_auto(const Report *report)
{
    return report->options.detector == LOF_DETECTOR_AUTO;
}

/* Rows of the page's two tables, as markup. `partition` is NULL if there are none. */
char *page_outlier_row(const char *partition, const char *key, const Explanation *why,
                       const double *values);
char *page_partition_row(const char *partition, const Tally *tally, double highest);

/* All three allocate in the current context. */
char *page_write(const Report *report, LofEnv *env);

#endif
