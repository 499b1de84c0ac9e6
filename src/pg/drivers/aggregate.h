/* Collection for aggregates over (features), (features, k) and (features, k, options jsonb). */
#ifndef LOF_PG_AGGREGATE_H
#define LOF_PG_AGGREGATE_H

#include "pg/runtime/compat.h"

#include "pg/input/collect.h"

typedef struct AggregateFunction {
    const char *name;
    unsigned options;      /* the set that the jsonb may hold */
    const char *over_hint; /* what to write instead of calling it with OVER */
} AggregateFunction;

/* The aggregate's state. Equal calls share one, so a final function must not change it. */
typedef struct GroupRows {
    Features *features;
    CallState *call_state;
    NullableDatum first_args[2]; /* k and options, where they could change */
} GroupRows;

/* The body of a transition function. Its arguments must be named features, k and options. */
Datum aggregate_collect(FunctionCallInfo fcinfo, const AggregateFunction *function);

#endif
