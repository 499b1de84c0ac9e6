#include "pg/input/float4_matrix.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

/* Below this share of lof.max_memory, float8 is kept, since it is quicker to measure. */
#define LARGE_SHARE 16

/* No column is added once every array's length is known. */
static bool fits_float4(const Features *features)
{
    int32 dims = features->rows.dims;
    bool fits = features->widths && dims >= LOF_NARROWEST_FLOAT4S && dims <= LOF_WIDEST_FLOAT4S &&

                features->options.detector == LOF_DETECTOR_NEIGHBORS &&
                features->options.metric != LOF_MAHALANOBIS;

    for (int i = 0; fits && i < features->type->count; i++)
        fits = features->widths[i] > 0 && features->type->fields[i].number->oid == FLOAT4OID;
    return fits;
}

void float4_matrix_store(Features *features, int32 row, const double *values)
{
    int32 dims = features->rows.dims;
    float *stored = (float *) features->matrix.data + (size_t) row * dims;

    for (int32 j = 0; j < dims; j++)
        stored[j] = (float) values[j];
}

double *float4_matrix_read(const Features *features, int32 row, double *values)
{
    int32 dims = features->rows.dims;
    const float *stored = (float *) features->matrix.data + (size_t) row * dims;

    for (int32 j = 0; j < dims; j++)
        values[j] = stored[j];
    return values;
}

void float4_matrix_consider(Features *features, int32 count)
{
    size_t bytes = features->rows.dims * sizeof(double);

    if (features->staged || features->needs_float8 ||
        (size_t) count < memory_limit() / LARGE_SHARE / bytes || !fits_float4(features))
        return;
    features->staged = MemoryContextAlloc(features->owner, bytes);
    for (int32 row = 0; row < features->rows.count; row++) {
        CHECK_FOR_INTERRUPTS();
        memcpy(features->staged, features->matrix.data + row * bytes, bytes);
        float4_matrix_store(features, row, features->staged);
    }
    features->matrix.size /= 2;
}

void float4_matrix_widen(Features *features)
{
    size_t bytes = features->rows.dims * sizeof(double);

    features->needs_float8 = true;
    if (!features->staged)
        return;
    buffer_extend(&features->matrix, features->matrix.size);
    for (int32 row = features->rows.count - 1; row >= 0; row--) {
        CHECK_FOR_INTERRUPTS();
        memcpy(features->matrix.data + row * bytes,
               float4_matrix_read(features, row, features->staged), bytes);
    }
    features->staged = NULL;
}
