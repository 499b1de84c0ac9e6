#include "pg/store.h"

#include "access/detoast.h"
#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"

Store *store_create(MemoryContext owner, TupleDesc descriptor, Selection columns)
{
    Store *store = MemoryContextAlloc(owner, sizeof(Store));

    store->descriptor = descriptor;
    store->columns = columns;
    buffer_init(&store->cells, owner);
    buffer_init(&store->bytes, owner);
    return store;
}

Store *store_create_single(MemoryContext owner, TupleDesc descriptor)
{
    return store_create(owner, descriptor,
                        (Selection){1, MemoryContextAllocZero(owner, sizeof(int))});
}

static Datum keep_bytes(Store *store, Datum value, int16 length)
{
    size_t offset = store->bytes.size;

    if (length == -1 && VARATT_IS_EXTERNAL(DatumGetPointer(value)) &&
        !VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(value)))
        value = PointerGetDatum(detoast_external_attr((struct varlena *) DatumGetPointer(value)));

    size_t size = datumGetSize(value, false, length);

    memcpy(buffer_extend(&store->bytes, MAXALIGN(size)), DatumGetPointer(value), size);
    return (Datum) offset;
}

void store_add(Store *store, const Datum *values, const bool *nulls)
{
    NullableDatum *cells =
        buffer_extend(&store->cells, store->columns.count * sizeof(NullableDatum));

    for (int i = 0; i < store->columns.count; i++) {
        Form_pg_attribute attribute = store_attribute(store, i);
        int position = store->columns.positions[i];

        cells[i].isnull = nulls[position];
        cells[i].value = nulls[position] || attribute->attbyval
                             ? values[position]
                             : keep_bytes(store, values[position], attribute->attlen);
    }
}

NullableDatum store_get(const Store *store, int32 row, int column)
{
    const NullableDatum *cells = (NullableDatum *) store->cells.data;
    NullableDatum cell = cells[(size_t) row * store->columns.count + column];

    if (!cell.isnull && !store_attribute(store, column)->attbyval)
        cell.value = PointerGetDatum(store->bytes.data + cell.value);
    return cell;
}

Datum store_row_to_jsonb(const Store *store, int32 row)
{
    int count = store->columns.count;
    TupleDesc descriptor = CreateTemplateTupleDesc(count);
    Datum *values = palloc(count * sizeof(Datum));
    bool *nulls = palloc(count * sizeof(bool));
    FmgrInfo to_jsonb;

    for (int i = 0; i < count; i++) {
        NullableDatum cell = store_get(store, row, i);

        TupleDescCopyEntry(descriptor, (AttrNumber) (i + 1), store->descriptor,
                           (AttrNumber) (store->columns.positions[i] + 1));
        values[i] = cell.value;
        nulls[i] = cell.isnull;
    }

    /* to_jsonb learns the type of its argument from its call expression. */
    fmgr_info(F_TO_JSONB, &to_jsonb);
    to_jsonb.fn_expr = (Node *) makeFuncExpr(F_TO_JSONB, JSONBOID,
                                             list_make1(makeNullConst(RECORDOID, -1, InvalidOid)),
                                             InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
    return FunctionCall1(
        &to_jsonb, HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, nulls)));
}
