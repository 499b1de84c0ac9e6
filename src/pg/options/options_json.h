/* Options as a jsonb object, since aggregates take no named arguments. */
#ifndef LOF_PG_OPTIONS_JSON_H
#define LOF_PG_OPTIONS_JSON_H

#include "pg/runtime/compat.h"

#include "pg/options/options.h"

/* Sets of options that a jsonb argument may hold. k is always an argument of its own. */
#define OPTION_BIT(option) (1U << (option))
#define OPTIONS_FOR_DETAIL (OPTION_BIT(OPTION_COUNT) - 1 - OPTION_BIT(OPTION_K))
#define OPTIONS_FOR_SCORE                                                                          \
    (OPTIONS_FOR_DETAIL - OPTION_BIT(OPTION_THRESHOLD) - OPTION_BIT(OPTION_CONTAMINATION))

/* From an aggregate's arguments after the features: none, k, or k and a jsonb object. */
LofOptions options_from_jsonb(const NullableDatum *args, int count, unsigned allowed,
                              bool features_are_row);

/* The object that options_from_jsonb() would read as these options, k aside. */
Datum options_to_jsonb(const LofOptions *options);

#endif
