/*
 * Planner support that keeps a model out of a sort.
 *
 * Under ORDER BY with LIMIT, or in a cursor, PostgreSQL puts off a costly output column until after
 * the sort, and so sorts its arguments. That saves work if the model comes from a table, since each
 * row then holds only a pointer to it. A model that the query computes would be copied whole into
 * every row, so such a call is declared free, and is made before the sort.
 */
#include "pg/runtime/compat.h"

#include "catalog/pg_class.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

/* NULL for the working table of a recursive query, or one that changes data. */
static const Query *cte_query(const PlannerInfo *root, const RangeTblEntry *entry)
{
    ListCell *cell;

    for (Index level = 0; root && level < entry->ctelevelsup; level++)
        root = root->parent_root;
    foreach (cell, root ? root->parse->cteList : NIL) {
        const CommonTableExpr *cte = lfirst(cell);
        const Query *query = (Query *) cte->ctequery;

        if (strcmp(cte->ctename, entry->ctename) == 0 && query->commandType == CMD_SELECT)
            return query;
    }
    return NULL;
}

/* The relation whose column this is, through any subqueries; InvalidOid if it is computed. */
static Oid origin_of(const PlannerInfo *root, const Var *column)
{
    const RangeTblEntry *entry = planner_rt_fetch(column->varno, root);

    if (entry->rtekind == RTE_RELATION)
        return entry->relid;

    const Query *query = entry->rtekind == RTE_CTE ? cte_query(root, entry) : entry->subquery;
    const TargetEntry *output =
        query ? get_tle_by_resno(query->targetList, column->varattno) : NULL;

    return output ? output->resorigtbl : InvalidOid;
}

static bool is_table(Oid relation)
{
    char kind = get_rel_relkind(relation);

    return kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_MATVIEW;
}

static bool is_whole_in_each_row(const PlannerInfo *root, Node *model)
{
    int flags = PVC_RECURSE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS | PVC_RECURSE_PLACEHOLDERS;
    ListCell *cell;

    foreach (cell, pull_var_clause(model, flags)) {
        const Var *column = lfirst(cell);

        if (column->vartype == exprType(model) && !is_table(origin_of(root, column)))
            return true;
    }
    return false;
}

static bool contains(Node *tree, void *node)
{
    return tree && (tree == node || expression_tree_walker(tree, contains, node));
}

PG_FUNCTION_INFO_V1(lof_predict_support);
Datum lof_predict_support(PG_FUNCTION_ARGS)
{
    SupportRequestCost *request = (SupportRequestCost *) PG_GETARG_POINTER(0);

    if (!IsA(request, SupportRequestCost) || !request->root || !request->node ||
        !IsA(request->node, FuncExpr))
        PG_RETURN_POINTER(NULL);

    PlannerInfo *root = request->root;
    FuncExpr *call = (FuncExpr *) request->node;
    QualCost arguments;

    if (!root->parse->sortClause || !contains((Node *) root->processed_tlist, call) ||
        !is_whole_in_each_row(root, linitial(call->args)))
        PG_RETURN_POINTER(NULL);

    /* The planner adds the arguments' cost, which many features would take over its limit. */
    cost_qual_eval_node(&arguments, (Node *) call->args, root);
    request->startup = 0;
    request->per_tuple = -arguments.per_tuple;
    PG_RETURN_POINTER(request);
}
