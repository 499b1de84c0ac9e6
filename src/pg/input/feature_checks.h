/* Refuses values that the options do not allow, and says where they are. */
#ifndef LOF_PG_FEATURE_CHECKS_H
#define LOF_PG_FEATURE_CHECKS_H

#include "pg/runtime/compat.h"

#include "pg/input/collect.h"

/* Where in the last row a fault lies, as in `column "a" of row 7`. `column` may be NULL. */
char *features_place(const Features *features, const char *column);

void features_check_row(Features *features, const double *row);

#endif
