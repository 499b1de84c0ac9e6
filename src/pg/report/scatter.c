#include "pg/report/scatter.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"

#include "core/base/numbers.h"
#include "core/base/order.h"
#include "core/explain/projection.h"
#include "core/space/columns.h"
#include "pg/output/display.h"
#include "pg/report/chart.h"
#include "pg/runtime/host.h"

#define MAX_DOTS 5000
#define MAX_VALUES 1000000
#define MAX_LABELS 5
#define MIN_RADIUS 3.5
#define MAX_RADIUS 11.0

/* Dots of one path do not darken each other, so they are dealt among several. */
#define DOT_PATHS 6

/* An axis reaches at most this many spans beyond the bulk of the dots, which leaves out a tail. */
#define AXIS_REACH 3
#define TAIL 0.02

struct Scatter {
    LofOptions options;
    Axis axes[2]; /* of the first two columns */
    int32 dims;
    int32 count;
    int32 dots; /* the ringed rows follow them */
    double *values;
    double *scores;
    int64 population; /* the rows that the dots stand for */
};

/* Where each sampled row goes. */
typedef struct Layout {
    Axis axes[2];
    double *coordinates[2];
} Layout;

static void take_row(Scatter *scatter, const PlottedRows *rows, int32 row)
{
    size_t dims = scatter->dims;

    memcpy(scatter->values + scatter->count * dims, features_row(rows->features, row),
           dims * sizeof(double));
    scatter->scores[scatter->count++] = rows->scores[row];
}

/* Selection sampling. A fixed stride could fall in step with a pattern in the rows. */
static void take_sample(Scatter *scatter, const PlottedRows *rows, int32 wanted)
{
    int32 count = rows->features->rows.count;
    int32 left = 0;

    for (int32 row = 0; row < count; row++)
        left += !isnan(rows->scores[row]);
    scatter->population = left;
    for (int32 row = 0; row < count; row++) {
        CHECK_FOR_INTERRUPTS();
        if (isnan(rows->scores[row]))
            continue;
        if ((((uint64) murmurhash32(row + 1) * left--) >> 32) < (uint64) wanted) {
            take_row(scatter, rows, row);
            wanted--;
        }
    }
}

Scatter *scatter_sample(const PlottedRows *rows, TopRows ringed)
{
    const FeatureColumn *columns = features_columns(rows->features);
    int32 dims = rows->features->rows.dims;
    int32 most = Min(MAX_DOTS, MAX_VALUES / dims);
    int32 dots = Min(most, rows->features->rows.count);
    size_t capacity = (size_t) dots + MAX_RINGS;
    Scatter *scatter = palloc(sizeof(Scatter));

    *scatter =
        (Scatter){.options = rows->features->options,
                  .dims = dims,
                  .values = memory_array(CurrentMemoryContext, capacity * dims, sizeof(double)),
                  .scores = palloc(capacity * sizeof(double))};
    for (int i = 0; i < Min(dims, 2); i++)
        scatter->axes[i] = (Axis){.title = display_column(&columns[i]), .type = columns[i].type};
    take_sample(scatter, rows, dots);
    scatter->dots = scatter->count;
    for (int32 i = 0; i < Min(ringed.count, MAX_RINGS); i++)
        take_row(scatter, rows, ringed.rows[i]);
    return scatter;
}

/* A gap goes where scoring put it: at the median, which the sample gives closely enough. */
static double *column_values(const Scatter *scatter, LofEnv *env, int column)
{
    LofColumns columns = {{scatter->values, scatter->count, .dims = scatter->dims},
                          palloc0(scatter->count)};
    const double *medians = lof_column_medians(env, &columns);
    double *values = palloc(scatter->count * sizeof(double));

    host_check(env);
    for (int32 i = 0; i < scatter->count; i++) {
        double value = scatter->values[(size_t) i * scatter->dims + column];

        values[i] = isnan(value) ? medians[column] : value;
    }
    return values;
}

static Layout principal_components(const Scatter *scatter, LofEnv *env)
{
    LofRows rows = {scatter->values, scatter->count, .dims = scatter->dims};
    LofProjection projection;
    Layout layout;

    lof_project(env, &rows, scatter->dots, scatter->options.scale, &projection);
    host_check(env);
    for (int i = 0; i < 2; i++) {
        layout.axes[i] = (Axis){.title = psprintf("component %d (%.0f%% of variance)", i + 1,
                                                  100 * projection.variance_shares[i]),
                                .type = FLOAT8OID};
        layout.coordinates[i] = projection.coordinates[i];
    }
    return layout;
}

static Layout lay_out(const Scatter *scatter, LofEnv *env)
{
    if (scatter->dims > 2)
        return principal_components(scatter, env);
    if (scatter->dims == 1)
        return (Layout){{scatter->axes[0], {.title = "score", .type = FLOAT8OID}},
                        {column_values(scatter, env, 0), scatter->scores}};
    return (Layout){{scatter->axes[0], scatter->axes[1]},
                    {column_values(scatter, env, 0), column_values(scatter, env, 1)}};
}

