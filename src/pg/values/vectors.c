#include "pg/values/vectors.h"

#include <math.h>

#include "utils/arrayaccess.h"

void vector_read_each(Vector vector, const NumberType *type, double *values)
{
    array_iter iterator;

    array_iter_setup(&iterator, DatumGetAnyArrayP(PointerGetDatum(vector.array)));
    for (int i = 0; i < vector.length; i++) {
        bool isnull;
        Datum element =
            array_iter_next(&iterator, &isnull, i, type->length, type->by_value, type->alignment);

        values[i] = isnull ? NAN : type->read(element);
    }
}
