/* One call in a query, over all its partitions or groups: its warnings and progress notices. */
#ifndef LOF_PG_CALL_STATE_H
#define LOF_PG_CALL_STATE_H

#include "pg/runtime/compat.h"

#include "datatype/timestamp.h"

#include "core/base/options.h"

/* The first rows each look at the clock, in case they come slowly. */
#define ROWS_PER_CLOCK_CHECK 256

typedef struct CallState {
    const char *function;
    TimestampTz next_notice;
    uint64 rows_seen;
    bool warned_missing;
    bool warned_too_few;
} CallState;

/* Names the site, which starts zeroed, and restarts its progress clock. */
void call_start(CallState *call_state, const char *function);

/* Each warns the first time only. */
void call_warn_missing(CallState *call_state, int64 skipped, int64 total);
void call_warn_missing_row(CallState *call_state, int32 row);
void call_warn_too_few(CallState *call_state, int64 usable, const LofOptions *options);
void call_warn_no_history(CallState *call_state);

/* Whether this is the first time, for a warning in other words. `warned` is one of the flags. */
static inline bool call_first_time(bool *warned)
{
    bool is_first = !*warned;

    *warned = true;
    return is_first;
}

bool call_progress_is_due(const CallState *call_state);

/* Sends a notice if one is due. */
void call_report_progress(CallState *call_state, const char *phase, double fraction_done);

/* The same, cheap enough to call for each row. `expected` may be an estimate. */
static inline void call_report_rows(CallState *call_state, const char *phase, int64 done,
                                    double expected)
{
    if (unlikely(++call_state->rows_seen < ROWS_PER_CLOCK_CHECK ||
                 call_state->rows_seen % ROWS_PER_CLOCK_CHECK == 0))
        call_report_progress(call_state, phase, (double) done / Max(expected, 1));
}

/* A notice without a percentage, for work whose total is not known. */
void call_report_count(CallState *call_state, const char *phase, int32 done);

#endif
