/*
 * lof_neighbors: the neighbourhoods of a table's rows. Copies are all each other's neighbours, so
 * the result can be the square of the table, and each of its rows is made only when asked for.
 */
#include "pg/runtime/compat.h"

#include "miscadmin.h"

#include "pg/detectors/neighbor_detector.h"
#include "pg/drivers/row_feed.h"
#include "pg/drivers/table.h"
#include "pg/runtime/host.h"

/* Past this share of lof.max_memory, a finished scan keeps nothing for a rescan. */
#define HELD_SHARE 4

enum {
    NEIGHBORS_KEY,
    NEIGHBORS_NEIGHBOR,
    NEIGHBORS_DISTANCE,
    NEIGHBORS_REACH_DISTANCE,
    NEIGHBORS_FIELDS
};

typedef struct Position {
    TablePartition *partition; /* NULL before the first */
    int32 row;
    const LofNeighbor *neighbors; /* those of the row that are yet to be returned */
    int32 count;
} Position;

typedef struct Neighbors {
    MemoryContext owner;
    TableReader *reader;
    Position at;
} Neighbors;

static void *create_rows(MemoryContext owner)
{
    Neighbors *rows = MemoryContextAllocZero(owner, sizeof(Neighbors));

    rows->owner = owner;
    return rows;
}

static void load_rows(void *arg, FunctionCallInfo fcinfo)
{
    static const TableFunction function = {.name = "lof_neighbors", .wants_reference_keys = true};
    Neighbors *rows = arg;

    rows->reader = table_read(fcinfo, &function, rows->owner);
    rows->at = (Position){0};
}

static bool rewind_rows(void *arg)
{
    Neighbors *rows = arg;

    if (!rows->reader)
        return false;
    table_rewind(rows->reader);
    rows->at = (Position){0};
    return true;
}

static void clear_rows(void *arg)
{
    Neighbors *rows = arg;

    if (rows->reader)
        table_finish(rows->reader);
    rows->reader = NULL;
}

static bool move_to_next_source_row(TableReader *reader, Position *at)
{
    CHECK_FOR_INTERRUPTS();
    if (!at->partition || ++at->row == at->partition->source->features->rows.count)
        *at = (Position){.partition = table_next_partition(reader)};
    if (!at->partition)
        return false;

    const TableRows *source = at->partition->source;

    call_report_progress(at->partition->call_state, "returning rows",
                         (double) at->row / source->features->rows.count);
    lof_row_neighbors(at->partition->env, neighbor_analysis(at->partition->scoring), at->row,
                      &at->neighbors, &at->count);
    host_check(at->partition->env);
    return true;
}

static void show_neighbor(const Position *at, Datum *values, bool *nulls)
{
    NullableDatum key = table_key(at->partition->source, at->row);
    NullableDatum neighbor = table_key(at->partition->compared, at->neighbors->row);

    values[NEIGHBORS_KEY] = key.value;
    nulls[NEIGHBORS_KEY] = key.isnull;
    values[NEIGHBORS_NEIGHBOR] = neighbor.value;
    nulls[NEIGHBORS_NEIGHBOR] = neighbor.isnull;
    values[NEIGHBORS_DISTANCE] = Float8GetDatum(at->neighbors->distance);
    values[NEIGHBORS_REACH_DISTANCE] = Float8GetDatum(at->neighbors->reach_distance);
    nulls[NEIGHBORS_DISTANCE] = nulls[NEIGHBORS_REACH_DISTANCE] = false;
}

static bool next_row(void *arg, Datum *values, bool *nulls)
{
    Neighbors *rows = arg;

    while (rows->at.count == 0) {
        if (move_to_next_source_row(rows->reader, &rows->at))
            continue;
        if (memory_held() > memory_limit() / HELD_SHARE)
            clear_rows(rows);
        return false;
    }
    show_neighbor(&rows->at, values, nulls);
    rows->at.neighbors++;
    rows->at.count--;
    return true;
}

/* The catalog calls this lof_neighbor_rows. That of version 0.1.0 calls it lof_neighbors. */
PG_FUNCTION_INFO_V1(lof_neighbors);
Datum lof_neighbors(PG_FUNCTION_ARGS)
{
    static const RowSource source = {NEIGHBORS_FIELDS, create_rows, load_rows,
                                     rewind_rows,      next_row,    clear_rows};

    return row_feed(fcinfo, &source);
}
