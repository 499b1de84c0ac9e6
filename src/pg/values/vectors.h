/* SQL arrays as runs of float8, read in place whatever their header and alignment. */
#ifndef LOF_PG_VECTORS_H
#define LOF_PG_VECTORS_H

#include "pg/runtime/compat.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "pg/values/numbers.h"

typedef struct Vector {
    struct varlena *array;
    const char *elements; /* unaligned; NULL if the array has a bitmap of NULLs */
    int dimensions;       /* 0 if empty */
    int length;           /* along the first dimension */
    int lower_bound;      /* the first subscript, if there is one dimension */
} Vector;

/* A word of an array's header, by its offset in the usual form with a four-byte length. */
static inline int32 array_header_word(const struct varlena *array, size_t offset)
{
    int32 word;

    memcpy(&word, VARDATA_ANY(array) + offset - VARHDRSZ, sizeof(word));
    return word;
}

/* Fetches and decompresses the array if need be, in the current context. */
static inline Vector vector_open(Datum datum)
{
    struct varlena *array = (struct varlena *) DatumGetPointer(datum);

    if (VARATT_IS_EXTERNAL(array) || VARATT_IS_COMPRESSED(array))
        array = PG_DETOAST_DATUM_PACKED(datum);

    Vector vector = {.array = array,
                     .dimensions = array_header_word(array, offsetof(ArrayType, ndim))};

    if (vector.dimensions > 0)
        vector.length = array_header_word(array, sizeof(ArrayType));
    if (vector.dimensions == 1)
        vector.lower_bound = array_header_word(array, sizeof(ArrayType) + sizeof(int32));
    /* An empty int2vector still has a dimension. */
    if (vector.length == 0)
        vector.dimensions = 0;
    if (vector.dimensions == 1 && array_header_word(array, offsetof(ArrayType, dataoffset)) == 0)
        vector.elements = VARDATA_ANY(array) + ARR_OVERHEAD_NONULLS(1) - VARHDRSZ;
    return vector;
}

/* The general case of vector_read(). */
void vector_read_each(Vector vector, const NumberType *type, double *values);

#define WIDEN_ELEMENTS(ctype)                                                                      \
    for (int i = 0; i < vector.length; i++) {                                                      \
        ctype element;                                                                             \
        memcpy(&element, vector.elements + i * sizeof(ctype), sizeof(ctype));                      \
        values[i] = (double) element;                                                              \
    }

/* Writes the elements of a one-dimensional array, with NaN for NULL. */
static inline void vector_read(Vector vector, const NumberType *type, double *values)
{
    switch (vector.elements ? type->oid : InvalidOid) {
    case FLOAT8OID:
        WIDEN_ELEMENTS(float8);
        break;
    case FLOAT4OID:
        WIDEN_ELEMENTS(float4);
        break;
    case INT4OID:
        WIDEN_ELEMENTS(int32);
        break;
    case INT8OID:
        WIDEN_ELEMENTS(int64);
        break;
    case INT2OID:
        WIDEN_ELEMENTS(int16);
        break;
    default:
        vector_read_each(vector, type, values);
    }
}

#endif
