#include "pg/report/chart.h"

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"

#include "core/base/numbers.h"
#include "pg/output/display.h"
#include "pg/report/markup.h"

#define FULL_WIDTH 440
#define FULL_HEIGHT 310
#define SMALL_WIDTH 340
#define SMALL_HEIGHT 190
#define FULL_TOP 28
#define SMALL_TOP 20
#define BOTTOM_MARGIN 44
#define LANE_HEIGHT 19
#define MAX_LANE_LABEL 14

#define MAX_TICKS 10
#define WANTED_TICKS 6
#define MAX_TITLE 36
#define MAX_LABEL 24
#define TINY_SPAN 1e-300

typedef struct Ticks {
    int count;
    double values[MAX_TICKS];
    char *labels[MAX_TICKS];
    int width; /* of the longest label */
} Ticks;

static double half_span(const Axis *axis)
{
    return axis->high / 2 - axis->low / 2;
}

static bool is_whole(Oid type)
{
    return type == BOOLOID || type == INT2OID || type == INT4OID || type == INT8OID;
}

void axis_pad(Axis *axis, double fraction)
{
    if (axis->is_logarithmic) {
        double factor = exp((log(axis->high) - log(axis->low)) * fraction);

        axis->low = Max(axis->low / factor, DBL_TRUE_MIN);
        axis->high = lof_saturate(axis->high * factor);
        return;
    }

    double margin = half_span(axis) > TINY_SPAN ? 2 * fraction * half_span(axis)
                                                : Max(fabs(axis->low) / 1000, 1);

    axis->low = lof_saturate(axis->low - margin);
    axis->high = lof_saturate(axis->high + margin);
}

double axis_fraction(const Axis *axis, double value)
{
    value = LOF_CLAMP(value, axis->low, axis->high);
    if (axis->is_logarithmic)
        return (log(value) - log(axis->low)) / (log(axis->high) - log(axis->low));
    return (value / 2 - axis->low / 2) / half_span(axis);
}

static void add_tick(Ticks *ticks, const Axis *axis, double value)
{
    if (value >= axis->low && value <= axis->high && ticks->count < MAX_TICKS)
        ticks->values[ticks->count++] = value;
}

static void add_logarithmic_ticks(Ticks *ticks, const Axis *axis)
{
    int first = (int) floor(log10(axis->low));
    int last = (int) floor(log10(axis->high));
    int stride = (last - first) / (WANTED_TICKS + 1) + 1;

    for (int power = first - first % stride; power <= last; power += stride) {
        add_tick(ticks, axis, pow(10, power));
        if (axis->high / 200 < axis->low) {
            add_tick(ticks, axis, 2 * pow(10, power));
            add_tick(ticks, axis, 5 * pow(10, power));
        }
    }
}

/* What a step between ticks is a whole number of; 0 if it can be as fine as it likes. */
static double step_unit(Oid type, double rough_step)
{
    if (type == DATEOID)
        return SECS_PER_DAY;
    if (is_whole(type))
        return 1;
    if (number_type(type)->is_quantity)
        return 0;
    return rough_step > SECS_PER_DAY / 2.0      ? SECS_PER_DAY
           : rough_step > SECS_PER_HOUR / 2.0   ? SECS_PER_HOUR
           : rough_step > SECS_PER_MINUTE / 2.0 ? SECS_PER_MINUTE
                                                : 0;
}

/* The least of 1, 2 and 5 times a power of ten that is at least `rough`. */
static double round_step(double rough)
{
    double power = pow(10, floor(log10(rough)));

    return power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
}

/* Returns the step. */
static double add_linear_ticks(Ticks *ticks, const Axis *axis)
{
    double rough = half_span(axis) / (WANTED_TICKS / 2.0 + 0.5);
    double unit = step_unit(axis->type, rough);
    double step = unit > 0 ? unit * round_step(Max(rough / unit, 1)) : round_step(rough);

    for (int i = 0; i < MAX_TICKS; i++)
        add_tick(ticks, axis, (ceil(axis->low / step) + i) * step);
    return step;
}

static Ticks find_ticks(const Axis *axis)
{
    Ticks ticks = {0};
    char *labels[MAX_TICKS];
    Oid type = axis->type;

    if (axis->is_logarithmic)
        add_logarithmic_ticks(&ticks, axis);
    else if (add_linear_ticks(&ticks, axis) >= SECS_PER_DAY &&
             (type == TIMESTAMPOID || type == TIMESTAMPTZOID))
        type = DATEOID;
    display_values(type, ticks.values, ticks.count, labels);
    for (int i = 0; i < ticks.count; i++) {
        int length = (int) Min(strlen(labels[i]), MAX_LABEL);

        ticks.width = Max(ticks.width, length * CHART_CHARACTER_WIDTH);
        ticks.labels[i] = markup_text(labels[i], MAX_LABEL);
    }
    return ticks;
}

double chart_x(const Chart *chart, double value)
{
    return chart->left + axis_fraction(&chart->x, value) * (chart->right - chart->left);
}

double chart_y(const Chart *chart, double value)
{
    return chart->bottom - axis_fraction(&chart->y, value) * (chart->bottom - chart->top);
}

