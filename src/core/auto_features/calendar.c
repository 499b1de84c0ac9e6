#include "core/auto_features/calendar.h"

#include "core/auto_features/classes.h"

#define MOST_TIMES 8 /* columns that features are derived from */
#define GLANCE 512   /* rows */

typedef struct Glance {
    double low; /* nearly the least */
    double median;
    double high;
    double middle_half; /* its width */
} Glance;

static Glance glance_at(Rows sample, LofAutoFacet facet)
{
    double values[GLANCE];
    sample = rows_from(sample, 0, GLANCE);
    lof_facet_numbers(sample, facet, values);
    int32_t count = lof_auto_copy_present(values, values, sample.count);
    lof_auto_sort(values, count);
    return (Glance){sorted_quantile(values, count, 0.03), sorted_quantile(values, count, 0.5),
                    sorted_quantile(values, count, 0.97),
                    count > 0 ? sorted_quantile(values, count, 0.75) -
                                    sorted_quantile(values, count, 0.25)
                              : INFINITY};
}

static Feature *add_feature(LofAutoModel *model, LofAutoFacet facet)
{
    Feature *feature = &model->features[model->feature_count++];
    *feature = (Feature){.facet = facet};
    return feature;
}

/* Adds the span to the earlier column that this one follows most closely, if it follows any. */
static double add_span(LofAutoModel *model, Rows sample, const int32_t *times, int32_t position)
{
    const LofAutoColumnInfo *columns = model->info.columns;
    int32_t column = times[position];
    double own_width = glance_at(sample, (LofAutoFacet){.column = column}).middle_half;
    double narrowest = INFINITY;
    LofAutoFacet best = {0};
    for (int32_t t = 0; t < position; t++) {
        if (is_time_type(columns[times[t]].type) != is_time_type(columns[column].type))
            continue;
        LofAutoFacet span = {column, 0, LOF_AUTO_SPAN, times[t]};
        Glance glance = glance_at(sample, span);
        bool follows = glance.middle_half < own_width / 2 || glance.low >= 0 || glance.high <= 0;
        if (follows && glance.middle_half < narrowest) {
            narrowest = glance.middle_half;
            best = glance.low + glance.high >= 0
                       ? span
                       : (LofAutoFacet){times[t], 0, LOF_AUTO_SPAN, column};
        }
    }
    if (narrowest < INFINITY)
        add_feature(model, best);
    return narrowest;
}

static void add_cycle(LofEnv *env, Rows rows, LofAutoModel *model, int32_t column,
                      LofAutoAspect as_number, LofAutoAspect as_category)
{
    add_feature(model, (LofAutoFacet){column, .aspect = as_number});
    Feature *feature = add_feature(model, (LofAutoFacet){column, .aspect = as_category});
    feature->is_category = true;
    lof_classes_fit(env, model, rows, feature);
}

bool lof_calendar_add(LofEnv *env, Rows rows, Rows sample, LofAutoModel *model)
{
    int32_t times[MOST_TIMES];
    int32_t count = 0;
    for (int32_t c = 0; c < model->info.column_count && count < MOST_TIMES; c++) {
        LofAutoType type = model->info.columns[c].type;
        if (model->info.columns[c].use != LOF_AUTO_USED ||
            !(is_time_type(type) || type == LOF_AUTO_TIME))
            continue;
        times[count++] = c;

        /* A time that closely follows another has the same calendar. A cycle must have repeated. */
        if (add_span(model, sample, times, count - 1) < DAY / 24 || type == LOF_AUTO_TIME)
            continue;
        Glance glance = glance_at(sample, (LofAutoFacet){.column = c});
        double length = glance.high - glance.low;
        if (type == LOF_AUTO_TIMESTAMP && length > 2 * DAY)
            add_cycle(env, rows, model, c, LOF_AUTO_CLOCK, LOF_AUTO_HOUR);
        if (length > 12 * DAY)
            add_cycle(env, rows, model, c, LOF_AUTO_DAY_OF_WEEK, LOF_AUTO_WEEKDAY);
        if (length > 1.5 * YEAR)
            add_feature(model, (LofAutoFacet){c, .aspect = LOF_AUTO_DAY_OF_YEAR});
    }
    return lof_ok(env);
}
