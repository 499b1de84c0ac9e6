#include "pg/drivers/table_call.h"

TableCall *table_call(FunctionCallInfo fcinfo)
{
    FmgrInfo *flinfo = fcinfo->flinfo;

    if (!flinfo->fn_extra) {
        MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);
        TableCall *call = palloc0(sizeof(TableCall));

        call->signature = signature_of(flinfo->fn_oid);
        call->options = options_locate(&call->signature);
        flinfo->fn_extra = call;
        MemoryContextSwitchTo(caller);
    }
    return flinfo->fn_extra;
}

NullableDatum table_argument(FunctionCallInfo fcinfo, const char *name)
{
    int position = signature_find(&table_call(fcinfo)->signature, name);

    return position < 0 ? (NullableDatum){.isnull = true} : fcinfo->args[position];
}

TableRequest table_request(FunctionCallInfo fcinfo)
{
    NullableDatum reference = table_argument(fcinfo, "reference");

    return (TableRequest){
        .source = DatumGetObjectId(argument_required(table_argument(fcinfo, "source"), "source")),
        .reference = reference.isnull ? InvalidOid : DatumGetObjectId(reference.value),
        .columns = table_argument(fcinfo, "columns"),
        .key_columns = table_argument(fcinfo, "key_columns"),
        .partition_by = table_argument(fcinfo, "partition_by")};
}
