#include "pg/drivers/table_explain.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "pg/output/display.h"

/* Each scan reads the partition, so one for every flagged row would take quadratic time. */
#define MOST_SCANS 100
#define LANES 8

typedef struct RowRange {
    int32 first;
    int32 end;
} RowRange;

/* Separate sums let the compiler use vector instructions. A NULL makes it NaN. */
static double squared_distance(const double *a, const double *b, int32 width)
{
    double sums[LANES] = {0};
    double sum = 0;
    int32 j = 0;

    for (; j + LANES <= width; j += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += (a[j + lane] - b[j + lane]) * (a[j + lane] - b[j + lane]);
    for (; j < width; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

/* Groups were numbered as they were read, and that of NULLs came last. */
static int32 rows_before_group(const Features *features, double code)
{
    const double *codes = (const double *) features->groups->codes.data;
    RowRange range = {0, features->rows.count};

    while (range.first < range.end) {
        int32 middle = range.first + (range.end - range.first) / 2;

        if (codes[middle] < (isnan(code) ? INFINITY : code))
            range.first = middle + 1;
        else
            range.end = middle;
    }
    return range.first;
}

/* The rows that a row of the source's matrix was compared with, in its own partition. */
static RowRange compared_rows(const TablePartition *partition, int32 row)
{
    const Features *compared = partition->compared->features;

    if (!compared->groups)
        return (RowRange){0, compared->rows.count};

    double code = ((const double *) partition->source->features->groups->codes.data)[row];

    return (RowRange){rows_before_group(compared, code),
                      isnan(code) ? compared->rows.count : rows_before_group(compared, code + 1)};
}

/* For a detector that finds no neighbours of its own. */
static void scan_for_nearest(const TablePartition *partition, int32 row, Explanation *why)
{
    const Features *source = partition->source->features;
    const Features *compared = partition->compared->features;
    int32 field = why->cause.key.subject.field;
    int32 offset = features_first_column(source, field);
    const double *own = features_row(source, row) + offset;
    RowRange range = compared_rows(partition, row);

    for (int32 other = range.first; other < range.end; other++) {
        const double *theirs = features_row(compared, other) + offset;

        CHECK_FOR_INTERRUPTS();
        if (theirs != own)
            lof_closest_offer(&why->nearest, other,
                              squared_distance(own, theirs, source->widths[field]));
    }
}

static char *name_nearest(const TablePartition *partition, const LofClosest *nearest)
{
    const TableRows *compared = partition->compared;
    List *keys = NIL;

    for (int i = 0; i < nearest->count; i++) {
        NullableDatum key = table_key(compared, nearest->rows[i] - compared->first);

        keys = lappend(keys, key.isnull ? "NULL" : TextDatumGetCString(key.value));
    }
    return psprintf("the nearest %s%s %s", compared == partition->source ? "" : "reference ",
                    nearest->count == 1 ? "row is" : "rows are", display_list(keys));
}

Explanation table_explain(TablePartition *partition, int32 row)
{
    const Scoring *scoring = partition->scoring;
    Explanation why = scoring->detector->explain(scoring, row);

    if (why.cause.key.kind != CAUSE_VECTOR || partition->compared->keys->columns.count == 0)
        return why;
    if (scoring->features->options.detector == LOF_DETECTOR_AUTO &&
        partition->vector_scans++ < MOST_SCANS)
        scan_for_nearest(partition, scoring->first + row, &why);
    if (why.nearest.count > 0)
        why.reason = psprintf("%s; %s", why.reason, name_nearest(partition, &why.nearest));
    return why;
}
