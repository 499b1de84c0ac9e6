/* A pass over all rows, which finds the columns that can tell something. */
#ifndef LOF_AUTO_SURVEY_H
#define LOF_AUTO_SURVEY_H

#include "core/auto_features/facets.h"

/* The most features that lof_calendar_add() derives from one column, and its presence. */
#define MOST_DERIVED 7

/*
 * Sets the model's columns, and gives it a feature for each value that is used, and for the group.
 * Categories have their classes. There is room for the features that are derived from times.
 */
bool lof_survey(LofEnv *env, Rows rows, LofAutoModel *model);

#endif
