#include "pg/drivers/scored_rows.h"

#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#define BATCH_ROWS 16384
#define BATCH_TEXT_BYTES ((size_t) 512 * 1024)

/* Shares of lof.max_memory. A later partition, or another call, may need the remainder. */
#define KEPT_SHARE 16
#define HELD_SHARE 4

/*
 * A varlena. After the header come the partition's label and each row's key, as aligned text
 * values or a zero word for NULL. Each row's LofDetail is at the end.
 */
typedef struct Batch {
    int32 header;
    int32 count;
} Batch;

struct ScoredRows {
    MemoryContext owner;
    ByteBuffer kept;          /* whole batches, and room to build the next */
    Tuplestorestate *spilled; /* later batches, one to a tuple; NULL if there are none */
    TupleTableSlot *slot;
    MemoryContext scratch; /* for a key as it is added, or a spilled batch as it is read */

    size_t kept_read;
    int32 rows_left; /* in the batch being read */
    const char *next_key;
    const LofDetail *next_detail;
    NullableDatum label;
};

ScoredRows *scored_rows_create(MemoryContext owner)
{
    MemoryContext caller = MemoryContextSwitchTo(owner);
    ScoredRows *rows = palloc0(sizeof(ScoredRows));
    TupleDesc descriptor = CreateTemplateTupleDesc(1);

    TupleDescInitBuiltinEntry(descriptor, 1, "batch", TEXTOID, -1, 0);
    rows->owner = owner;
    rows->slot = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
    rows->scratch = AllocSetContextCreate(owner, "lof result", ALLOCSET_DEFAULT_SIZES);
    buffer_init(&rows->kept, owner);
    MemoryContextSwitchTo(caller);
    return rows;
}

void scored_rows_clear(ScoredRows *rows)
{
    ExecClearTuple(rows->slot);
    if (rows->spilled)
        tuplestore_end(rows->spilled);
    rows->spilled = NULL;
    buffer_free(&rows->kept);
}

static void pack_text(ByteBuffer *buffer, NullableDatum text)
{
    static const int32 null_word = 0;
    const void *bytes = text.isnull ? &null_word : (const void *) DatumGetPointer(text.value);
    size_t size = text.isnull ? sizeof(null_word) : VARSIZE(bytes);
    char *place = buffer_extend(buffer, INTALIGN(size));

    memset(place + INTALIGN(size) - sizeof(int32), 0, sizeof(int32));
    memcpy(place, bytes, size);
}

static inline NullableDatum unpack_text(const char **place)
{
    NullableDatum text = {PointerGetDatum(*place), .isnull = *(const int32 *) *place == 0};

    *place += text.isnull ? sizeof(int32) : INTALIGN(VARSIZE(*place));
    return text;
}

/* Packs some of the rows from `first` on, at the end of the buffer, and counts them. */
static int32 pack_batch(ScoredRows *rows, const TablePartition *partition, int32 first)
{
    const TableRows *source = partition->source;
    int32 total = partition->scoring->count;
    ByteBuffer *buffer = &rows->kept;
    size_t start = buffer->size;
    int32 count = 0;

    buffer_extend(buffer, sizeof(Batch));
    pack_text(buffer, partition->label);
    for (size_t limit = buffer->size + BATCH_TEXT_BYTES;
         count < Min(total - first, BATCH_ROWS) && buffer->size < limit; count++) {
        CHECK_FOR_INTERRUPTS();
        call_report_rows(partition->call_state, "returning rows", first + count, total);
        pack_text(buffer, table_key(source, first + count));
        if (count % 64 == 63)
            MemoryContextReset(rows->scratch);
    }
    if (buffer->size % sizeof(double) != 0)
        pack_text(buffer, (NullableDatum){.isnull = true});
    partition->scoring->detector->copy_details(partition->scoring, first, count,
                                               buffer_extend(buffer, count * sizeof(LofDetail)));

    Batch *batch = (Batch *) (buffer->data + start);

    if (!AllocSizeIsValid(buffer->size - start))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a row's key and partition are too long to return"));
    SET_VARSIZE(batch, buffer->size - start);
    batch->count = count;
    return count;
}

static void spill_batch(ScoredRows *rows, size_t start)
{
    MemoryContext caller = MemoryContextSwitchTo(rows->owner);
    Datum batch = PointerGetDatum(rows->kept.data + start);
    bool isnull = false;

    if (!rows->spilled)
        rows->spilled = tuplestore_begin_heap(false, false, work_mem);
    tuplestore_putvalues(rows->spilled, rows->slot->tts_tupleDescriptor, &batch, &isnull);
    rows->kept.size = start;
    MemoryContextSwitchTo(caller);
}

void scored_rows_add(ScoredRows *rows, TablePartition *partition)
{
    MemoryContext caller = MemoryContextSwitchTo(rows->scratch);

    for (int32 first = 0; first < partition->scoring->count;) {
        size_t start = rows->kept.size;

        first += pack_batch(rows, partition, first);
        MemoryContextReset(rows->scratch);
        if (rows->spilled || rows->kept.size > memory_limit() / KEPT_SHARE ||
            memory_held() > memory_limit() / HELD_SHARE)
            spill_batch(rows, start);
    }
    MemoryContextSwitchTo(caller);
}

void scored_rows_rewind(ScoredRows *rows)
{
    rows->kept_read = 0;
    rows->rows_left = 0;
    if (rows->spilled)
        tuplestore_rescan(rows->spilled);
}

static const Batch *fetch_spilled(ScoredRows *rows)
{
    ExecClearTuple(rows->slot);
    MemoryContextReset(rows->scratch);

    MemoryContext caller = MemoryContextSwitchTo(rows->scratch);
    const Batch *batch = NULL;
    bool isnull;

    /* The copy restores the header and alignment that a tuple may not keep. */
    if (tuplestore_gettupleslot(rows->spilled, true, false, rows->slot))
        batch = (Batch *) PG_DETOAST_DATUM_COPY(slot_getattr(rows->slot, 1, &isnull));
    MemoryContextSwitchTo(caller);
    return batch;
}

static pg_noinline bool open_next_batch(ScoredRows *rows)
{
    const Batch *batch = NULL;

    if (rows->kept_read < rows->kept.size) {
        batch = (Batch *) (rows->kept.data + rows->kept_read);
        rows->kept_read += VARSIZE(batch);
    } else if (rows->spilled) {
        batch = fetch_spilled(rows);
    }
    if (!batch)
        return false;
    rows->rows_left = batch->count;
    rows->next_key = (const char *) (batch + 1);
    rows->next_detail = (const LofDetail *) ((const char *) batch + VARSIZE(batch)) - batch->count;
    rows->label = unpack_text(&rows->next_key);
    return true;
}

bool scored_rows_next(ScoredRows *rows, ScoredRow *row)
{
    if (rows->rows_left == 0 && !open_next_batch(rows))
        return false;
    rows->rows_left--;
    *row = (ScoredRow){unpack_text(&rows->next_key), rows->label, rows->next_detail++};
    return true;
}
