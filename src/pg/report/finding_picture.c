#include "pg/report/finding_picture.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "pg/output/display.h"
#include "pg/report/chart.h"

#define MAX_ORDINARY_DOTS 300
#define MAX_FLAGGED_DOTS 100
#define LEAST_ORDINARY_DOTS 20
#define LOGARITHMIC_RATIO 200

#define LEGEND(ordinary, flagged)                                                                  \
    "<tspan fill=\"" COLOUR_ORDINARY "\">" ordinary "</tspan>&#160;&#160; "                        \
    "<tspan fill=\"" COLOUR_FLAGGED "\">" flagged "</tspan>"

static Axis empty_axis(const char *title, Oid type)
{
    return (Axis){title, type, .low = INFINITY, .high = -INFINITY};
}

static void axis_include(Axis *axis, double value)
{
    axis->low = Min(axis->low, value);
    axis->high = Max(axis->high, value);
}

static Axis settled(Axis axis)
{
    const NumberType *number = number_type(axis.type);

    axis.is_logarithmic =
        number && number->is_quantity && axis.low > 0 && axis.high / LOGARITHMIC_RATIO > axis.low;
    if (axis.is_logarithmic)
        axis.title = psprintf("%s (log scale)", axis.title);
    axis_pad(&axis, 0.06);
    return axis;
}

static void draw_bar(Chart *chart, double from, double to, double y, const char *colour)
{
    double left = chart_x(chart, from);
    double width = chart_x(chart, to) - left;

    appendStringInfo(&chart->svg,
                     "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"10\" fill=\"%s\"/>\n",
                     left - (width < 3 ? 1.5 : 0), y - 5, Max(width, 3), colour);
}

static void draw_flagged_dot(Chart *chart, double x, double y, double radius)
{
    appendStringInfo(&chart->svg,
                     "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"" COLOUR_FLAGGED "\"/>\n",
                     x, y, radius);
}

/* Each example's value, beside the range that is usual for rows like it. */
static char *draw_ranges(const Flagged *flagged, const CauseWords *words, const int32 *examples,
                         int count)
{
    Axis axis = empty_axis(words->subject, words->type);
    List *keys = NIL;

    for (int i = 0; i < count; i++) {
        const Cause *cause = &flagged_row(flagged, examples[i])->cause;

        if (!isfinite(cause->value) || !isfinite(cause->low) || !isfinite(cause->high))
            return "";
        axis_include(&axis, cause->value);
        axis_include(&axis, cause->low);
        axis_include(&axis, cause->high);
        keys = lappend(keys, (char *) flagged_key(flagged, examples[i]));
    }

    Chart chart =
        chart_begin_lanes("Values beside their usual ranges",
                          LEGEND("&#9632; usual", "&#9679; this row"), settled(axis), keys);

    for (int i = 0; i < count; i++) {
        const Cause *cause = &flagged_row(flagged, examples[i])->cause;

        draw_bar(&chart, cause->low, cause->high, chart_lane(&chart, i), COLOUR_ORDINARY);
        draw_flagged_dot(&chart, chart_x(&chart, cause->value), chart_lane(&chart, i), 4.5);
    }
    return chart_end(&chart);
}

/* How many other rows have the usual label, and how many have the lead row's. */
static char *draw_counts(const CauseWords *words, const CauseKey *key)
{
    const int32 counts[] = {words->usual_rows, words->alike_rows};
    Axis axis = {key->kind == CAUSE_MISMATCH ? psprintf("other rows of the same %s", words->other)
                                             : "other rows",
                 INT8OID, .high = 1.3 * Max(Max(counts[0], counts[1]), 1)};
    Chart chart = chart_begin_lanes("How common each value is", "", axis,
                                    list_make2((char *) words->usual, (char *) words->value));

    for (int i = 0; i < (int) lengthof(counts); i++) {
        double y = chart_lane(&chart, i);

        draw_bar(&chart, 0, counts[i], y, i == 0 ? COLOUR_ORDINARY : COLOUR_FLAGGED);
        appendStringInfo(&chart.svg, "<text x=\"%.1f\" y=\"%.1f\">%s</text>\n",
                         chart_x(&chart, counts[i]) + 6, y + 4, display_count(counts[i]));
    }
    return chart_end(&chart);
}