static void draw_x_axis(Chart *chart)
{
    Ticks ticks = find_ticks(&chart->x);
    double free_from = 0;

    for (int i = 0; i < ticks.count; i++) {
        double x = chart_x(chart, ticks.values[i]);

        if (x - ticks.width / 2.0 < free_from || x + ticks.width / 2.0 > chart->width)
            continue;
        free_from = x + ticks.width / 2.0 + CHART_CHARACTER_WIDTH;
        appendStringInfo(&chart->svg,
                         "<path d=\"M%.1f %.0fv4\" stroke=\"#9aa3af\"/>"
                         "<text x=\"%.1f\" y=\"%.0f\" text-anchor=\"middle\">%s</text>\n",
                         x, chart->bottom, x, chart->bottom + 18, ticks.labels[i]);
    }
    appendStringInfo(
        &chart->svg,
        "<path d=\"M%.0f %.0fH%.0f\" stroke=\"#9aa3af\"/>"
        "<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\" fill=\"#1f2733\">%s</text>\n",
        chart->left, chart->bottom, chart->right, (chart->left + chart->right) / 2,
        chart->height - 6, markup_text(chart->x.title, MAX_TITLE));
}

static void draw_grid_line(Chart *chart, double y, const char *label)
{
    appendStringInfo(&chart->svg,
                     "<path d=\"M%.0f %.1fH%.0f\" stroke=\"#e8ebef\"/>"
                     "<text x=\"%.0f\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                     chart->left, y, chart->right, chart->left - 6, y + 4, label);
}

static void draw_y_axis(Chart *chart, const Ticks *ticks)
{
    for (int i = 0; i < ticks->count; i++)
        draw_grid_line(chart, chart_y(chart, ticks->values[i]), ticks->labels[i]);
    appendStringInfo(&chart->svg,
                     "<text transform=\"translate(13 %.0f) rotate(-90)\" text-anchor=\"middle\" "
                     "fill=\"#1f2733\">%s</text>\n",
                     (chart->top + chart->bottom) / 2, markup_text(chart->y.title, MAX_TITLE));
}

static Chart begin_svg(const char *name, const char *note, Chart chart)
{
    chart.right = chart.width - 12;
    chart.bottom = chart.height - BOTTOM_MARGIN;
    initStringInfo(&chart.svg);
    appendStringInfo(&chart.svg,
                     "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" role=\"img\" "
                     "font-family=\"system-ui,Arial,sans-serif\" font-size=\"12\" fill=\"#5b6575\">"
                     "<title>%s</title><rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                     "<text x=\"%.0f\" y=\"12\" text-anchor=\"end\" font-size=\"11\">%s</text>\n",
                     chart.width, chart.height, name, chart.right, note);
    draw_x_axis(&chart);
    return chart;
}

static Chart begin_with_y_axis(const char *name, const char *note, Chart chart)
{
    Ticks y_ticks = find_ticks(&chart.y);

    chart.left = 28 + y_ticks.width;
    chart = begin_svg(name, note, chart);
    draw_y_axis(&chart, &y_ticks);
    return chart;
}

Chart chart_begin(const char *name, const char *note, Axis x, Axis y)
{
    return begin_with_y_axis(
        name, note,
        (Chart){.x = x, .y = y, .width = FULL_WIDTH, .height = FULL_HEIGHT, .top = FULL_TOP});
}

Chart chart_begin_small(const char *name, const char *note, Axis x, Axis y)
{
    return begin_with_y_axis(
        name, note,
        (Chart){.x = x, .y = y, .width = SMALL_WIDTH, .height = SMALL_HEIGHT, .top = SMALL_TOP});
}

double chart_lane(const Chart *chart, int lane)
{
    return chart->top + (lane + 0.4) * LANE_HEIGHT;
}

Chart chart_begin_lanes(const char *name, const char *note, Axis x, const List *labels)
{
    int lanes = list_length(labels);
    size_t longest = 0;

    for (int i = 0; i < lanes; i++)
        longest = Max(longest, strlen(list_nth(labels, i)));

    Chart chart = begin_svg(
        name, note,
        (Chart){.x = x,
                .width = SMALL_WIDTH,
                .top = SMALL_TOP,
                .height = SMALL_TOP + lanes * LANE_HEIGHT + BOTTOM_MARGIN,
                .left = 16 + (double) Min(longest, MAX_LANE_LABEL + 1) * CHART_CHARACTER_WIDTH});

    for (int i = 0; i < lanes; i++)
        draw_grid_line(&chart, chart_lane(&chart, i),
                       markup_text(list_nth(labels, i), MAX_LANE_LABEL));
    return chart;
}

void chart_label(Chart *chart, double x, double y, double clearance, const char *label)
{
    bool fits = x + clearance + (double) strlen(label) * CHART_CHARACTER_WIDTH < chart->width;

    appendStringInfo(&chart->svg,
                     "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" font-weight=\"600\" "
                     "fill=\"" COLOUR_FLAGGED "\" stroke=\"#fff\" stroke-width=\"3\" "
                     "paint-order=\"stroke\">%s</text>\n",
                     fits ? x + clearance : x - clearance, y + 4, fits ? "start" : "end", label);
}

char *chart_end(Chart *chart)
{
    appendStringInfoString(&chart->svg, "</svg>\n");
    return chart->svg.data;
}
