#include "core/auto_features/facets.h"

#include <stdio.h>

#define CHUNK 128
#define NO_GROUP_KEY 1

LofAutoLabel lof_auto_label(const char *bytes, int32_t length)
{
    uint64_t hash = (uint64_t) length;
    for (int32_t done = 0; done < length;) {
        uint64_t word = 0;
        for (int shift = 0; shift < 64 && done < length; shift += 8)
            word |= (uint64_t) (uint8_t) bytes[done++] << shift;
        hash = hash_on(hash, word);
    }
    return (LofAutoLabel){length > 0 ? bytes : "", length, hash | UINT64_C(1) << 63};
}

static void read_numbers(Rows rows, int32_t column, int32_t element, double *numbers)
{
    const double *source = rows.table->columns[column].numbers;
    int64_t stride = rows.table->columns[column].stride;
    for (int32_t i = 0; i < rows.count; i++)
        numbers[i] = held_to(source[row_at(rows, i) * stride + element], HUGE_NUMBER) + 0.0;
}

/* An infinite time has no place in the calendar, and no distance from another. */
LOF_INLINE double finite_time(double time)
{
    return fabs(time) < 1e15 ? time : NAN;
}

static void subtract_column(Rows rows, int32_t column, double *numbers)
{
    for (int32_t done = 0; done < rows.count; done += CHUNK) {
        Rows chunk = rows_from(rows, done, CHUNK);
        double earlier[CHUNK];
        read_numbers(chunk, column, 0, earlier);
        for (int32_t i = 0; i < chunk.count; i++)
            numbers[done + i] = finite_time(numbers[done + i]) - finite_time(earlier[i]);
    }
}

/* Replaces times with the number of whole units since their period began. */
VECTORISED static void place_in_period(double *times, int32_t count, double origin, double period,
                                       double unit)
{
    for (int32_t i = 0; i < count; i++) {
        double time = finite_time(times[i]) - origin;
        times[i] = floor((time - floor(time / period) * period) / unit);
    }
}

void lof_facet_numbers(Rows rows, LofAutoFacet facet, double *numbers)
{
    const double first_monday = 4 * DAY;
    read_numbers(rows, facet.column, facet.element, numbers);
    switch (facet.aspect) {
    case LOF_AUTO_VALUE:
        break;
    case LOF_AUTO_SPAN:
        subtract_column(rows, facet.since, numbers);
        break;
    case LOF_AUTO_CLOCK:
        place_in_period(numbers, rows.count, 0, DAY, 1);
        break;
    case LOF_AUTO_HOUR:
        place_in_period(numbers, rows.count, 0, DAY, 3600);
        break;
    case LOF_AUTO_DAY_OF_WEEK:
    case LOF_AUTO_WEEKDAY:
        place_in_period(numbers, rows.count, first_monday, 7 * DAY, DAY);
        break;
    case LOF_AUTO_DAY_OF_YEAR:
        place_in_period(numbers, rows.count, -DAY / 2, YEAR, DAY);
        break;
    case LOF_AUTO_PRESENCE:
        for (int32_t i = 0; i < rows.count; i++)
            numbers[i] = isnan(numbers[i]) ? NAN : 1;
        break;
    }
}

static void number_keys(Rows rows, LofAutoFacet facet, uint64_t *keys)
{
    for (int32_t done = 0; done < rows.count; done += CHUNK) {
        Rows chunk = rows_from(rows, done, CHUNK);
        double numbers[CHUNK] = {0};
        lof_facet_numbers(chunk, facet, numbers);
        for (int32_t i = 0; i < chunk.count; i++)
            keys[done + i] = isnan(numbers[i]) ? NULL_KEY : hash_on(0, bits_of(numbers[i]));
    }
}

void lof_facet_keys(Rows rows, LofAutoFacet facet, uint64_t *keys)
{
    const LofAutoColumn *column = column_of(rows.table, facet);
    if (column && column->type != LOF_AUTO_CATEGORY) {
        number_keys(rows, facet, keys);
        return;
    }
    for (int32_t i = 0; i < rows.count; i++) {
        int32_t code = column ? code_at(column, row_at(rows, i)) : -1;
        keys[i] = code >= 0 ? column->labels[code].hash : column ? NULL_KEY : NO_GROUP_KEY;
    }
}

static const char *fixed_label(LofAutoType type, LofAutoAspect aspect, double number)
{
    static const char *const days[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};
    static const char hours[][6] = {"00:00", "01:00", "02:00", "03:00", "04:00", "05:00",
                                    "06:00", "07:00", "08:00", "09:00", "10:00", "11:00",
                                    "12:00", "13:00", "14:00", "15:00", "16:00", "17:00",
                                    "18:00", "19:00", "20:00", "21:00", "22:00", "23:00"};
    if (aspect == LOF_AUTO_WEEKDAY)
        return days[(int) LOF_CLAMP(number, 0, 6)];
    if (aspect == LOF_AUTO_HOUR)
        return hours[(int) LOF_CLAMP(number, 0, 23)];
    if (aspect == LOF_AUTO_PRESENCE)
        return "not NULL";
    if (type == LOF_AUTO_BOOLEAN)
        return number != 0 ? "true" : "false";
    return NULL;
}

LofAutoLabel lof_facet_label(const LofAutoTable *table, LofAutoFacet facet, int32_t row,
                             char room[NUMBER_LABEL_BYTES])
{
    const LofAutoColumn *column = column_of(table, facet);
    if (column->type == LOF_AUTO_CATEGORY)
        return column->labels[code_at(column, row)];

    Rows one = {table, NULL, row, 1};
    double number;
    lof_facet_numbers(one, facet, &number);
    LofAutoLabel label = {.bytes = fixed_label(column->type, facet.aspect, number)};
    if (!label.bytes) {
        snprintf(room, NUMBER_LABEL_BYTES, "%.17g", number);
        label.bytes = room;
    }
    label.length = (int32_t) strlen(label.bytes);
    lof_facet_keys(one, facet, &label.hash);
    return label;
}
