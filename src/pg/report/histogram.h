/* An SVG histogram of scores, with the threshold. */
#ifndef LOF_PG_HISTOGRAM_H
#define LOF_PG_HISTOGRAM_H

#include "pg/runtime/compat.h"

#include "pg/runtime/memory.h"

typedef struct Histogram {
    ByteBuffer scores[2]; /* of the ordinary rows, then of the flagged ones */
    int64 count;
    int64 infinite;
    double lowest; /* of the finite scores */
    double highest;
    double cut; /* NaN if partitions differ in it */
} Histogram;

/* Freed with the current context. */
Histogram *histogram_create(void);

/* Adds a partition's scores, with NaN for none, and returns how many are above its cut. */
int32 histogram_add(Histogram *histogram, const double *scores, int32 count, double cut);

/* It must hold a score. */
char *histogram_draw(const Histogram *histogram);

#endif
