#include "pg/report/histogram.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "pg/output/display.h"
#include "pg/report/chart.h"

#define BINS 44
#define LOGARITHMIC_RATIO 8

typedef struct Bins {
    double shift; /* of the edges, in bins, which puts one at the cut */
    int64 counts[2][BINS + 1];
    int64 tallest;
} Bins;

Histogram *histogram_create(void)
{
    Histogram *histogram = palloc(sizeof(Histogram));

    *histogram = (Histogram){.lowest = INFINITY, .highest = -INFINITY};
    buffer_init(&histogram->scores[false], CurrentMemoryContext);
    buffer_init(&histogram->scores[true], CurrentMemoryContext);
    return histogram;
}

int32 histogram_add(Histogram *histogram, const double *scores, int32 count, double cut)
{
    int32 flagged = 0;

    for (int32 row = 0; row < count; row++) {
        double score = scores[row];

        CHECK_FOR_INTERRUPTS();
        if (isnan(score))
            continue;
        buffer_append_double(&histogram->scores[score > cut], score);
        flagged += score > cut;
        histogram->cut = histogram->count == 0 || histogram->cut == cut ? cut : NAN;
        histogram->count++;
        if (isinf(score)) {
            histogram->infinite++;
        } else {
            histogram->lowest = Min(score, histogram->lowest);
            histogram->highest = Max(score, histogram->highest);
        }
    }
    return flagged;
}

static Axis score_axis(const Histogram *histogram)
{
    double cut = isfinite(histogram->cut) ? histogram->cut : NAN;
    Axis axis = {.type = FLOAT8OID,
                 .low = fmin(histogram->lowest, cut),
                 .high = fmax(histogram->highest, cut)};

    if (axis.low > axis.high)
        axis.low = axis.high = 1;
    axis.is_logarithmic = axis.low > 0 && axis.high / LOGARITHMIC_RATIO > axis.low;
    axis.title = axis.is_logarithmic ? "score (log scale)" : "score";

    /* Infinity needs a bar to itself. */
    axis_pad(&axis, (histogram->infinite > 0 ? 4.0 : 1.1) / BINS);
    return axis;
}

static Bins fill_bins(const Histogram *histogram, const Axis *axis)
{
    Bins bins = {.tallest = 1};

    if (isfinite(histogram->cut))
        bins.shift = fmod(axis_fraction(axis, histogram->cut) * BINS, 1);
    for (int flagged = 0; flagged < 2; flagged++) {
        const double *scores = (const double *) histogram->scores[flagged].data;

        for (size_t i = 0; i < histogram->scores[flagged].size / sizeof(double); i++) {
            int bin = (int) ceil(axis_fraction(axis, scores[i]) * BINS - bins.shift);

            CHECK_FOR_INTERRUPTS();
            bins.counts[flagged][isinf(scores[i]) ? BINS - 1 : bin]++;
        }
    }
    for (int bin = 0; bin <= BINS; bin++)
        bins.tallest = Max(bins.tallest, bins.counts[false][bin] + bins.counts[true][bin]);
    return bins;
}

static void draw_bar(Chart *chart, double bin, int64 count, const char *colour)
{
    double width = (chart->right - chart->left) / BINS;
    double top = chart_y(chart, (double) count);

    appendStringInfo(&chart->svg,
                     "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\">"
                     "<title>%s</title></rect>\n",
                     chart->left + (bin - 1) * width + 0.5, top, width - 1, chart->bottom - top,
                     colour, display_quantity(count, "row"));
}

static void draw_cut(Chart *chart, double cut)
{
    double x = chart_x(chart, cut);

    appendStringInfo(&chart->svg,
                     "<path d=\"M%.1f %.0fV%.0f\" stroke=\"" COLOUR_FLAGGED "\" "
                     "stroke-dasharray=\"4 3\"/>\n",
                     x, chart->top, chart->bottom);
    chart_label(chart, x, chart->top + 6, 6, psprintf("threshold %s", display_score(cut)));
}

char *histogram_draw(const Histogram *histogram)
{
    Axis x = score_axis(histogram);
    Bins bins = fill_bins(histogram, &x);

    /* On a linear scale the outliers' bars would be too low to see. */
    Axis y = {"rows (log scale)", INT8OID, 0.6, 1.5 * (double) bins.tallest, true};
    Chart chart = chart_begin("Histogram of scores",
                              histogram->infinite > 0 ? "the last bar is Infinity" : "", x, y);

    for (int bin = 0; bin <= BINS; bin++) {
        int64 flagged = bins.counts[true][bin];
        int64 all = flagged + bins.counts[false][bin];

        if (all > flagged)
            draw_bar(&chart, bin + bins.shift, all, COLOUR_ORDINARY);
        if (flagged > 0)
            draw_bar(&chart, bin + bins.shift, flagged, COLOUR_FLAGGED);
    }
    if (isfinite(histogram->cut))
        draw_cut(&chart, histogram->cut);
    return chart_end(&chart);
}
