#include "pg/site.h"

#include "utils/timestamp.h"

#include "pg/settings.h"

#define FIRST_NOTICE_MS 5000
#define NEXT_NOTICE_MS 3000

void site_start(CallSite *site, const char *function)
{
    site->function = function;
    site->next_notice = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), FIRST_NOTICE_MS);
}

static void warn_missing(const CallSite *site, const char *which)
{
    ereport(WARNING, errcode(ERRCODE_WARNING_NULL_VALUE_ELIMINATED_IN_SET_FUNCTION),
            errmsg("%s skipped rows with missing features", site->function),
            errdetail("They score NULL.%s", which),
            errhint("Filter them out, or fill partial gaps by setting missing to 'median'."));
}

void site_warn_missing(CallSite *site, int64 skipped, int64 total)
{
    static const char share[] = " In the first partition or group with any, they are %lld of %lld.";

    if (site_first_time(&site->warned_missing))
        warn_missing(site,
                     total == 1 ? "" : psprintf(share, (long long) skipped, (long long) total));
}

void site_warn_missing_row(CallSite *site, int32 row)
{
    if (site_first_time(&site->warned_missing))
        warn_missing(site, psprintf(" The first is row %d of its partition.", row));
}

void site_warn_too_few(CallSite *site, int64 usable, const LofOptions *options)
{
    if (!site_first_time(&site->warned_too_few))
        return;
    ereport(WARNING, errcode(ERRCODE_WARNING),
            errmsg("%s found too few rows to compare", site->function),
            errdetail("A partition or group needs %d usable rows, and one has %lld. Its rows "
                      "score NULL.",
                      lof_fewest_rows(options), (long long) usable),
            errhint("Lower k, or score more rows together."));
}

bool site_progress_is_due(const CallSite *site)
{
    return settings.progress && GetCurrentTimestamp() >= site->next_notice;
}

static void send_notice(CallSite *site, const char *phase, int amount, const char *unit)
{
    site->next_notice = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), NEXT_NOTICE_MS);
    ereport(NOTICE, errmsg("%s: %s, %d%s done", site->function, phase, amount, unit),
            errhidestmt(true), errhidecontext(true));
}

void site_report_progress(CallSite *site, const char *phase, double fraction_done)
{
    if (site_progress_is_due(site))
        send_notice(site, phase, (int) Min(100 * fraction_done, 99), "%");
}

void site_report_count(CallSite *site, const char *phase, int32 done)
{
    if (site_progress_is_due(site))
        send_notice(site, phase, done, "");
}
