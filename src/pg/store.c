#include "pg/store.h"

#include "access/detoast.h"
#include "utils/datum.h"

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
