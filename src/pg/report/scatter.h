/* An SVG scatter plot of a sample of rows, with the highest scores ringed. */
#ifndef LOF_PG_SCATTER_H
#define LOF_PG_SCATTER_H

#include "pg/runtime/compat.h"

#include "pg/input/collect.h"
#include "pg/output/top_rows.h"

#define MAX_RINGS 20

typedef struct PlottedRows {
    Features *features;
    const double *scores; /* NaN for a row that is not to be drawn */
} PlottedRows;

typedef struct Scatter Scatter;

/* Copies what is to be drawn into the current context. At most MAX_RINGS are ringed. */
Scatter *scatter_sample(const PlottedRows *rows, TopRows ringed);

/* NULL if there is no row to draw. */
char *scatter_draw(const Scatter *scatter, LofEnv *env);

#endif
