/* Halves the memory of a large matrix of `real` or pgvector values, by holding it in float4. */
#ifndef LOF_PG_FLOAT4_MATRIX_H
#define LOF_PG_FLOAT4_MATRIX_H

#include "pg/runtime/compat.h"

#include "pg/input/collect.h"

/* Turns to float4, if the features allow it and that many rows would be large. */
void float4_matrix_consider(Features *features, int32 count);

/* Turns to float8 for good. */
void float4_matrix_widen(Features *features);

/* These take a row's values in float8. */
void float4_matrix_store(Features *features, int32 row, const double *values);
double *float4_matrix_read(const Features *features, int32 row, double *values);

#endif
