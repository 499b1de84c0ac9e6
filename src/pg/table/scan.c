#include "pg/table/scan.h"

#include "executor/spi.h"
#include "tcop/dest.h"
#include "utils/memutils.h"
#include "utils/plancache.h"
#include "utils/snapmgr.h"

#include "pg/table/snapshot.h"

/* A receiver of our own sees each row in place, where a cursor would copy it. */
typedef struct QueryScan {
    DestReceiver receiver;
    const ScanVisitor *visitor;
    CallState *call_state;
    MemoryContext context;
    MemoryContext scratch;
    ErrorContextCallback *error_context; /* the caller's: a visitor's errors are not the query's */
    int64 rows_read;
    double rows_expected;
    List *relation_oids;
} QueryScan;

static void start(DestReceiver *self, int operation pg_attribute_unused(), TupleDesc descriptor)
{
    const QueryScan *scan = (QueryScan *) self;
    MemoryContext executor = MemoryContextSwitchTo(scan->context);
    ErrorContextCallback *query = error_context_stack;

    error_context_stack = scan->error_context;
    scan->visitor->begin(scan->visitor->arg, CreateTupleDescCopy(descriptor));
    error_context_stack = query;
    MemoryContextSwitchTo(executor);
}

static bool receive(TupleTableSlot *slot, DestReceiver *self)
{
    QueryScan *scan = (QueryScan *) self;

    slot_getallattrs(slot);

    MemoryContext executor = MemoryContextSwitchTo(scan->scratch);
    ErrorContextCallback *query = error_context_stack;

    error_context_stack = scan->error_context;
    call_report_rows(scan->call_state, "reading rows", scan->rows_read++, scan->rows_expected);
    scan->visitor->row(scan->visitor->arg, slot->tts_values, slot->tts_isnull);
    error_context_stack = query;
    MemoryContextSwitchTo(executor);
    MemoryContextReset(scan->scratch);
    return true;
}

static void do_nothing(DestReceiver *self pg_attribute_unused())
{
}

/* Planning locks what the query reads through views and children. The plan stays cached. */
static void plan_scan(QueryScan *scan, SPIPlanPtr statement)
{
    CachedPlan *plan = SPI_plan_get_cached_plan(statement);
    const PlannedStmt *planned = linitial_node(PlannedStmt, plan->stmt_list);

    scan->rows_expected = planned->planTree->plan_rows;
    scan->relation_oids = list_copy(planned->relationOids);
    ReleaseCachedPlan(plan, NULL);
}

void scan_query(const char *sql, const ScanVisitor *visitor, CallState *call_state)
{
    QueryScan scan = {
        .receiver = {receive, start, do_nothing, do_nothing, DestNone},
        .visitor = visitor,
        .call_state = call_state,
        .context = CurrentMemoryContext,
        .error_context = error_context_stack,
        .scratch = AllocSetContextCreate(CurrentMemoryContext, "lof row", ALLOCSET_DEFAULT_SIZES)};
    SPIExecuteOptions options = {.read_only = true, .dest = &scan.receiver};

    SPI_connect();

    SPIPlanPtr statement = SPI_prepare(sql, 0, NULL);

    if (!statement)
        elog(ERROR, "could not prepare \"%s\": %s", sql, SPI_result_code_string(SPI_result));
    plan_scan(&scan, statement);
    snapshot_push_for(scan.relation_oids);

    int result = SPI_execute_plan_extended(statement, &options);

    if (result < 0)
        elog(ERROR, "could not run \"%s\": %s", sql, SPI_result_code_string(result));
    PopActiveSnapshot();
    SPI_finish();
    MemoryContextDelete(scan.scratch);
}
