/*
 * Planner support that says how many rows the set-returning functions give. Without it each is
 * taken to give 1,000, and a join of two becomes a nested loop.
 */
#include "pg/runtime/compat.h"

#include "access/relation.h"
#include "executor/spi.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/plancache.h"
#include "utils/selfuncs.h"

#include "pg/options/arguments.h"
#include "pg/table/relation.h"

#define GUESSED_ROWS 1000.0 /* as PostgreSQL guesses of any function */
#define GUESSED_K 20.0
#define GUESSED_FINDINGS 20.0
#define GUESSED_SHARE_FLAGGED 0.05

/* A call that is being planned. */
typedef struct Call {
    PlannerInfo *root;
    Signature signature;
    List *arguments;
} Call;

/* NULL if the function has no such argument, or its value is not known yet. */
static const Const *known_argument(const Call *call, const char *name)
{
    int position = signature_find(&call->signature, name);

    if (position < 0)
        return NULL;

    Node *value = estimate_expression_value(call->root, list_nth(call->arguments, position));

    return IsA(value, Const) ? (Const *) value : NULL;
}

static bool is_null(const Const *argument)
{
    return argument && argument->constisnull;
}

static double count_or(const Const *argument, double otherwise)
{
    return argument && !argument->constisnull ? Max(DatumGetInt32(argument->constvalue), 1)
                                              : otherwise;
}

/* Planning a query also covers views, partitions, foreign tables and row security. */
static double planned_rows(const char *query)
{
    SPI_connect();

    SPIPlanPtr prepared = SPI_prepare(query, 0, NULL);
    CachedPlan *plan = prepared ? SPI_plan_get_cached_plan(prepared) : NULL;

    if (!plan)
        elog(ERROR, "could not plan \"%s\"", query);

    double rows = linitial_node(PlannedStmt, plan->stmt_list)->planTree->plan_rows;

    ReleaseCachedPlan(plan, NULL);
    SPI_finish();
    return rows;
}

/* A relation that cannot be read is left for the call to refuse, since it may never run. */
static double relation_rows(const Call *call, const char *name)
{
    const Const *oid = known_argument(call, name);

    if (!oid || oid->constisnull || !relation_is_readable(DatumGetObjectId(oid->constvalue)))
        return GUESSED_ROWS;

    Relation relation = relation_open_readable(DatumGetObjectId(oid->constvalue));
    char *query = psprintf("SELECT FROM %s", relation_sql_name(relation));

    relation_close(relation, NoLock);
    return planned_rows(query);
}

static double table_rows(const Call *call)
{
    return relation_rows(call, "source");
}

static double partitions(const Call *call)
{
    return is_null(known_argument(call, "partition_by")) ? 1 : DEFAULT_NUM_DISTINCT;
}

/* `top` counts within each partition. */
static double outlier_rows(const Call *call)
{
    double rows = table_rows(call);
    const Const *top = known_argument(call, "top");

    if (!top || top->constisnull)
        return rows * GUESSED_SHARE_FLAGGED;
    return Min(rows, DatumGetInt32(top->constvalue) * partitions(call));
}

static double finding_rows(const Call *call)
{
    return Min(count_or(known_argument(call, "top"), GUESSED_FINDINGS), GUESSED_FINDINGS);
}

static double neighbor_rows(const Call *call)
{
    double k = count_or(known_argument(call, "k"), GUESSED_K);

    return table_rows(call) * count_or(known_argument(call, "k_max"), k);
}

/* A node needs k edges, and an edge serves two nodes at most. */
static double node_rows(const Call *call)
{
    return 2 * relation_rows(call, "edges") / count_or(known_argument(call, "k"), 2);
}

static Datum answer(FunctionCallInfo fcinfo, double (*estimate)(const Call *call))
{
    SupportRequestRows *request = (SupportRequestRows *) PG_GETARG_POINTER(0);

    if (!IsA(request, SupportRequestRows) || !request->root || !request->node ||
        !IsA(request->node, FuncExpr))
        PG_RETURN_POINTER(NULL);

    Call call = {request->root, signature_of(request->funcid), ((FuncExpr *) request->node)->args};

    if (list_length(call.arguments) != call.signature.count)
        PG_RETURN_POINTER(NULL);
    request->rows = clamp_row_est(estimate(&call));
    PG_RETURN_POINTER(request);
}

PG_FUNCTION_INFO_V1(lof_table_support);
Datum lof_table_support(PG_FUNCTION_ARGS)
{
    return answer(fcinfo, table_rows);
}

PG_FUNCTION_INFO_V1(lof_outliers_support);
Datum lof_outliers_support(PG_FUNCTION_ARGS)
{
    return answer(fcinfo, outlier_rows);
}

PG_FUNCTION_INFO_V1(lof_findings_support);
Datum lof_findings_support(PG_FUNCTION_ARGS)
{
    return answer(fcinfo, finding_rows);
}

PG_FUNCTION_INFO_V1(lof_neighbors_support);
Datum lof_neighbors_support(PG_FUNCTION_ARGS)
{
    return answer(fcinfo, neighbor_rows);
}

PG_FUNCTION_INFO_V1(lof_graph_support);
Datum lof_graph_support(PG_FUNCTION_ARGS)
{
    return answer(fcinfo, node_rows);
}

PG_FUNCTION_INFO_V1(lof_fit_table_support);
Datum lof_fit_table_support(PG_FUNCTION_ARGS)
{
    return answer(fcinfo, partitions);
}
