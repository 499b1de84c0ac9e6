#include "pg/drivers/results.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/memutils.h"

Results *results_begin(FunctionCallInfo fcinfo)
{
    ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
    Results *results = palloc(sizeof(Results));

    if (!set || !IsA(set, ReturnSetInfo) || !(set->allowedModes & SFRM_Materialize))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("set-valued function called in context that cannot accept a set"));
    if (get_call_result_type(fcinfo, NULL, &results->descriptor) != TYPEFUNC_COMPOSITE)
        elog(ERROR, "return type must be a row type");
    results->scratch =
        AllocSetContextCreate(CurrentMemoryContext, "lof result", ALLOCSET_DEFAULT_SIZES);
    results->values = palloc0(results->descriptor->natts * sizeof(Datum));
    results->nulls = palloc0(results->descriptor->natts * sizeof(bool));

    MemoryContext caller = MemoryContextSwitchTo(set->econtext->ecxt_per_query_memory);

    results->rows =
        tuplestore_begin_heap((set->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
    set->returnMode = SFRM_Materialize;
    set->setResult = results->rows;
    set->setDesc = CreateTupleDescCopy(results->descriptor);
    MemoryContextSwitchTo(caller);
    return results;
}

void results_add(Results *results)
{
    CHECK_FOR_INTERRUPTS();
    tuplestore_putvalues(results->rows, results->descriptor, results->values, results->nulls);
    MemoryContextReset(results->scratch);
}
