#include "pg/drivers/table.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/drivers/table_reader.h"
#include "pg/table/scan.h"

static int32 source_rows(const TableReader *reader)
{
    return reader->partition_count > 0 ? reader->partition.source->features->rows.count : 0;
}

/* Method auto learns from the rows which columns are of no use. */
static void announce_columns(TableReader *reader)
{
    ColumnChoice *choice = &reader->query.choice;
    const Features *features = reader->partition.compared->features;
    bool is_by_field = features->left_out && reader->rules;

    if (reader->has_announced)
        return;
    for (int i = 0, field = 0; is_by_field && i < choice->count; i++)
        if (!choice->columns[i].why_left_out)
            choice->columns[i].why_left_out = features->left_out[field++];
    columns_announce(choice, reader->function->name, true);
    reader->has_announced = true;
}

static Scoring *score_batch(TableReader *reader)
{
    TablePartition *partition = &reader->partition;
    Features *rows = partition->source->features;
    Features *compared = partition->compared->features;

    /* A wide reference comes as records, whose columns are unknown until one has been read. */
    if (compared->type->count == 0)
        compared->type = rows->type;
    if (compared != rows)
        features_match(rows, compared);
    compared->is_expendable = !reader->function->wants_features;

    Scoring *scoring = detector_for(&reader->options)
                           ->score(partition->env, rows, compared != rows ? compared : NULL,
                                   partition->call_state);

    announce_columns(reader);
    return scoring;
}

/* Moves to one of the batch's partitions. Returns false if only the reference has rows there. */
static bool enter_partition(TableReader *reader, Scoring *batch, int32 number)
{
    TablePartition *partition = &reader->partition;
    const int32 *starts = (int32 *) reader->starts->data;
    int32 end = number + 1 < reader->partition_count ? starts[number + 1] : source_rows(reader);

    if (end == starts[number])
        return false;
    partition->source->first = starts[number];
    partition->vector_scans = 0;
    partition->label = table_label(partition, number);
    partition->scoring =
        reader->pools ? batch->detector->part(batch, starts[number], end - starts[number]) : batch;
    if (reader->function->wants_ranks)
        batch->detector->rank(partition->scoring);
    return true;
}

/* A batch may have millions of partitions, so what one leaves behind goes before the next. */
static void visit_partitions(TableReader *reader)
{
    Scoring *batch = score_batch(reader);
    MemoryContext scratch =
        AllocSetContextCreate(reader->partition.context, "lof visit", ALLOCSET_DEFAULT_SIZES);

    for (int32 number = 0; number < reader->partition_count; number++) {
        CHECK_FOR_INTERRUPTS();
        MemoryContextReset(scratch);
        MemoryContextSwitchTo(scratch);
        if (enter_partition(reader, batch, number))
            reader->function->visit(&reader->partition, reader->arg);
    }
}

static void visit_batch(TableReader *reader)
{
    MemoryContext caller = MemoryContextSwitchTo(reader->partition.context);

    if (source_rows(reader) > 0 && reader->function->fits) {
        reader->function->visit(&reader->partition, reader->arg);
        announce_columns(reader);
    } else if (source_rows(reader) > 0) {
        visit_partitions(reader);
    }
    MemoryContextSwitchTo(caller);
}

static void read_row(void *reader, const Datum *values, const bool *nulls)
{
    while (!reader_add(reader, values, nulls)) {
        visit_batch(reader);
        reader_forget_batch(reader);
    }
}

void table_score(FunctionCallInfo fcinfo, const TableFunction *function, void *arg)
{
    MemoryContext caller = CurrentMemoryContext;
    TableReader *reader = reader_create(fcinfo, function);

    reader->arg = arg;
    scan_query(reader->query.sql, &(ScanVisitor){reader_begin, read_row, reader},
               &reader->call->call_state);
    visit_batch(reader);
    MemoryContextSwitchTo(caller);
    if (function->finish)
        function->finish(arg);
    table_finish(reader);
}

static void begin_spool(void *arg, TupleDesc descriptor)
{
    reader_begin(arg, descriptor);
    ((TableReader *) arg)->spool = spool_create(descriptor);
}

static void spool_row(void *arg, const Datum *values, const bool *nulls)
{
    spool_add(((TableReader *) arg)->spool, values, nulls);
}

static void score_partition(TableReader *reader)
{
    MemoryContext caller = MemoryContextSwitchTo(reader->partition.context);

    enter_partition(reader, score_batch(reader), 0);
    MemoryContextSwitchTo(caller);
}

TableReader *table_read(FunctionCallInfo fcinfo, const TableFunction *function, MemoryContext owner)
{
    MemoryContext caller = MemoryContextSwitchTo(owner);
    TableReader *reader = reader_create(fcinfo, function);
    ScanVisitor whole = {reader_begin, read_row, reader};
    ScanVisitor spooled = {begin_spool, spool_row, reader};

    scan_query(reader->query.sql, reader->query.partition.count > 0 ? &spooled : &whole,
               &reader->call->call_state);
    if (source_rows(reader) > 0)
        score_partition(reader);
    MemoryContextSwitchTo(caller);
    return reader;
}

static bool offer_row(void *reader, const Datum *values, const bool *nulls)
{
    return reader_add(reader, values, nulls);
}

TablePartition *table_next_partition(TableReader *reader)
{
    if (!reader->spool) {
        bool is_due = !reader->is_spent && source_rows(reader) > 0;

        reader->is_spent = true;
        return is_due ? &reader->partition : NULL;
    }
    do {
        reader_forget_batch(reader);
        spool_offer(reader->spool, offer_row, reader);
        if (reader->partition_count == 0)
            return NULL;
    } while (source_rows(reader) == 0);
    score_partition(reader);
    return &reader->partition;
}

void table_rewind(TableReader *reader)
{
    reader->is_spent = false;
    if (reader->spool)
        spool_rewind(reader->spool);
}

void table_finish(TableReader *reader)
{
    if (reader->spool)
        spool_close(reader->spool);
    MemoryContextDelete(reader->context);
}
