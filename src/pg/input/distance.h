/* Distances that come from the user: the check on their values, and calls of their function. */
#ifndef LOF_PG_DISTANCE_H
#define LOF_PG_DISTANCE_H

#include "pg/runtime/compat.h"

#include <float.h>

#include "nodes/execnodes.h"

#include "pg/values/numbers.h"

static inline bool distance_is_valid(double distance)
{
    return distance >= 0 && distance <= DBL_MAX;
}

/* Raises the error for one that is not. `between` names its two ends. */
void distance_refuse(double distance, const char *between) __attribute__((noreturn));

/* How to read a distance of this type, or NULL if it cannot be one. */
const NumberType *distance_type(Oid type);

typedef struct DistanceFunction {
    ExprState *call;
    ExprContext *context;
    const NumberType *result;
} DistanceFunction;

/*
 * Checks that the caller may execute the function, on two values like those of the expression.
 * Allocates in the current context.
 */
DistanceFunction *distance_function_create(Oid function, const Node *value);

/* NaN stands for NULL. It may leave garbage in the current context. */
double distance_function_call(const DistanceFunction *function, Datum a, Datum b);

#endif
