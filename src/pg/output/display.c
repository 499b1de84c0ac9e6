#include "pg/output/display.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/timestamp.h"

#define ROUNDED_DIGITS 4
#define SHORT_FLOAT_DIGITS 10
#define MAX_DECIMALS 6
#define MAX_PLAIN 1e15
#define MAX_INT64_VALUE 9.2e18

char *display_column(const FeatureColumn *column)
{
    const char *name = column->name ? column->name : "features";

    return column->is_element ? psprintf("%s[%d]", name, column->subscript) : pstrdup(name);
}

static bool fits_decimals(Oid type, double value, int decimals)
{
    double unit = pow(10, decimals);
    double whole = rint(value * unit);

    if (type == FLOAT4OID && fabs(whole) < pow(10, FLT_DIG + 1))
        return (float) (whole / unit) == value;
    return fabs(whole) < (type == FLOAT8OID ? pow(10, SHORT_FLOAT_DIGITS) : MAX_PLAIN) &&
           whole / unit == value;
}

/* The fewest decimals that show every value exactly, or -1. */
static int exact_decimals(Oid type, const double *values, int count)
{
    for (int decimals = 0; decimals <= MAX_DECIMALS; decimals++) {
        int fitting = 0;

        while (fitting < count && fits_decimals(type, values[fitting], decimals))
            fitting++;
        if (fitting == count)
            return decimals;
    }
    return -1;
}

static char *rounded(double value, int digits)
{
    bool is_long_whole = fabs(value) >= pow(10, digits - 1) && fabs(value) < MAX_PLAIN;

    return is_long_whole ? psprintf("%.0f", value) : psprintf("%.*g", digits, value);
}

static bool are_told_apart(const double *values, int count, char **texts)
{
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (values[i] != values[j] && strcmp(texts[i], texts[j]) == 0)
                return false;
    return true;
}

static void display_numbers(Oid type, const double *values, int count, char **texts)
{
    int decimals = exact_decimals(type, values, count);

    for (int digits = ROUNDED_DIGITS; digits <= DBL_DECIMAL_DIG; digits++) {
        /* Adding 0 takes the sign off -0. */
        for (int i = 0; i < count; i++)
            texts[i] = decimals >= 0 ? psprintf("%.*f", decimals, values[i] + 0.0)
                                     : rounded(values[i] + 0.0, digits);
        if (are_told_apart(values, count, texts))
            return;
    }
}

static char *output(PGFunction function, Datum value)
{
    return DatumGetCString(DirectFunctionCall1(function, value));
}

static char *display_money(double amount)
{
    double smallest_unit = number_type(MONEYOID)->read(Int64GetDatum(1));
    double units = rint(amount / smallest_unit);

    return fabs(units) < MAX_INT64_VALUE ? output(cash_out, Int64GetDatum((int64) units)) : NULL;
}

static char *display_date(double seconds)
{
    double days = floor((seconds - number_type(DATEOID)->read(DateADTGetDatum(0))) / SECS_PER_DAY);

    return IS_VALID_DATE(days) ? output(date_out, DateADTGetDatum((DateADT) days)) : NULL;
}

static char *display_timestamp(PGFunction function, double seconds)
{
    double since = seconds - number_type(TIMESTAMPOID)->read(TimestampGetDatum(0));
    double time = rint(since * USECS_PER_SEC);

    return time >= MIN_TIMESTAMP && time < MAX_INT64_VALUE
               ? output(function, TimestampGetDatum((Timestamp) time))
               : NULL;
}

static char *display_time(double seconds)
{
    if (seconds < 0 || seconds > SECS_PER_DAY)
        return NULL;
    return output(time_out, TimeADTGetDatum((TimeADT) rint(seconds * USECS_PER_SEC)));
}

static char *display_interval(double seconds)
{
    double days = trunc(seconds / SECS_PER_DAY);

    if (fabs(days) >= PG_INT32_MAX)
        return NULL;

    Interval interval = {.day = (int32) days,
                         .time = (TimeOffset) rint(fmod(seconds, SECS_PER_DAY) * USECS_PER_SEC)};

    return output(interval_out, IntervalPGetDatum(&interval));
}

/* NULL for a plain number, and for a value that the type cannot hold, as a reference's may be. */
static char *display_as_type(Oid type, double value)
{
    switch (type) {
    case BOOLOID:
        return value == 0 ? "false" : value == 1 ? "true" : NULL;
    case MONEYOID:
        return display_money(value);
    case DATEOID:
        return display_date(value);
    case TIMEOID:
        return display_time(value);
    case TIMESTAMPOID:
        return display_timestamp(timestamp_out, value);
    case TIMESTAMPTZOID:
        return display_timestamp(timestamptz_out, value);
    case INTERVALOID:
        return display_interval(value);
    default:
        return NULL;
    }
}

/* Fractions of a second are noise beside a gap of a minute. */
static bool whole_seconds_suffice(const double *values, int count)
{
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (values[i] != values[j] && fabs(values[i] - values[j]) < SECS_PER_MINUTE)
                return false;
    return true;
}

void display_values(Oid type, const double *values, int count, char **texts)
{
    bool has_seconds =
        type == TIMEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID || type == INTERVALOID;
    bool drops_fractions = has_seconds && whole_seconds_suffice(values, count);
    double (*whole)(double) = type == INTERVALOID ? trunc : floor;

    display_numbers(type, values, count, texts);
    for (int i = 0; i < count; i++) {
        char *text = display_as_type(type, drops_fractions ? whole(values[i]) : values[i]);

        if (text)
            texts[i] = text;
    }

    /* A median, or a reference's value, may be finer than the type. */
    if (type != FLOAT8OID && !are_told_apart(values, count, texts))
        display_values(type == DATEOID ? TIMESTAMPOID : FLOAT8OID, values, count, texts);
}

char *display_joined(const List *strings, const char *conjunction)
{
    int last = list_length(strings) - 1;
    StringInfoData out;

    initStringInfo(&out);
    for (int i = 0; i <= last; i++)
        appendStringInfo(&out, "%s%s",
                         i == 0      ? ""
                         : i == last ? conjunction
                                     : ", ",
                         (char *) list_nth(strings, i));
    return out.data;
}

char *display_list(const List *strings)
{
    return display_joined(strings, " and ");
}

char *display_range(const char *low, const char *high)
{
    return strcmp(low, high) == 0 ? pstrdup(low) : psprintf("%s to %s", low, high);
}

char *display_count(int64 count)
{
    if (count < 1000)
        return psprintf("%d", (int) count);
    return psprintf("%s,%03d", display_count(count / 1000), (int) (count % 1000));
}

char *display_quantity(int64 count, const char *noun)
{
    return psprintf("%s %s%s", display_count(count), noun, count == 1 ? "" : "s");
}

char *display_factor(double factor)
{
    if (factor <= 0)
        return "with the wrong sign";

    double size = rint(Max(factor, 1 / factor));
    char *times = size < MAX_PLAIN ? display_count((int64) size) : rounded(size, 1);

    return psprintf(factor > 1 ? "about %s times the usual" : "about 1/%s of the usual", times);
}

char *display_score(double score)
{
    bool is_modest = fabs(score) >= 0.1 && fabs(score) < 1000;

    return is_modest ? psprintf("%.2f", score) : rounded(score, ROUNDED_DIGITS - 1);
}
