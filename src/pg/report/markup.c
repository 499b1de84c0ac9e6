#include "pg/report/markup.h"

#include "catalog/namespace.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/xml.h"

#define ELLIPSIS "&#8230;"
#define REPLACEMENT_CHARACTER "&#65533;"

static bool is_allowed_in_xml(pg_wchar character)
{
    return character < ' ' ? strchr("\t\n\r", (int) character) != NULL
                           : character != 0xFFFE && character != 0xFFFF;
}

static void append_utf8(StringInfo out, const char *text)
{
    bool keeps_bytes = GetDatabaseEncoding() == PG_UTF8;

    while (*text) {
        const unsigned char *bytes = (const unsigned char *) text;
        int length = pg_encoding_verifymbchar(PG_UTF8, text, (int) strnlen(text, 4));

        if (length < 0 || !is_allowed_in_xml(utf8_to_unicode(bytes)))
            appendStringInfoString(out, REPLACEMENT_CHARACTER);
        else if (length == 1 || keeps_bytes)
            appendBinaryStringInfo(out, text, length);
        else
            appendStringInfo(out, "&#%u;", utf8_to_unicode(bytes));
        text += Max(length, 1);
    }
}

/*
 * A character may have no Unicode form, as byte 0x81 of WIN1252. MULE_INTERNAL has no conversion.
 */
static void append_converted(StringInfo out, char *text)
{
    int encoding = GetDatabaseEncoding();
    Oid conversion = FindDefaultConversionProc(encoding, PG_UTF8);
    int size = (int) strlen(text) * MAX_CONVERSION_GROWTH + 1;
    char *converted = palloc(size);

    while (*text) {
        int done = OidIsValid(conversion)
                       ? pg_do_encoding_conversion_buf(conversion, encoding, PG_UTF8,
                                                       (unsigned char *) text, (int) strlen(text),
                                                       (unsigned char *) converted, size, true)
                       : 0;

        if (done > 0)
            append_utf8(out, converted);
        else
            append_utf8(out, IS_HIGHBIT_SET(*text) ? REPLACEMENT_CHARACTER : pnstrdup(text, 1));
        text += done > 0 ? done : pg_encoding_mblen_bounded(encoding, text);
    }
}

char *markup_text(const char *text, int max_characters)
{
    int length = (int) strlen(text);
    int kept = pg_mbcharcliplen(text, length, max_characters);
    char *escaped = escape_xml(pnstrdup(text, kept));
    StringInfoData out;

    initStringInfo(&out);

    /* SQL_ASCII may hold any bytes, which a conversion would refuse. */
    if (GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII)
        append_utf8(&out, escaped);
    else
        append_converted(&out, escaped);
    if (kept < length)
        appendStringInfoString(&out, ELLIPSIS);
    return out.data;
}
