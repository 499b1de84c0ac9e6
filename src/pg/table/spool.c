#include "pg/table/spool.h"

#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

struct Spool {
    MemoryContext context;
    MemoryContext scratch;
    Tuplestorestate *rows;
    TupleTableSlot *slot; /* the row on offer, or empty */
};

Spool *spool_create(TupleDesc descriptor)
{
    Spool *spool = palloc(sizeof(Spool));

    spool->context = CurrentMemoryContext;
    spool->scratch = AllocSetContextCreate(spool->context, "lof row", ALLOCSET_DEFAULT_SIZES);
    spool->rows = tuplestore_begin_heap(false, false, work_mem);
    spool->slot = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
    return spool;
}

void spool_close(Spool *spool)
{
    ExecDropSingleTupleTableSlot(spool->slot);
    tuplestore_end(spool->rows);
}

void spool_add(Spool *spool, const Datum *values, const bool *nulls)
{
    tuplestore_putvalues(spool->rows, spool->slot->tts_tupleDescriptor, (Datum *) values,
                         (bool *) nulls);
}

void spool_rewind(Spool *spool)
{
    ExecClearTuple(spool->slot);
    tuplestore_rescan(spool->rows);
}

void spool_offer(Spool *spool, bool (*take)(void *arg, const Datum *values, const bool *nulls),
                 void *arg)
{
    MemoryContext caller = MemoryContextSwitchTo(spool->context);
    TupleTableSlot *slot = spool->slot;

    while (!TTS_EMPTY(slot) || tuplestore_gettupleslot(spool->rows, true, false, slot)) {
        CHECK_FOR_INTERRUPTS();
        slot_getallattrs(slot);
        MemoryContextReset(spool->scratch);
        MemoryContextSwitchTo(spool->scratch);
        if (!take(arg, slot->tts_values, slot->tts_isnull))
            break;
        MemoryContextSwitchTo(spool->context);
        ExecClearTuple(slot);
    }
    MemoryContextSwitchTo(caller);
}
