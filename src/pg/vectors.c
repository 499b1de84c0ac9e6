#include "pg/vectors.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/arrayaccess.h"

/* What follows the length word of a one-dimensional array without NULLs. */
typedef struct FlatHeader {
    int32 dimensions;
    int32 data_offset;
    Oid element_type;
    int32 length;
    int32 lower_bound;
} FlatHeader;

StaticAssertDecl(VARHDRSZ + sizeof(FlatHeader) == ARR_OVERHEAD_NONULLS(1), "array header layout");

Vector vector_open(Datum array)
{
    Vector vector = {.array = (struct varlena *) DatumGetPointer(array)};
    FlatHeader header;

    if (VARATT_IS_EXTERNAL(vector.array) || VARATT_IS_COMPRESSED(vector.array))
        vector.array = PG_DETOAST_DATUM_PACKED(array);

    const char *body = VARDATA_ANY(vector.array);

    /* An empty array ends before its length. */
    if (VARSIZE_ANY_EXHDR(vector.array) < sizeof(header))
        return vector;
    memcpy(&header, body, sizeof(header));
    vector.dimensions = header.dimensions;
    vector.length = header.length;
    vector.elements = header.data_offset == 0 ? body + sizeof(header) : NULL;
    return vector;
}

static void read_each_element(const Vector *vector, const NumberType *type, double *values)
{
    array_iter iterator;

    array_iter_setup(&iterator, DatumGetAnyArrayP(PointerGetDatum(vector->array)));
    for (int i = 0; i < vector->length; i++) {
        bool isnull;
        Datum element =
            array_iter_next(&iterator, &isnull, i, type->length, type->by_value, type->alignment);

        values[i] = isnull ? NAN : type->read(element);
    }
}

#define WIDEN(ctype)                                                                               \
    for (int i = 0; i < vector->length; i++) {                                                     \
        ctype element;                                                                             \
        memcpy(&element, vector->elements + i * sizeof(ctype), sizeof(ctype));                     \
        values[i] = (double) element;                                                              \
    }

void vector_read(const Vector *vector, const NumberType *type, double *values)
{
    switch (vector->elements ? type->oid : InvalidOid) {
    case FLOAT8OID:
        memcpy(values, vector->elements, vector->length * sizeof(double));
        break;
    case FLOAT4OID:
        WIDEN(float4);
        break;
    case INT8OID:
        WIDEN(int64);
        break;
    case INT4OID:
        WIDEN(int32);
        break;
    case INT2OID:
        WIDEN(int16);
        break;
    default:
        read_each_element(vector, type, values);
    }
}
