#include "pg/values/datum_buffer.h"

#include "access/detoast.h"
#include "lib/stringinfo.h"
#include "utils/datum.h"

DatumBuffer *datums_create(MemoryContext owner, TupleDesc descriptor, Selection columns)
{
    DatumBuffer *datums = MemoryContextAlloc(owner, sizeof(DatumBuffer));

    datums->descriptor = descriptor;
    datums->columns = columns;
    buffer_init(&datums->cells, owner);
    buffer_init(&datums->bytes, owner);
    return datums;
}

DatumBuffer *datums_create_single(MemoryContext owner, TupleDesc descriptor)
{
    return datums_create(owner, descriptor,
                         (Selection){1, MemoryContextAllocZero(owner, sizeof(int))});
}

static Datum keep_bytes(DatumBuffer *datums, Datum value, int16 length)
{
    size_t offset = datums->bytes.size;

    if (length == -1 && VARATT_IS_EXTERNAL(DatumGetPointer(value)) &&
        !VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(value)))
        value = PointerGetDatum(detoast_external_attr((struct varlena *) DatumGetPointer(value)));

    size_t size = datumGetSize(value, false, length);

    memcpy(buffer_extend(&datums->bytes, MAXALIGN(size)), DatumGetPointer(value), size);
    return (Datum) offset;
}

void datums_add(DatumBuffer *datums, const Datum *values, const bool *nulls)
{
    NullableDatum *cells =
        buffer_extend(&datums->cells, datums->columns.count * sizeof(NullableDatum));

    for (int i = 0; i < datums->columns.count; i++) {
        Form_pg_attribute attribute = datums_attribute(datums, i);
        int position = datums->columns.positions[i];

        cells[i].isnull = nulls[position];
        cells[i].value = nulls[position] || attribute->attbyval
                             ? values[position]
                             : keep_bytes(datums, values[position], attribute->attlen);
    }
}

NullableDatum datums_get(const DatumBuffer *datums, int32 row, int column)
{
    const NullableDatum *cells = (NullableDatum *) datums->cells.data;
    NullableDatum cell = cells[(size_t) row * datums->columns.count + column];

    if (!cell.isnull && !datums_attribute(datums, column)->attbyval)
        cell.value = PointerGetDatum(datums->bytes.data + cell.value);
    return cell;
}

char *datums_column_names(const DatumBuffer *datums)
{
    StringInfoData names;

    initStringInfo(&names);
    for (int i = 0; i < datums->columns.count; i++)
        appendStringInfo(&names, "%s%s", i > 0 ? ", " : "",
                         NameStr(datums_attribute(datums, i)->attname));
    return datums->columns.count > 0 ? names.data : NULL;
}