/* Ordinary rows, and then flagged ones, by two columns. */
typedef struct Dots {
    int32 columns[2];
    Axis axes[2];
    int ordinary;
    int count;
    double values[MAX_ORDINARY_DOTS + MAX_FLAGGED_DOTS][2];
} Dots;

static void add_dot(Dots *dots, const Features *features, int32 row)
{
    const double *values = features_row(features, row);

    if (!isfinite(values[dots->columns[0]]) || !isfinite(values[dots->columns[1]]))
        return;
    for (int i = 0; i < 2; i++)
        axis_include(&dots->axes[i], dots->values[dots->count][i] = values[dots->columns[i]]);
    dots->count++;
}

/* A reference's rows are the ordinary ones, unless they are of many groups. */
static void add_ordinary_dots(Dots *dots, const Scoring *scoring, const Features *compared)
{
    bool is_reference = compared != scoring->features && !compared->groups;
    int32 count = is_reference ? compared->rows.count : scoring->count;

    for (int32 row = 0; row < count; row += count / MAX_ORDINARY_DOTS + 1)
        if (is_reference)
            add_dot(dots, compared, row);
        else if (!scoring_detail(scoring, row).is_outlier)
            add_dot(dots, scoring->features, scoring->first + row);
    dots->ordinary = dots->count;
}

static bool is_number_column(const Features *features, Subject subject)
{
    return subject.field >= 0 && subject.aspect == VALUE_ITSELF &&
           !(features->categories && features->categories[subject.field]);
}

/* NULL unless the subject should follow one column, and most rows are in the lead's partition. */
static Dots *gather_dots(const Flagged *flagged, const Finding *finding)
{
    const FlaggedRow *lead = flagged_row(flagged, finding->lead);
    const Scoring *scoring = lead->scoring;
    const Subject subjects[] = {lead->cause.related, lead->cause.key.subject};
    int32 sampled = Min(finding->count, MAX_FLAGGED_DOTS);

    if (!scoring || !is_number_column(scoring->features, subjects[0]) ||
        !is_number_column(scoring->features, subjects[1]))
        return NULL;

    const FeatureColumn *columns = features_columns(scoring->features);
    Dots *dots = palloc0(sizeof(Dots));

    for (int i = 0; i < 2; i++) {
        int32 at =
            features_first_column(scoring->features, subjects[i].field) + subjects[i].element;

        dots->columns[i] = at;
        dots->axes[i] = empty_axis(display_column(&columns[at]), columns[at].type);
    }
    add_ordinary_dots(dots, scoring, flagged->partition->compared->features);
    for (int64 i = 0; i < sampled; i++) {
        const FlaggedRow *row = flagged_row(flagged, finding->rows[i * finding->count / sampled]);

        if (row->scoring == scoring)
            add_dot(dots, scoring->features, scoring->first + row->row);
    }
    return dots->ordinary >= LEAST_ORDINARY_DOTS && 2 * (dots->count - dots->ordinary) > sampled
               ? dots
               : NULL;
}

static char *draw_dots(const Dots *dots)
{
    Chart chart = chart_begin_small("One column against the one that it should follow",
                                    LEGEND("&#9679; ordinary rows", "&#9679; flagged"),
                                    settled(dots->axes[0]), settled(dots->axes[1]));

    appendStringInfoString(&chart.svg, "<path stroke=\"" COLOUR_ORDINARY "\" stroke-width=\"4\" "
                                       "stroke-linecap=\"round\" stroke-opacity=\".6\" d=\"");
    for (int i = 0; i < dots->ordinary; i++)
        appendStringInfo(&chart.svg, "M%.1f %.1fh0%s", chart_x(&chart, dots->values[i][0]),
                         chart_y(&chart, dots->values[i][1]), i % 20 == 19 ? "\n" : "");
    appendStringInfoString(&chart.svg, "\"/>\n");
    for (int i = dots->ordinary; i < dots->count; i++)
        draw_flagged_dot(&chart, chart_x(&chart, dots->values[i][0]),
                         chart_y(&chart, dots->values[i][1]), 3);
    return chart_end(&chart);
}

char *finding_picture(const Flagged *flagged, const Finding *finding, const CauseWords *words,
                      const int32 *examples, int example_count)
{
    if (words->usual)
        return draw_counts(words, &finding->cause_class->key);
    if (!OidIsValid(words->type))
        return "";

    const Dots *dots = gather_dots(flagged, finding);

    return dots ? draw_dots(dots) : draw_ranges(flagged, words, examples, example_count);
}
