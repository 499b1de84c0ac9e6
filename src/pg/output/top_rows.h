/* The rows with the highest scores. */
#ifndef LOF_PG_TOP_ROWS_H
#define LOF_PG_TOP_ROWS_H

#include "pg/runtime/compat.h"

#include "core/base/env.h"

/* As a limit: every flagged row, and no other. */
#define ALL_FLAGGED (-1)

typedef struct TopRows {
    int32 count;
    int32 *rows; /* highest score first, and equal ones as they were read */
} TopRows;

/* The limit that an argument named top asks for. */
int32 top_limit(NullableDatum top);

/* The results of these live in the environment. A score is NaN for a row that has none. */
TopRows top_rows(LofEnv *env, const double *scores, int32 count, int32 limit);
TopRows rows_above(LofEnv *env, const double *scores, int32 count, double cut);

#endif