/* One far row would squeeze all the others into a dot, so the axis may stop short of it. */
static void fit_axis(const Scatter *scatter, LofEnv *env, const double *coordinates, Axis *axis)
{
    int32 dots = scatter->dots;
    double *finite = palloc(scatter->count * sizeof(double));
    int32 count = 0;

    axis->low = INFINITY;
    axis->high = -INFINITY;
    for (int32 i = 0; i < scatter->count; i++) {
        if (isinf(coordinates[i]))
            continue;
        axis->low = Min(axis->low, coordinates[i]);
        axis->high = Max(axis->high, coordinates[i]);
        if (i < dots)
            finite[count++] = coordinates[i];
    }
    if (count == 0) {
        axis->low = axis->high = 0;
    } else if (coordinates != scatter->scores) {
        int32 tail = (int32) ceil(TAIL * (count - 1));
        double low = lof_select(env, finite, count, tail);
        double high = lof_select(env, finite, count, count - 1 - tail);

        if (high > low) {
            axis->low = Max(axis->low, low - AXIS_REACH * (high - low));
            axis->high = Min(axis->high, high + AXIS_REACH * (high - low));
        }
    }
    axis_pad(axis, 0.05);
}

static bool is_beyond_axes(const Layout *layout, int32 i)
{
    for (int a = 0; a < 2; a++)
        if (layout->coordinates[a][i] < layout->axes[a].low ||
            layout->coordinates[a][i] > layout->axes[a].high)
            return true;
    return false;
}

static char *describe_omissions(const Scatter *scatter, const Layout *layout)
{
    int32 dots = scatter->dots;
    bool is_sample = dots < scatter->population;
    bool is_clipped = false;

    for (int32 i = 0; i < scatter->count; i++)
        is_clipped |= is_beyond_axes(layout, i);
    return psprintf("%s%s%s",
                    is_sample ? psprintf("%s of %s rows drawn", display_count(dots),
                                         display_count(scatter->population))
                              : "",
                    is_sample && is_clipped ? "; " : "",
                    is_clipped ? "far rows are at the edge" : "");
}

static void draw_dots(Chart *chart, const Scatter *scatter, const Layout *layout)
{
    int32 end = scatter->dots;
    bool is_crowded = end > 500;

    for (int32 start = 0; start < Min(DOT_PATHS, end); start++) {
        appendStringInfo(&chart->svg,
                         "<path stroke=\"%s\" stroke-linecap=\"round\" stroke-width=\"%s\" "
                         "stroke-opacity=\"%s\" d=\"",
                         COLOUR_ORDINARY, is_crowded ? "2.6" : "4", is_crowded ? ".3" : ".6");
        for (int32 i = start; i < end; i += DOT_PATHS) {
            /* Mail limits the length of a line. */
            appendStringInfo(&chart->svg, "%sM%.1f %.1fh0", (i - start) % 300 == 0 ? "\n" : "",
                             chart_x(chart, layout->coordinates[0][i]),
                             chart_y(chart, layout->coordinates[1][i]));
        }
        appendStringInfoString(&chart->svg, "\"/>\n");
    }
}

/* The area grows with the score, from the lowest that is ringed to the highest finite one. */
static double ring_radius(const Scatter *scatter, int32 i)
{
    int32 highest = scatter->dots;
    int32 lowest = scatter->count - 1;

    if (isinf(scatter->scores[i]))
        return scatter->scores[i] > 0 ? MAX_RADIUS : MIN_RADIUS;
    while (isinf(scatter->scores[highest]))
        highest++;
    while (isinf(scatter->scores[lowest]))
        lowest--;

    Axis scores = {.low = scatter->scores[lowest], .high = scatter->scores[highest]};

    axis_pad(&scores, 0);
    return MIN_RADIUS +
           (MAX_RADIUS - MIN_RADIUS) * sqrt(axis_fraction(&scores, scatter->scores[i]));
}

static bool crowds_earlier_label(const double *x, const double *y, int i)
{
    for (int j = 0; j < i; j++)
        if (fabs(x[i] - x[j]) < 8 * CHART_CHARACTER_WIDTH && fabs(y[i] - y[j]) < 14)
            return true;
    return false;
}

static void draw_rings(Chart *chart, const Scatter *scatter, const Layout *layout)
{
    int32 first = scatter->dots;
    int count = scatter->count - first;
    double x[MAX_RINGS];
    double y[MAX_RINGS];

    for (int i = 0; i < count; i++) {
        x[i] = chart_x(chart, layout->coordinates[0][first + i]);
        y[i] = chart_y(chart, layout->coordinates[1][first + i]);
        appendStringInfo(&chart->svg,
                         "<path d=\"M%.1f %.1fh0\" stroke=\"" COLOUR_FLAGGED "\" "
                         "stroke-linecap=\"round\" stroke-width=\"3\"/>"
                         "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"none\" "
                         "stroke=\"" COLOUR_FLAGGED "\"><title>score %s</title></circle>\n",
                         x[i], y[i], x[i], y[i], ring_radius(scatter, first + i),
                         display_score(scatter->scores[first + i]));
    }
    for (int i = 0; i < Min(count, MAX_LABELS); i++)
        if (!crowds_earlier_label(x, y, i))
            chart_label(chart, x[i], y[i], ring_radius(scatter, first + i) + 3,
                        display_score(scatter->scores[first + i]));
}

char *scatter_draw(const Scatter *scatter, LofEnv *env)
{
    if (scatter->count == 0)
        return NULL;

    Layout layout = lay_out(scatter, env);

    for (int a = 0; a < 2; a++)
        fit_axis(scatter, env, layout.coordinates[a], &layout.axes[a]);
    host_check(env);

    Chart chart = chart_begin("Scatter plot of rows, with the highest scores ringed",
                              describe_omissions(scatter, &layout), layout.axes[0], layout.axes[1]);

    draw_dots(&chart, scatter, &layout);
    draw_rings(&chart, scatter, &layout);
    return chart_end(&chart);
}
