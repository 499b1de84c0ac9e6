#include "pg/input/distance.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_func.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

void distance_refuse(double distance, const char *between)
{
    if (isnan(distance))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("a distance is missing"),
                errdetail("The distance between %s is NULL or NaN.", between),
                errhint("Return a number for every pair of values."));
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("distances must be finite and not negative"),
            errdetail("The distance between %s is %s.", between, float8out_internal(distance)),
            errhint("A distance is 0 for things that are alike, and grows as they differ."));
}

const NumberType *distance_type(Oid type)
{
    const NumberType *number = number_type(getBaseType(type));

    return number && (number->is_quantity || number->oid == INTERVALOID) ? number : NULL;
}

static void refuse_function(Oid function, int code, const char *detail)
{
    ereport(ERROR, errcode(code),
            errmsg("function %s cannot be used as a distance", format_procedure(function)),
            errdetail("%s", detail),
            errhint("Pass a function that takes two of the values and returns a number."));
}

/* An OID needs no look-up by name, so nothing else has checked the right to use its schema. */
static void check_rights(Oid function)
{
    Oid schema = get_func_namespace(function);
    AclResult access = pg_namespace_aclcheck(schema, GetUserId(), ACL_USAGE);

    if (access != ACLCHECK_OK)
        aclcheck_error(access, OBJECT_SCHEMA, get_namespace_name(schema));
    InvokeNamespaceSearchHook(schema, true);
    access = pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE);
    if (access != ACLCHECK_OK)
        aclcheck_error(access, OBJECT_FUNCTION, get_func_name(function));
}

static void check_function(Oid function)
{
    if (!SearchSysCacheExists1(PROCOID, ObjectIdGetDatum(function)))
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
            errmsg("function with OID %u does not exist", function),
            errhint("Name a function with its argument types, as in 'levenshtein(text, text)'."));
    check_rights(function);
    if (get_func_prokind(function) != PROKIND_FUNCTION)
        refuse_function(function, ERRCODE_WRONG_OBJECT_TYPE,
                        "It is a procedure, an aggregate or a window function.");
    if (get_func_retset(function))
        refuse_function(function, ERRCODE_WRONG_OBJECT_TYPE, "It returns a set.");
    if (get_func_nargs(function) != 2)
        refuse_function(function, ERRCODE_DATATYPE_MISMATCH, "It does not take two arguments.");
}

static Param *parameter_like(int number, const Node *value)
{
    Param *parameter = makeNode(Param);

    parameter->paramkind = PARAM_EXTERN;
    parameter->paramid = number;
    parameter->paramtype = exprType(value);
    parameter->paramtypmod = exprTypmod(value);
    parameter->paramcollid = exprCollation(value);
    parameter->location = -1;
    return parameter;
}

/* The call that the parser would make, with its implicit casts, polymorphism and collation. */
static FuncExpr *build_call(Oid function, const Node *value)
{
    Oid actual[] = {exprType(value), exprType(value)};
    Oid *declared;
    int count;
    Oid result = get_func_signature(function, &declared, &count);
    List *args = list_make2(parameter_like(1, value), parameter_like(2, value));

    if (actual[0] == UNKNOWNOID || declared[0] == INTERNALOID || declared[1] == INTERNALOID ||
        !can_coerce_type(count, actual, declared, COERCION_IMPLICIT))
        refuse_function(function, ERRCODE_DATATYPE_MISMATCH,
                        psprintf("It does not take values of type %s.", format_type_be(actual[0])));
    result = enforce_generic_type_consistency(actual, declared, count, result, false);
    if (!distance_type(result))
        refuse_function(function, ERRCODE_DATATYPE_MISMATCH,
                        psprintf("It returns type %s.", format_type_be(result)));
    make_fn_arguments(NULL, args, actual, declared);

    FuncExpr *call =
        makeFuncExpr(function, result, args, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);

    assign_expr_collations(NULL, (Node *) call);
    return call;
}

DistanceFunction *distance_function_create(Oid function, const Node *value)
{
    check_function(function);

    FuncExpr *call = build_call(function, value);
    DistanceFunction *distance = palloc(sizeof(DistanceFunction));
    ParamListInfo parameters = makeParamList(2);

    for (int i = 0; i < parameters->numParams; i++)
        parameters->params[i] = (ParamExternData){.ptype = exprType(value)};
    distance->result = distance_type(call->funcresulttype);
    distance->context = CreateStandaloneExprContext();
    distance->context->ecxt_param_list_info = parameters;

    /* Planning inlines a simple SQL function, which then costs no more than a built-in one. */
    distance->call = ExecInitExpr(expression_planner((Expr *) call), NULL);
    return distance;
}

double distance_function_call(const DistanceFunction *function, Datum a, Datum b)
{
    ParamExternData *parameters = function->context->ecxt_param_list_info->params;
    bool isnull;

    parameters[0].value = a;
    parameters[1].value = b;

    Datum result = ExecEvalExpr(function->call, function->context, &isnull);

    /* Adding 0 turns -0 into +0. */
    return isnull ? NAN : function->result->read(result) + 0.0;
}
