#include "pg/values/keys.h"

#include "catalog/pg_type.h"
#include "common/jsonapi.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/bytea.h"
#include "utils/float.h"
#include "utils/json.h"
#include "utils/lsyscache.h"

#include "pg/values/categories.h"

typedef struct KeyColumn {
    Oid type; /* never a domain */
    FmgrInfo output;
    bool is_canonical;
    bool ignores_case;
} KeyColumn;

typedef struct DisplaySettings {
    int date_style;
    int interval_style;
    int extra_float_digits;
    int bytea_output;
    pg_tz *time_zone;
} DisplaySettings;

struct KeyFormat {
    DisplaySettings fixed;
    KeyColumn columns[FLEXIBLE_ARRAY_MEMBER];
};

KeyFormat *key_format_create(TupleDesc descriptor, Selection columns)
{
    KeyFormat *format = palloc0(sizeof(KeyFormat) + columns.count * sizeof(KeyColumn));

    format->fixed =
        (DisplaySettings){USE_ISO_DATES, INTSTYLE_POSTGRES, 1, BYTEA_OUTPUT_HEX, pg_tzset("GMT")};
    for (int i = 0; i < columns.count; i++) {
        KeyColumn *column = &format->columns[i];
        Oid function;
        bool is_varlena;

        column->type = getBaseType(TupleDescAttr(descriptor, columns.positions[i])->atttypid);
        getTypeOutputInfo(column->type, &function, &is_varlena);
        fmgr_info(function, &column->output);
    }
    return format;
}

KeyFormat *key_format_canonical(TupleDesc descriptor, Selection columns, const bool *ignores_case)
{
    KeyFormat *format = key_format_create(descriptor, columns);

    for (int i = 0; i < columns.count; i++) {
        Form_pg_attribute given = TupleDescAttr(descriptor, columns.positions[i]);

        format->columns[i].is_canonical = true;
        format->columns[i].ignores_case =
            ignores_case ? ignores_case[i]
                         : type_ignores_case(given->atttypid, given->attcollation);
    }
    return format;
}

static void apply_display_settings(const DisplaySettings *display)
{
    DateStyle = display->date_style;
    IntervalStyle = display->interval_style;
    extra_float_digits = display->extra_float_digits;
    bytea_output = display->bytea_output;
    session_timezone = display->time_zone;
}

/*
 * The settings change for this one call, not for the whole scan: a view's rows may depend on the
 * caller's time zone. Going through the GUC machinery would cost microseconds for each key.
 */
static char *output_with(const DisplaySettings *display, FmgrInfo *output, Datum value)
{
    DisplaySettings saved = {DateStyle, IntervalStyle, extra_float_digits, bytea_output,
                             session_timezone};
    char *volatile result = NULL;

    apply_display_settings(display);
    PG_TRY();
    {
        result = OutputFunctionCall(output, value);
    }
    PG_FINALLY();
    {
        apply_display_settings(&saved);
    }
    PG_END_TRY();
    return result;
}

static const char *value_to_string(KeyFormat *format, KeyColumn *column, Datum value)
{
    if (column->type == BOOLOID)
        return DatumGetBool(value) ? "true" : "false";

    const char *string = output_with(&format->fixed, &column->output, value);

    if (!column->is_canonical)
        return string;

    LofAutoLabel shared =
        canonical_text(column->type, column->ignores_case, string, (int) strlen(string));

    return pnstrdup(shared.bytes, shared.length);
}

static Datum integer_to_text(int64 value)
{
    text *result = palloc(VARHDRSZ + MAXINT8LEN + 1);

    SET_VARSIZE(result, VARHDRSZ + pg_lltoa(value, VARDATA(result)));
    return PointerGetDatum(result);
}

static Datum value_to_text(KeyFormat *format, KeyColumn *column, Datum value)
{
    switch (column->ignores_case ? InvalidOid : column->type) {
    case INT4OID:
        return integer_to_text(DatumGetInt32(value));
    case INT8OID:
        return integer_to_text(DatumGetInt64(value));
    case TEXTOID:
    case VARCHAROID:
        return PointerGetDatum(PG_DETOAST_DATUM_COPY(value));
    default:
        return CStringGetTextDatum(value_to_string(format, column, value));
    }
}

static bool is_json_literal(Oid type, const char *string)
{
    switch (type) {
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
        return true;
    case FLOAT4OID:
    case FLOAT8OID:
    case NUMERICOID:
        return IsValidJsonNumber(string, (int) strlen(string));
    default:
        return false;
    }
}

static void append_json(StringInfo json, KeyFormat *format, KeyColumn *column, NullableDatum cell)
{
    const char *string = cell.isnull ? "null" : value_to_string(format, column, cell.value);

    if (cell.isnull || is_json_literal(column->type, string))
        appendStringInfoString(json, string);
    else
        escape_json(json, string);
}

static Datum row_to_json_array(KeyFormat *format, const DatumBuffer *datums, int32 row)
{
    StringInfoData json;

    initStringInfo(&json);
    for (int i = 0; i < datums->columns.count; i++) {
        appendStringInfoString(&json, i == 0 ? "[" : ", ");
        append_json(&json, format, &format->columns[i], datums_get(datums, row, i));
    }
    appendStringInfoChar(&json, ']');
    return PointerGetDatum(cstring_to_text_with_len(json.data, json.len));
}

NullableDatum key_text(KeyFormat *format, const DatumBuffer *datums, int32 row)
{
    if (datums->columns.count == 0)
        return (NullableDatum){.isnull = true};
    if (datums->columns.count > 1)
        return (NullableDatum){.value = row_to_json_array(format, datums, row)};

    NullableDatum cell = datums_get(datums, row, 0);

    if (!cell.isnull)
        cell.value = value_to_text(format, &format->columns[0], cell.value);
    return cell;
}
