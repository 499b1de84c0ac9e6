/* The arguments of a call to a table function, and the query that they ask for. */
#ifndef LOF_PG_TABLE_CALL_H
#define LOF_PG_TABLE_CALL_H

#include "pg/runtime/compat.h"

#include "pg/options/options.h"
#include "pg/runtime/call_state.h"
#include "pg/table/table_query.h"

typedef struct TableCall {
    CallState call_state;
    Signature signature;
    OptionPositions options;
} TableCall;

/* It is kept in the call's fn_extra. */
TableCall *table_call(FunctionCallInfo fcinfo);

/* An argument of the call, by its SQL name. NULL if the function has no such argument. */
NullableDatum table_argument(FunctionCallInfo fcinfo, const char *name);

/* All of the request that the arguments give. */
TableRequest table_request(FunctionCallInfo fcinfo);

#endif
