/* Features shown to people: the reverse of numbers.h. All text is made in the current context. */
#ifndef LOF_PG_DISPLAY_H
#define LOF_PG_DISPLAY_H

#include "pg/runtime/compat.h"

#include "pg/input/feature_columns.h"

/* As in "amount" or "features[3]". */
char *display_column(const FeatureColumn *column);

/*
 * Writes values of one column that will be read side by side: short decimals in full, and others
 * rounded, but never so far that two look alike. Times and money follow the session's settings.
 */
void display_values(Oid type, const double *values, int count, char **texts);

/* Some strings, as in "a, b and c". */
char *display_list(const List *strings);

/* The same, with another conjunction, such as " or ". */
char *display_joined(const List *strings, const char *conjunction);

/* As in "3 to 5", or "3" if the two ends read alike. */
char *display_range(const char *low, const char *high);

/* As in "1,234,567". */
char *display_count(int64 count);

/* As in "1 row" or "2,500 rows". */
char *display_quantity(int64 count, const char *noun);

/* As in "about 1,000 times the usual", for a power of ten or -1. */
char *display_factor(double factor);

char *display_score(double score);

#endif
