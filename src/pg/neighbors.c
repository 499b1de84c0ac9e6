/* lof_neighbors: the neighbourhoods of a table's rows. */
#include "pg/compat.h"

#include "miscadmin.h"

#include "pg/host.h"
#include "pg/results.h"
#include "pg/table.h"

enum {
    NEIGHBORS_KEY,
    NEIGHBORS_NEIGHBOR,
    NEIGHBORS_DISTANCE,
    NEIGHBORS_REACH_DISTANCE
};

static void add_neighbors_of(TablePartition *partition, int32 row, Results *results)
{
    const LofNeighbor *neighbors;
    int32 count;

    lof_row_neighbors(partition->env, partition->source->analysis, row, &neighbors, &count);
    host_check(partition->env);
    for (int32 i = 0; i < count; i++) {
        results_set(results, NEIGHBORS_KEY, table_key(partition->source, row));
        results_set(results, NEIGHBORS_NEIGHBOR, table_key(partition->compared, neighbors[i].row));
        results->values[NEIGHBORS_DISTANCE] = Float8GetDatum(neighbors[i].distance);
        results->values[NEIGHBORS_REACH_DISTANCE] = Float8GetDatum(neighbors[i].reach_distance);
        results_add(results);
    }
}

static void add_neighbors(TablePartition *partition, void *arg)
{
    Results *results = arg;
    int32 count = partition->source->features->rows.count;

    MemoryContextSwitchTo(results->scratch);
    for (int32 row = 0; row < count; row++) {
        CHECK_FOR_INTERRUPTS();
        site_report_progress(partition->site, "returning rows", (double) row / count);
        add_neighbors_of(partition, row, results);
    }
    MemoryContextSwitchTo(partition->context);
}

PG_FUNCTION_INFO_V1(lof_neighbors);
Datum lof_neighbors(PG_FUNCTION_ARGS)
{
    static const TableFunction function = {
        .name = "lof_neighbors", .wants_reference_keys = true, .visit = add_neighbors};

    table_score(fcinfo, &function, results_begin(fcinfo));
    return (Datum) 0;
}
