/*
 * Reading rows that may be held in float4. Each value is widened when it is read, so every result
 * has the bits that it would have from float8. Under cosine, the unit vectors would need float8, so
 * they too are made when they are read.
 */
#ifndef LOF_FLOAT4_ROWS_H
#define LOF_FLOAT4_ROWS_H

#include "core/base/kernel.h"
#include "core/space/columns.h"

/*
 * A scaled row comes to unit length when it is divided by the first and multiplied by the second.
 */
typedef struct LofLength {
    double largest; /* 0 if the row is zero */
    double factor;
} LofLength;

typedef struct LofDirections {
    LofScaling scaling;
    LofLength lengths[]; /* for each row */
} LofDirections;

static inline double lof_float4_value(LofFloat4s rows, size_t row, int32_t dims, int32_t column)
{
    double value = rows.values[row * dims + column];
    if (!rows.directions)
        return value;
    LofLength length = rows.directions->lengths[row];
    return lof_saturate(lof_scaled(&rows.directions->scaling, column, value)) / length.largest *
           length.factor;
}

static inline double lof_value(const LofRows *rows, size_t row, int32_t column)
{
    if (rows->float4s.values)
        return lof_float4_value(rows->float4s, row, rows->dims, column);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): rows have one width or the other */
    return rows->values[row * rows->dims + column];
}

/* The length of an array that one row can be read into. It is small enough for the stack. */
static inline int32_t lof_room(LofFloat4s rows, int32_t dims)
{
    return rows.values ? dims : 1;
}

/* Returns a row's own values, or `room` with them in it. */
static inline const double *lof_read_row(const LofEnv *env, const LofRows *rows, size_t row,
                                         double *room)
{
    if (!rows->float4s.values)
        return rows->values + row * rows->dims;
    env->kernel->widen(&rows->float4s, row, rows->dims, room);
    return room;
}

#endif
