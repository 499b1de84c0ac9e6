/* lof_table: the scores of a table's rows. */
#include "pg/runtime/compat.h"

#include "pg/drivers/row_feed.h"
#include "pg/drivers/scored_rows.h"
#include "pg/output/detail.h"

enum {
    TABLE_KEY,
    TABLE_PARTITION,
    TABLE_DETAIL,
    TABLE_FIELDS = TABLE_DETAIL + DETAIL_FIELDS
};

static void *create_rows(MemoryContext owner)
{
    return scored_rows_create(owner);
}

static void add_partition(TablePartition *partition, void *rows)
{
    scored_rows_add(rows, partition);
}

static void load_rows(void *rows, FunctionCallInfo fcinfo)
{
    static const TableFunction function = {
        .name = "lof_table", .auto_use = AUTO_BY_NAME, .wants_ranks = true, .visit = add_partition};

    table_score(fcinfo, &function, rows);
    scored_rows_rewind(rows);
}

static bool rewind_rows(void *rows)
{
    scored_rows_rewind(rows);
    return true;
}

static bool next_row(void *rows, Datum *values, bool *nulls)
{
    ScoredRow row;

    if (unlikely(!scored_rows_next(rows, &row)))
        return false;
    values[TABLE_KEY] = row.key.value;
    nulls[TABLE_KEY] = row.key.isnull;
    values[TABLE_PARTITION] = row.partition.value;
    nulls[TABLE_PARTITION] = row.partition.isnull;
    detail_to_fields(row.detail, values + TABLE_DETAIL, nulls + TABLE_DETAIL);
    return true;
}

static void clear_rows(void *rows)
{
    scored_rows_clear(rows);
}

PG_FUNCTION_INFO_V1(lof_table_rows);
Datum lof_table_rows(PG_FUNCTION_ARGS)
{
    static const RowSource source = {TABLE_FIELDS, create_rows, load_rows,
                                     rewind_rows,  next_row,    clear_rows};

    return row_feed(fcinfo, &source);
}
