#include "pg/options/arguments.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

Signature signature_of(Oid function)
{
    HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    Signature signature;
    char *modes;

    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for function %u", function);

    int count = get_func_arg_info(tuple, &signature.types, &signature.names, &modes);

    ReleaseSysCache(tuple);
    if (!signature.names) {
        signature.names = palloc(count * sizeof(char *));
        for (int i = 0; i < count; i++)
            signature.names[i] = "";
    }
    /* Our functions declare their output columns last. */
    signature.count = get_func_nargs(function);
    return signature;
}

int signature_find(const Signature *signature, const char *name)
{
    for (int i = 0; i < signature->count; i++)
        if (strcmp(signature->names[i], name) == 0)
            return i;
    return -1;
}

static bool can_change(Node *expression)
{
    return !IsA(expression, Const) &&
           (contain_var_clause(expression) || contain_subplans(expression) ||
            contain_volatile_functions(expression));
}

Argument *argument_describe(int position, const char *name, Oid type)
{
    Argument *argument = palloc(sizeof(Argument));

    *argument = (Argument){.position = position, .name = name, .type = type};
    get_typlenbyval(type, &argument->length, &argument->by_value);
    return argument;
}

List *arguments_to_watch(const Signature *signature, List *expressions, int first)
{
    List *watched = NIL;

    for (int i = first; i < signature->count; i++)
        if (can_change(list_nth(expressions, i)))
            watched =
                lappend(watched, argument_describe(i, signature->names[i], signature->types[i]));
    return watched;
}

NullableDatum argument_keep(const Argument *argument, NullableDatum value)
{
    if (value.isnull)
        return value;
    if (argument->length == -1)
        value.value = PointerGetDatum(PG_DETOAST_DATUM_COPY(value.value));
    else
        value.value = datumCopy(value.value, argument->by_value, argument->length);
    return value;
}

static bool mean_the_same(const Argument *argument, Datum a, Datum b)
{
    if (datum_image_eq(a, b, argument->by_value, argument->length))
        return true;
    if (argument->type == TEXTOID)
        return pg_strcasecmp(TextDatumGetCString(a), TextDatumGetCString(b)) == 0;
    return argument->type == JSONBOID && DatumGetBool(DirectFunctionCall2(jsonb_eq, a, b));
}

void argument_check_unchanged(const Argument *argument, NullableDatum first, NullableDatum value,
                              int64 row)
{
    if (first.isnull == value.isnull &&
        (first.isnull || mean_the_same(argument, first.value, value.value)))
        return;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("argument \"%s\" changes within a partition or group", argument->name),
            errdetail("Its value in row %lld is not that of row 1.", (long long) row + 1),
            errhint("Pass a constant, or partition or group the rows by this value.%s",
                    strcmp(argument->name, "k") == 0
                        ? " To score several columns, put them in parentheses: lof((a, b))."
                        : ""));
}

Datum argument_required(NullableDatum value, const char *name)
{
    if (value.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("argument \"%s\" must not be null", name), errhint("Pass a value."));
    return value.value;
}
