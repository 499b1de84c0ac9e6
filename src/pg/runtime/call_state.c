#include "pg/runtime/call_state.h"

#include "utils/timestamp.h"

#include "pg/runtime/settings.h"

#define FIRST_NOTICE_MS 5000
#define NEXT_NOTICE_MS 3000

void call_start(CallState *call_state, const char *function)
{
    call_state->function = function;
    call_state->next_notice = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), FIRST_NOTICE_MS);
}

static void warn_missing(const CallState *call_state, const char *which)
{
    ereport(WARNING, errcode(ERRCODE_WARNING_NULL_VALUE_ELIMINATED_IN_SET_FUNCTION),
            errmsg("%s skipped rows with missing features", call_state->function),
            errdetail("They score NULL.%s", which),
            errhint("Filter them out, or fill partial gaps by setting missing to 'median'."));
}

void call_warn_missing(CallState *call_state, int64 skipped, int64 total)
{
    static const char share[] = " In the first partition or group with any, they are %lld of %lld.";

    if (call_first_time(&call_state->warned_missing))
        warn_missing(call_state,
                     total == 1 ? "" : psprintf(share, (long long) skipped, (long long) total));
}

void call_warn_missing_row(CallState *call_state, int32 row)
{
    if (call_first_time(&call_state->warned_missing))
        warn_missing(call_state, psprintf(" The first is row %d of its partition.", row));
}

void call_warn_too_few(CallState *call_state, int64 usable, const LofOptions *options)
{
    if (!call_first_time(&call_state->warned_too_few))
        return;
    ereport(WARNING, errcode(ERRCODE_WARNING),
            errmsg("%s found too few rows to compare", call_state->function),
            errdetail("A partition or group needs %d usable rows, and one has %lld. Its rows "
                      "score NULL.",
                      lof_fewest_rows(options), (long long) usable),
            errhint("Lower k, or score more rows together."));
}

void call_warn_no_history(CallState *call_state)
{
    if (call_first_time(&call_state->warned_too_few))
        ereport(WARNING, errcode(ERRCODE_WARNING),
                errmsg("%s found too few rows to compare", call_state->function),
                errdetail("The reference has no rows, so new rows score NULL."));
}

bool call_progress_is_due(const CallState *call_state)
{
    return settings.progress && GetCurrentTimestamp() >= call_state->next_notice;
}

static void send_notice(CallState *call_state, const char *phase, int amount, const char *unit)
{
    call_state->next_notice = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), NEXT_NOTICE_MS);
    ereport(NOTICE, errmsg("%s: %s, %d%s done", call_state->function, phase, amount, unit),
            errhidestmt(true), errhidecontext(true));
}

void call_report_progress(CallState *call_state, const char *phase, double fraction_done)
{
    if (call_progress_is_due(call_state))
        send_notice(call_state, phase, (int) Min(100 * fraction_done, 99), "%");
}

void call_report_count(CallState *call_state, const char *phase, int32 done)
{
    if (call_progress_is_due(call_state))
        send_notice(call_state, phase, done, "");
}
