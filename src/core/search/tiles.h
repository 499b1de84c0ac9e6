/* The order in which the dense search takes its pairs of panels, and how threads share them. */
#ifndef LOF_TILES_H
#define LOF_TILES_H

#include "core/search/quantized.h"

/* The queries are the rows. No other worker has them, nor the columns if those are queries too. */
typedef void (*LofPanelVisitor)(void *context, int worker, LofPanelPair *pair);

/* If the queries are the points, each pair of panels comes once. */
bool lof_visit_panels(LofEnv *env, const LofQuantized *queries, const LofQuantized *points,
                      LofPanelVisitor visitor, void *context);

#endif
