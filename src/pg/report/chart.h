/* The frame of an SVG chart: two axes, with ticks in the types of their values. */
#ifndef LOF_PG_CHART_H
#define LOF_PG_CHART_H

#include "pg/runtime/compat.h"

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#define CHART_CHARACTER_WIDTH 7

#define COLOUR_ORDINARY "#3f6ea8"
#define COLOUR_FLAGGED "#c0281e"

typedef struct Axis {
    const char *title; /* plain text */
    Oid type;          /* as in numbers.h */
    double low;
    double high;
    bool is_logarithmic; /* then `low` is above 0 */
} Axis;

typedef struct Chart {
    StringInfoData svg;
    Axis x;
    Axis y;
    int width;
    int height;
    double left; /* these bound the area for marks */
    double right;
    double top;
    double bottom;
} Chart;

/* Widens both ends by a fraction of the span, and gives an empty span some width. */
void axis_pad(Axis *axis, double fraction);

/* From 0 at `low` to 1 at `high`. A value beyond them is taken to be at the end. */
double axis_fraction(const Axis *axis, double value);

/* Draws the axes, in the current context. The name, and the note above, are markup of our own. */
Chart chart_begin(const char *name, const char *note, Axis x, Axis y);

/* The same, to stand beside text. */
Chart chart_begin_small(const char *name, const char *note, Axis x, Axis y);

/* A small chart with a lane across it for each label, which is plain text, in place of a y axis. */
Chart chart_begin_lanes(const char *name, const char *note, Axis x, const List *labels);

double chart_lane(const Chart *chart, int lane);
double chart_x(const Chart *chart, double value);
double chart_y(const Chart *chart, double value);

/* Writes bold text beside a point, on the side that has room. */
void chart_label(Chart *chart, double x, double y, double clearance, const char *label);

char *chart_end(Chart *chart);

#endif
