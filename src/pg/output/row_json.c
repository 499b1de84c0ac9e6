#include "pg/output/row_json.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"

#include "pg/input/casts.h"

typedef enum Treatment {
    AS_IT_IS,
    AS_TEXT,
    AS_JSONB_IF_POSSIBLE
} Treatment;

struct RowJson {
    TupleDesc columns;
    TupleDesc descriptor; /* of the treated values */
    Treatment treatments[FLEXIBLE_ARRAY_MEMBER];
};

static bool has_untrusted_cast_to_json(Oid type)
{
    return !cast_is_trusted(type, JSONOID);
}

/* Unlike jsonb, json takes \u0000, half a surrogate pair and a number of any size. */
static bool is_json(Oid type)
{
    return type == JSONOID;
}

static Treatment choose_treatment(Oid type)
{
    if (type_contains(type, has_untrusted_cast_to_json))
        return AS_TEXT;
    return type_contains(type, is_json) ? AS_JSONB_IF_POSSIBLE : AS_IT_IS;
}

RowJson *row_json_create(TupleDesc columns)
{
    int count = columns->natts;
    RowJson *json = palloc(sizeof(RowJson) + count * sizeof(Treatment));

    json->columns = columns;
    json->descriptor = CreateTemplateTupleDesc(count);
    for (int i = 0; i < count; i++) {
        Form_pg_attribute column = TupleDescAttr(columns, i);

        json->treatments[i] = choose_treatment(column->atttypid);
        TupleDescInitEntry(json->descriptor, (AttrNumber) (i + 1), NameStr(column->attname),
                           json->treatments[i] == AS_IT_IS ? column->atttypid : JSONBOID, -1, 0);
    }
    BlessTupleDesc(json->descriptor);
    return json;
}

static Datum convert(Datum value, Oid type)
{
    FmgrInfo to_jsonb;

    /* to_jsonb learns the type of its argument from its call expression. */
    fmgr_info(F_TO_JSONB, &to_jsonb);
    to_jsonb.fn_expr =
        (Node *) makeFuncExpr(F_TO_JSONB, JSONBOID, list_make1(makeNullConst(type, -1, InvalidOid)),
                              InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
    return FunctionCall1(&to_jsonb, value);
}

static Datum convert_text_of(Datum value, Oid type)
{
    Oid output;
    bool is_varlena;

    getTypeOutputInfo(type, &output, &is_varlena);
    return convert(CStringGetTextDatum(OidOutputFunctionCall(output, value)), TEXTOID);
}

static bool blames_the_value(int code)
{
    int category = ERRCODE_TO_CATEGORY(code);

    return category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
           category == ERRCODE_FEATURE_NOT_SUPPORTED;
}

static Datum convert_if_possible(Datum value, Oid type)
{
    MemoryContext caller = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    ErrorData *volatile error = NULL;
    volatile Datum result = 0;

    BeginInternalSubTransaction(NULL);
    MemoryContextSwitchTo(caller);
    PG_TRY();
    {
        result = convert(value, type);
        ReleaseCurrentSubTransaction();
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(caller);
        error = CopyErrorData();
        FlushErrorState();
        RollbackAndReleaseCurrentSubTransaction();
    }
    PG_END_TRY();
    MemoryContextSwitchTo(caller);
    CurrentResourceOwner = owner;
    if (error && !blames_the_value(error->sqlerrcode))
        ReThrowError(error);
    return error ? convert_text_of(value, type) : result;
}

static Datum treat(Treatment treatment, Datum value, Oid type)
{
    if (treatment == AS_IT_IS)
        return value;
    return treatment == AS_TEXT ? convert_text_of(value, type) : convert_if_possible(value, type);
}

Datum row_json(RowJson *json, const NullableDatum *row)
{
    int count = json->columns->natts;
    Datum *values = palloc0(count * sizeof(Datum));
    bool *nulls = palloc(count * sizeof(bool));

    for (int i = 0; i < count; i++) {
        nulls[i] = row[i].isnull;
        if (!nulls[i])
            values[i] =
                treat(json->treatments[i], row[i].value, TupleDescAttr(json->columns, i)->atttypid);
    }
    return convert(HeapTupleGetDatum(heap_form_tuple(json->descriptor, values, nulls)), RECORDOID);
}
