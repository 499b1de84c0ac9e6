/* Finds rows that are exact copies of each other. */
#ifndef LOF_COPIES_H
#define LOF_COPIES_H

#include "core/space/columns.h"

/* A new array that gives, for each row, the first row equal to it; -1 for a missing row. */
int32_t *lof_first_copies(LofEnv *env, const LofColumns *columns);

/* The same for equal rows, on any machine. */
uint64_t lof_hash_values(const double *values, int32_t dims);

#endif
