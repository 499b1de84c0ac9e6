/* Names and values of the things that method auto reads from a row, in the current context. */
#ifndef LOF_PG_AUTO_FACETS_H
#define LOF_PG_AUTO_FACETS_H

#include "pg/runtime/compat.h"

#include "core/auto/auto.h"
#include "pg/input/feature_columns.h"

typedef struct AutoColumns {
    FeatureColumn *firsts; /* each column, or the first element of a vector */
    const char *groups;    /* the name of the columns that give a row's group */
} AutoColumns;

/* As in "tip", "v[3]" or "the hour of pickup". */
char *facet_name(const AutoColumns *columns, LofAutoFacet facet);

/* As in "a, b and c", with `last` in place of " and ". */
char *facet_names(const AutoColumns *columns, const LofAutoFacet *facets, int count,
                  const char *separator, const char *last);

/* As display_values(). */
void facet_numbers(const AutoColumns *columns, LofAutoFacet facet, const double *numbers, int count,
                   char **texts);

char *facet_value(const AutoColumns *columns, LofAutoFacet facet, LofAutoValue value);

/* Whether its numbers are earlier and later, rather than less and more. */
bool facet_is_time(const AutoColumns *columns, LofAutoFacet facet);

#endif
