/* The rows that go into a scoring, and what comes out for each. */
#ifndef LOF_ROWS_H
#define LOF_ROWS_H

#include <stdbool.h>
#include <stdint.h>

/* Rows of this many columns may be held in float4. */
#define LOF_NARROWEST_FLOAT4S 33
#define LOF_WIDEST_FLOAT4S 4096

/* space/float4_rows.h reads these. Only an analysis takes them, and not under mahalanobis. */
typedef struct LofFloat4s {
    const float *values;
    const struct LofDirections *directions; /* set by the core, under cosine */
} LofFloat4s;

/* Row after row. NaN is a missing value; no value is infinite. */
typedef struct LofRows {
    const double *values;
    int32_t count;
    int32_t dims;       /* at least 1 */
    LofFloat4s float4s; /* in place of `values`, if that is NULL */
} LofRows;

typedef enum LofRowStatus {
    LOF_ROW_OK,
    LOF_ROW_FILLED,
    LOF_ROW_MISSING,
    LOF_ROW_TOO_FEW, /* usable, but fewer than k_max + 2 rows are */
    LOF_ROW_POOLED   /* scored with the help of other groups */
} LofRowStatus;

typedef struct LofCounts {
    int32_t usable; /* filled rows included */
    int32_t filled;
    int32_t missing;
    bool too_few;
} LofCounts;

/* Only status is set for a row that has no score. */
typedef struct LofDetail {
    double score;
    double k_distance; /* this, lrd and neighbors are those of the k that gave the score */
    double lrd;        /* NaN under the kNN methods, which have no density */
    double probability;
    int32_t neighbors; /* rows in the neighbourhood; 0 for a score that rests on none */
    int32_t copies;    /* other rows at the same place */
    int32_t rank;
    bool is_outlier;
    uint8_t status;   /* a LofRowStatus */
    uint16_t padding; /* named, so that it is zeroed */
} LofDetail;

#endif
