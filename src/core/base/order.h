/* Selection (order.c) and sorting (radix.c) that can be cancelled. No value may be NaN. */
#ifndef LOF_ORDER_H
#define LOF_ORDER_H

#include "core/base/env.h"

/*
 * Returns the value that a sort would put at `position`, and moves it there, with none greater
 * before it and none smaller after it. The result means nothing once the environment has failed.
 */
double lof_select(LofEnv *env, double *values, int32_t count, int32_t position);

/* Interpolates between the two nearest values, as NumPy does. It reorders them; count >= 1. */
double lof_quantile(LofEnv *env, double *values, int32_t count, double fraction);

/* A new array of the positions of `values`, highest value first; equal ones keep their order. */
int32_t *lof_order_descending(LofEnv *env, const double *values, int32_t count);

#endif
