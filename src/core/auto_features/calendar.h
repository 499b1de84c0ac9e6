/* The features that are derived from times: places in the day, week and year, and spans. */
#ifndef LOF_AUTO_CALENDAR_H
#define LOF_AUTO_CALENDAR_H

#include "core/auto_features/facets.h"

bool lof_calendar_add(LofEnv *env, Rows rows, Rows sample, LofAutoModel *model);

#endif
