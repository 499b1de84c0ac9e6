#include "pg/input/written_names.h"

#include "executor/executor.h"
#include "parser/parsetree.h"

/* The operand of a cast, or NULL if this is none. */
static const Expr *cast_operand(const Expr *expression)
{
    const FuncExpr *call = (const FuncExpr *) expression;

    if (IsA(expression, RelabelType))
        return ((const RelabelType *) expression)->arg;
    if (IsA(expression, ArrayCoerceExpr))
        return ((const ArrayCoerceExpr *) expression)->arg;
    if (IsA(expression, FuncExpr) &&
        (call->funcformat == COERCE_EXPLICIT_CAST || call->funcformat == COERCE_IMPLICIT_CAST))
        return linitial(call->args);
    return NULL;
}

static const char *range_column_name(EState *estate, Index relation, AttrNumber column)
{
    return column > 0 ? get_rte_attribute_name(exec_rt_fetch(relation, estate), column) : NULL;
}

/* The plan whose output a variable refers to, or NULL. The first branch names a union's columns. */
static const Plan *input_of(const Plan *plan, const Var *var)
{
    if (IsA(plan, Append) || IsA(plan, MergeAppend)) {
        const List *branches = IsA(plan, Append) ? ((const Append *) plan)->appendplans
                                                 : ((const MergeAppend *) plan)->mergeplans;

        return branches ? linitial(branches) : NULL;
    }
    if (var->varno == OUTER_VAR)
        return outerPlan(plan);
    return var->varno == INNER_VAR ? innerPlan(plan) : NULL;
}

static const char *column_name(const Expr *expression, const Plan *plan, EState *estate)
{
    while (cast_operand(expression))
        expression = cast_operand(expression);
    if (!IsA(expression, Var))
        return NULL;

    const Var *var = (const Var *) expression;

    if (var->varnosyn > 0)
        return range_column_name(estate, var->varnosyn, var->varattnosyn);

    /* The planner made this reference, as it does for each partition of a table. */
    if (!IS_SPECIAL_VARNO(var->varno))
        return range_column_name(estate, var->varno, var->varattno);

    const Plan *input = input_of(plan, var);
    const TargetEntry *entry = input ? get_tle_by_resno(input->targetlist, var->varattno) : NULL;

    return entry ? column_name(entry->expr, input, estate) : NULL;
}

/* Names are keys of `influence`, so each is used once, and none may be another field's own. */
static void drop_repeats(const char **names, const FeatureType *type)
{
    for (int i = 0; i < type->count; i++)
        for (int j = 0; j < type->count && names[i]; j++)
            if ((j < i && names[j] && strcmp(names[i], names[j]) == 0) ||
                (j != i && strcmp(names[i], type->fields[j].name) == 0))
                names[i] = NULL;
}

const char **written_names(FunctionCallInfo fcinfo, const FeatureType *type)
{
    const PlanState *node = (PlanState *) fcinfo->context;
    const Expr *argument = linitial_node(TargetEntry, AggGetAggref(fcinfo)->args)->expr;
    const char **names = palloc0(type->count * sizeof(char *));

    if (!type->is_row)
        names[0] = column_name(argument, node->plan, node->state);
    else if (type->is_anonymous && IsA(argument, RowExpr))
        for (int i = 0; i < type->count; i++)
            names[i] = column_name(list_nth(((RowExpr *) argument)->args, type->fields[i].position),
                                   node->plan, node->state);
    drop_repeats(names, type);
    return names;
}
