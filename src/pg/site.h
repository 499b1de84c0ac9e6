/* One call in a query, over all its partitions or groups: its warnings and progress notices. */
#ifndef LOF_PG_SITE_H
#define LOF_PG_SITE_H

#include "pg/compat.h"

#include "datatype/timestamp.h"

#include "core/options.h"

/* The first rows each look at the clock, in case they come slowly. */
#define ROWS_PER_CLOCK_CHECK 256

typedef struct CallSite {
    const char *function;
    TimestampTz next_notice;
    uint64 rows_seen;
    bool warned_missing;
    bool warned_too_few;
} CallSite;

/* Names the site, which starts zeroed, and restarts its progress clock. */
void site_start(CallSite *site, const char *function);

/* Each warns the first time only. */
void site_warn_missing(CallSite *site, int64 skipped, int64 total);
void site_warn_missing_row(CallSite *site, int32 row);
void site_warn_too_few(CallSite *site, int64 usable, const LofOptions *options);

/* Whether this is the first time, for a warning in other words. `warned` is one of the flags. */
static inline bool site_first_time(bool *warned)
{
    bool is_first = !*warned;

    *warned = true;
    return is_first;
}

bool site_progress_is_due(const CallSite *site);

/* Sends a notice if one is due. */
void site_report_progress(CallSite *site, const char *phase, double fraction_done);

/* The same, cheap enough to call for each row. `expected` may be an estimate. */
static inline void site_report_rows(CallSite *site, const char *phase, int64 done, double expected)
{
    if (unlikely(++site->rows_seen < ROWS_PER_CLOCK_CHECK ||
                 site->rows_seen % ROWS_PER_CLOCK_CHECK == 0))
        site_report_progress(site, phase, (double) done / Max(expected, 1));
}

/* A notice without a percentage, for work whose total is not known. */
void site_report_count(CallSite *site, const char *phase, int32 done);

#endif
