#include "pg/values/numbers.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/cash.h"
#include "utils/date.h"
#include "utils/timestamp.h"

#define UNIX_TO_POSTGRES_DAYS (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE)

/* The short form of numeric on disk, which pg_upgrade keeps stable: a header, then digits. */
#define SHORT_FORM_MASK 0xC000
#define SHORT_FORM 0x8000
#define SHORT_NEGATIVE 0x2000
#define SHORT_WEIGHT_NEGATIVE 0x0040
#define SHORT_WEIGHT_MASK 0x003F
#define DIGIT_BASE 10000
#define DECIMALS_PER_DIGIT 4

#define MAX_EXACT_INTEGER (UINT64CONST(1) << 53)
#define MAX_EXACT_POWER 22

static const double powers_of_ten[MAX_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static uint16 word_at(const char *words, size_t index)
{
    uint16 word;

    memcpy(&word, words + index * sizeof(word), sizeof(word));
    return word;
}

/*
 * When a numeric's digits and its power of ten are both exact in float8, one multiplication or
 * division rounds correctly, and so gives the bits of the cast, which goes through text.
 */
static bool read_simple_numeric(const struct varlena *numeric, double *result)
{
    const char *words = VARDATA_ANY(numeric);
    int count = (int) (VARSIZE_ANY_EXHDR(numeric) / sizeof(uint16)) - 1;
    uint16 header = word_at(words, 0);
    int weight = (header & SHORT_WEIGHT_MASK) - (header & SHORT_WEIGHT_NEGATIVE);
    int power = (weight + 1 - count) * DECIMALS_PER_DIGIT;
    uint64 digits = 0;

    if ((header & SHORT_FORM_MASK) != SHORT_FORM)
        return false;
    for (int i = 1; i <= count; i++) {
        if (digits >= PG_UINT64_MAX / DIGIT_BASE)
            return false;
        digits = digits * DIGIT_BASE + word_at(words, i);
    }
    for (; digits > MAX_EXACT_INTEGER && digits % 10 == 0; power++)
        digits /= 10;
    if (digits > MAX_EXACT_INTEGER || abs(power) > MAX_EXACT_POWER)
        return false;

    double size = power < 0 ? (double) digits / powers_of_ten[-power]
                            : (double) digits * powers_of_ten[power];

    *result = header & SHORT_NEGATIVE ? -size : size;
    return true;
}

static double read_numeric(Datum value)
{
    const struct varlena *numeric = (const struct varlena *) DatumGetPointer(value);
    double result;

    if (!VARATT_IS_EXTERNAL(numeric) && !VARATT_IS_COMPRESSED(numeric) &&
        read_simple_numeric(numeric, &result))
        return result;
    return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value));
}

static double read_float8(Datum value)
{
    return DatumGetFloat8(value);
}

static double read_float4(Datum value)
{
    return DatumGetFloat4(value);
}

static double read_int8(Datum value)
{
    return (double) DatumGetInt64(value);
}

static double read_int4(Datum value)
{
    return DatumGetInt32(value);
}

static double read_int2(Datum value)
{
    return DatumGetInt16(value);
}

static double read_bool(Datum value)
{
    return DatumGetBool(value);
}

/* Always in hundreds of the stored unit: lc_monetary moves the point, but must not move a score. */
static double read_money(Datum value)
{
    return (double) DatumGetCash(value) / 100;
}

static double read_date(Datum value)
{
    DateADT date = DatumGetDateADT(value);

    if (DATE_NOT_FINITE(date))
        return copysign(INFINITY, date);
    return ((double) date + UNIX_TO_POSTGRES_DAYS) * SECS_PER_DAY;
}

static double read_time(Datum value)
{
    return (double) DatumGetTimeADT(value) / USECS_PER_SEC;
}

static double read_timestamp(Datum value)
{
    Timestamp timestamp = DatumGetTimestamp(value);

    if (TIMESTAMP_NOT_FINITE(timestamp))
        return copysign(INFINITY, (double) timestamp);
    return ((double) timestamp + (double) (UNIX_TO_POSTGRES_DAYS * USECS_PER_DAY)) / USECS_PER_SEC;
}

static double read_interval(Datum value)
{
    const Interval *interval = DatumGetIntervalP(value);
    int32 years = interval->month / MONTHS_PER_YEAR;
    double days = DAYS_PER_YEAR * years + DAYS_PER_MONTH * (interval->month % MONTHS_PER_YEAR) +
                  interval->day;

    if (INTERVAL_NOT_FINITE(interval))
        return copysign(INFINITY, days);
    return (days * USECS_PER_DAY + (double) interval->time) / USECS_PER_SEC;
}

static const NumberType number_types[] = {
    {FLOAT8OID, 8, FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, true, read_float8},
    {FLOAT4OID, 4, true, TYPALIGN_INT, true, read_float4},
    {NUMERICOID, -1, false, TYPALIGN_INT, true, read_numeric},
    {INT8OID, 8, FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, true, read_int8},
    {INT4OID, 4, true, TYPALIGN_INT, true, read_int4},
    {INT2OID, 2, true, TYPALIGN_SHORT, true, read_int2},
    {MONEYOID, 8, FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, true, read_money},
    {BOOLOID, 1, true, TYPALIGN_CHAR, false, read_bool},
    {DATEOID, 4, true, TYPALIGN_INT, false, read_date},
    {TIMEOID, 8, FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, false, read_time},
    {TIMESTAMPOID, 8, FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, false, read_timestamp},
    {TIMESTAMPTZOID, 8, FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, false, read_timestamp},
    {INTERVALOID, sizeof(Interval), false, TYPALIGN_DOUBLE, false, read_interval},
};

const NumberType *number_type(Oid base_type)
{
    for (size_t i = 0; i < lengthof(number_types); i++)
        if (number_types[i].oid == base_type)
            return &number_types[i];
    return NULL;
}
