#include "pg/detectors/auto_facets.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "utils/datetime.h"

#include "core/base/numbers.h"
#include "pg/output/display.h"
#include "pg/values/categories.h"

#define LEAP_YEAR 2000

static char *column_name(const AutoColumns *columns, int32 column, int32 element)
{
    if (column == LOF_AUTO_GROUP_COLUMN)
        return pstrdup(columns->groups);

    FeatureColumn described = columns->firsts[column];

    described.subscript += element;
    return display_column(&described);
}

char *facet_name(const AutoColumns *columns, LofAutoFacet facet)
{
    char *name = column_name(columns, facet.column, facet.element);
    bool has_zone = facet.column >= 0 && columns->firsts[facet.column].type == TIMESTAMPTZOID;
    const char *zone = has_zone ? " (UTC)" : "";

    switch (facet.aspect) {
    case LOF_AUTO_SPAN:
        return psprintf("the time from %s to %s", column_name(columns, facet.since, 0), name);
    case LOF_AUTO_CLOCK:
        return psprintf("the time of day of %s%s", name, zone);
    case LOF_AUTO_HOUR:
        return psprintf("the hour of %s%s", name, zone);
    case LOF_AUTO_DAY_OF_WEEK:
    case LOF_AUTO_WEEKDAY:
        return psprintf("the weekday of %s%s", name, zone);
    case LOF_AUTO_DAY_OF_YEAR:
        return psprintf("the time of year of %s", name);
    default:
        return name;
    }
}

char *facet_names(const AutoColumns *columns, const LofAutoFacet *facets, int count,
                  const char *separator, const char *last)
{
    StringInfoData out;

    initStringInfo(&out);
    for (int i = 0; i < count; i++)
        appendStringInfo(&out, "%s%s",
                         i == 0           ? ""
                         : i == count - 1 ? last
                                          : separator,
                         facet_name(columns, facets[i]));
    return out.data;
}

/* PostgreSQL's week begins on Sunday. */
static char *weekday(double from_monday)
{
    return pstrdup(days[((int) LOF_CLAMP(from_monday, 0, 6) + 1) % 7]);
}

static char *day_of_year(double from_january)
{
    int year;
    int month;
    int day;

    j2date(date2j(LEAP_YEAR, 1, 1) + (int) LOF_CLAMP(from_january, 0, 365), &year, &month, &day);
    return psprintf("%d %s", day, months[month - 1]);
}

static Oid number_type_of(const AutoColumns *columns, LofAutoFacet facet)
{
    if (facet.aspect == LOF_AUTO_SPAN)
        return INTERVALOID;
    if (facet.aspect == LOF_AUTO_CLOCK)
        return TIMEOID;
    return facet.column >= 0 ? columns->firsts[facet.column].type : FLOAT8OID;
}

bool facet_is_time(const AutoColumns *columns, LofAutoFacet facet)
{
    Oid type = number_type_of(columns, facet);

    return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID || type == TIMEOID;
}

void facet_numbers(const AutoColumns *columns, LofAutoFacet facet, const double *numbers, int count,
                   char **texts)
{
    bool is_day = facet.aspect == LOF_AUTO_DAY_OF_WEEK || facet.aspect == LOF_AUTO_DAY_OF_YEAR;

    if (!is_day)
        display_values(number_type_of(columns, facet), numbers, count, texts);
    for (int i = 0; is_day && i < count; i++)
        texts[i] = (facet.aspect == LOF_AUTO_DAY_OF_WEEK ? weekday : day_of_year)(numbers[i]);
}

/* Quotes show what would otherwise go unseen. */
static char *category(LofAutoLabel label)
{
    char *text = label_text(label);
    size_t length = strlen(text);
    bool is_plain = length > 0 && !isspace((unsigned char) text[0]) &&
                    !isspace((unsigned char) text[length - 1]) && strcmp(text, "NULL") != 0;

    return is_plain ? text : psprintf("\"%s\"", text);
}

/* The core cannot tell NaN from NULL. */
static char *absent(const AutoColumns *columns, LofAutoFacet facet)
{
    Oid type = facet.column >= 0 ? columns->firsts[facet.column].type : InvalidOid;

    return type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID ? "missing" : "NULL";
}

char *facet_value(const AutoColumns *columns, LofAutoFacet facet, LofAutoValue value)
{
    char *text = absent(columns, facet);

    if (value.label.bytes)
        return category(value.label);
    if (!isnan(value.number))
        facet_numbers(columns, facet, &value.number, 1, &text);
    return text;
}
