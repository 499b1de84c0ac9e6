/* The names of the columns that a query passes to an aggregate, which the values do not carry. */
#ifndef LOF_PG_WRITTEN_NAMES_H
#define LOF_PG_WRITTEN_NAMES_H

#include "pg/runtime/compat.h"

#include "pg/input/fields.h"

/*
 * For each field of the aggregate's first argument, the column that it is written as, as in
 * lof_fit(amount) or lof_fit((amount, fee)). NULL for any other expression.
 */
const char **written_names(FunctionCallInfo fcinfo, const FeatureType *type);

#endif
