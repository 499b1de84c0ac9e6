/* SQL arrays as runs of float8, read in place whatever their header and alignment. */
#ifndef LOF_PG_VECTORS_H
#define LOF_PG_VECTORS_H

#include "pg/compat.h"

#include "utils/array.h"

#include "pg/numbers.h"

typedef struct Vector {
    struct varlena *array;
    const char *elements; /* unaligned; NULL if the array has a bitmap of NULLs */
    int dimensions;       /* 0 if empty */
    int length;           /* along the first dimension */
} Vector;

/* Fetches and decompresses the array if need be, in the current context. */
Vector vector_open(Datum array);

/* Writes the elements of a one-dimensional array, with NaN for NULL. */
void vector_read(const Vector *vector, const NumberType *type, double *values);

#endif
