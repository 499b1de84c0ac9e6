/* What a report holds, and its HTML. Its strings are plain text, unless they say otherwise. */
#ifndef LOF_PG_REPORT_PAGE_H
#define LOF_PG_REPORT_PAGE_H

#include "pg/runtime/compat.h"

#include "nodes/pg_list.h"

#include "core/base/options.h"
#include "pg/report/histogram.h"
#include "pg/report/top_list.h"

typedef struct Tally {
    int64 scored;
    int64 flagged;
    int64 filled;
    int64 missing;
    int64 too_few;
} Tally;

typedef struct Report {
    const char *title; /* this and the next two may be NULL */
    const char *reference;
    const char *partition_by;
    const char *source;
    int32 top; /* as top_limit() gives it */

    Tally tally;
    int64 partitions;
    int64 rows_asked_for; /* those that lof_outliers would return */
    TopList *rows;
    TopList *partition_rows;
    Histogram *histogram;
    int finding_count;
    const char *findings; /* markup */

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

/* These give markup in the current context. */
char *report_partition_row(const char *partition, const Tally *tally, double highest);
char *report_write(const Report *report);

#endif
