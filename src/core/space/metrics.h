/* What a metric is: a way to turn rows into points, between which it rises with a norm. */
#ifndef LOF_METRICS_H
#define LOF_METRICS_H

#include "core/base/options.h"
#include "core/space/geometry.h"

struct LofSpace;

typedef struct LofMetricInfo {
    const char *name; /* in SQL */
    double p;         /* of the norm; 0 takes the option's */
    LofForm form;     /* row features are scaled by default only under a plain norm */
    double slack;     /* as in LofGeometry, like the next two */
    int32_t dims;     /* 0 if the rows decide */
    int32_t width;

    /* Writes a row's point, or returns false if it has none. NULL takes rows as they are. */
    bool (*embed)(const LofEnv *env, const struct LofSpace *space, const double *row,
                  double *point);
} LofMetricInfo;

extern const LofMetricInfo lof_metrics[LOF_METRIC_COUNT];

#endif
