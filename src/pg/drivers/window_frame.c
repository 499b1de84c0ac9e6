/* Planner support that refuses the frame clauses which a window function would ignore. */
#include "pg/runtime/compat.h"

#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "utils/lsyscache.h"

static bool frame_is_acceptable(const WindowClause *clause)
{
    int frame = clause->frameOptions;

    /* Without ORDER BY all rows are peers, so the current row's peers are the partition. */
    bool all_peers = !(frame & FRAMEOPTION_ROWS) && clause->orderClause == NIL;
    int from_start =
        FRAMEOPTION_START_UNBOUNDED_PRECEDING | (all_peers ? FRAMEOPTION_START_CURRENT_ROW : 0);
    int to_end =
        FRAMEOPTION_END_UNBOUNDED_FOLLOWING | (all_peers ? FRAMEOPTION_END_CURRENT_ROW : 0);

    return !(frame & FRAMEOPTION_NONDEFAULT) ||
           ((frame & from_start) && (frame & to_end) && !(frame & FRAMEOPTION_EXCLUSION));
}

/* The window API hides the frame clause, but the planner shows it when it asks for a cost. */
static const WindowClause *clause_of(const SupportRequestCost *request)
{
    ListCell *cell;

    if (!IsA(request, SupportRequestCost) || !request->root || !request->node ||
        !IsA(request->node, WindowFunc))
        return NULL;
    foreach (cell, request->root->parse->windowClause)
        if (lfirst_node(WindowClause, cell)->winref == ((WindowFunc *) request->node)->winref)
            return lfirst(cell);
    return NULL;
}

PG_FUNCTION_INFO_V1(lof_window_support);
Datum lof_window_support(PG_FUNCTION_ARGS)
{
    const SupportRequestCost *request = (SupportRequestCost *) PG_GETARG_POINTER(0);
    const WindowClause *clause = clause_of(request);

    if (clause && !frame_is_acceptable(clause))
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                errmsg("%s scores whole partitions and cannot use a narrower frame",
                       get_func_name(request->funcid)),
                errhint("Remove the frame clause. To score each row among the rows before it, "
                        "use lof_stream(features, k, history) OVER (ORDER BY ...)."));
    PG_RETURN_POINTER(NULL);
}

PG_FUNCTION_INFO_V1(lof_stream_support);
Datum lof_stream_support(PG_FUNCTION_ARGS)
{
    const WindowClause *clause = clause_of((SupportRequestCost *) PG_GETARG_POINTER(0));

    if (clause &&
        (!(clause->frameOptions & FRAMEOPTION_START_UNBOUNDED_PRECEDING) ||
         clause->frameOptions & (FRAMEOPTION_END_OFFSET_PRECEDING | FRAMEOPTION_EXCLUSION)))
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                errmsg("lof_stream cannot take its window from a frame clause"),
                errhint("Remove the frame clause, and pass the number of rows as \"history\"."));
    PG_RETURN_POINTER(NULL);
}
