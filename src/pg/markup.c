#include "pg/markup.h"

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

char *markup_text(const char *text, int max_characters)
{
    int length = (int) strlen(text);
    int kept = pg_mbcharcliplen(text, length, max_characters);
    char *escaped = escape_xml(pnstrdup(text, kept));
    StringInfoData out;

    initStringInfo(&out);

    /* SQL_ASCII may hold any bytes, which a conversion would refuse. */
    append_utf8(&out, GetDatabaseEncoding() == PG_SQL_ASCII
                          ? escaped
                          : pg_server_to_any(escaped, (int) strlen(escaped), PG_UTF8));
    if (kept < length)
        appendStringInfoString(&out, ELLIPSIS);
    return out.data;
}
