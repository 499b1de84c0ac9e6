/* Whole inputs, rows and options together, for property tests. */
#ifndef TEST_INPUTS_H
#define TEST_INPUTS_H

#include "data.h"

typedef struct Input {
    Table table;
    LofOptions options;
    Table new_rows; /* scored against the table, if there are any */
} Input;

/* Plain LOF under the Euclidean metric. */
LofOptions plain_options(int k);

/* Names the case after its shape, size and options. */
void describe_input(const Input *input, const char *shape);

Input plain_input(Random *random, const Shape *shape, int count, int dims, int k);

/*
 * Any options and a shape that suits them, with about as many rows as asked. Consecutive seeds go
 * through every metric, duplicates policy and scale, and every method that takes new rows.
 */
Input any_input(Random *random, int count, int most_dims);

void add_new_rows(Random *random, Input *input, int count);

#endif
