#include "pg/values/datum_buffer.h"

#include "access/detoast.h"
#include "access/tupmacs.h"
#include "lib/stringinfo.h"
#include "utils/datum.h"

static size_t alignment_of(Form_pg_attribute attribute)
{
    return att_align_nominal(1, attribute->attalign);
}

/* A record is a null flag and a cell for each column. */
static void lay_out(DatumBuffer *datums)
{
    size_t end = 0;
    size_t record_alignment = 1;

    for (int i = 0; i < datums->columns.count; i++) {
        Form_pg_attribute attribute = datums_attribute(datums, i);
        bool is_fixed = attribute->attlen > 0;
        size_t alignment = is_fixed ? alignment_of(attribute) : 1;
        size_t offset = TYPEALIGN(alignment, end);

        datums->cells[i] = (DatumCell){(uint32) offset, attribute->attlen, attribute->attbyval,
                                       (uint8) alignment_of(attribute)};
        end = offset + (is_fixed ? (size_t) attribute->attlen : sizeof(size_t));
        record_alignment = Max(record_alignment, alignment);
    }
    datums->nulls_offset = end;
    datums->record_size = TYPEALIGN(record_alignment, end + datums->columns.count);
}

DatumBuffer *datums_create(MemoryContext owner, TupleDesc descriptor, Selection columns)
{
    DatumBuffer *datums =
        MemoryContextAlloc(owner, sizeof(DatumBuffer) + columns.count * sizeof(DatumCell));

    datums->descriptor = descriptor;
    datums->columns = columns;
    lay_out(datums);
    buffer_init(&datums->records, owner);
    buffer_init(&datums->bytes, owner);
    return datums;
}

DatumBuffer *datums_create_single(MemoryContext owner, TupleDesc descriptor)
{
    return datums_create(owner, descriptor,
                         (Selection){1, MemoryContextAllocZero(owner, sizeof(int))});
}

static size_t keep_bytes(DatumBuffer *datums, DatumCell cell, Datum value)
{
    if (cell.length == -1 && VARATT_IS_EXTERNAL(DatumGetPointer(value)) &&
        !VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(value)))
        value = PointerGetDatum(detoast_external_attr((struct varlena *) DatumGetPointer(value)));

    size_t size = datumGetSize(value, false, cell.length);
    size_t offset = TYPEALIGN(cell.alignment, datums->bytes.size);

    buffer_extend(&datums->bytes, offset + size - datums->bytes.size);
    memcpy(datums->bytes.data + offset, DatumGetPointer(value), size);
    return offset;
}

static void store(DatumBuffer *datums, DatumCell cell, char *place, Datum value)
{
    if (cell.is_by_value) {
        store_att_byval(place, value, cell.length);
    } else if (cell.length > 0) {
        memcpy(place, DatumGetPointer(value), cell.length);
    } else {
        size_t offset = keep_bytes(datums, cell, value);

        memcpy(place, &offset, sizeof(offset));
    }
}

void datums_add(DatumBuffer *datums, const Datum *values, const bool *nulls)
{
    char *record = buffer_extend(&datums->records, datums->record_size);

    for (int i = 0; i < datums->columns.count; i++) {
        DatumCell cell = datums->cells[i];
        int position = datums->columns.positions[i];

        record[datums->nulls_offset + i] = (char) nulls[position];
        if (!nulls[position])
            store(datums, cell, record + cell.offset, values[position]);
    }
}

NullableDatum datums_get(const DatumBuffer *datums, int32 row, int column)
{
    const char *record = datums->records.data + (size_t) row * datums->record_size;
    DatumCell cell = datums->cells[column];
    size_t offset;

    if (record[datums->nulls_offset + column])
        return (NullableDatum){.isnull = true};
    if (cell.length > 0)
        return (NullableDatum){.value =
                                   fetch_att(record + cell.offset, cell.is_by_value, cell.length)};
    memcpy(&offset, record + cell.offset, sizeof(offset));
    return (NullableDatum){.value = PointerGetDatum(datums->bytes.data + offset)};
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
