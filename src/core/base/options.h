/* The options of a scoring. The caller validates them and fills in defaults. */
#ifndef LOF_OPTIONS_H
#define LOF_OPTIONS_H

#include "core/base/method.h"
#include "core/base/rows.h"

#define LOF_MAX_ROWS 2000000000
#define LOF_MAX_DIMS 65536
#define LOF_MAX_K 1000000000

/* Values within this factor of each other are tied: distances, ranks and cuts alike. */
#define LOF_TIE (1 + 1e-10)

/* Stored models hold these numbers: add to the end of each list. */
typedef enum LofMetric {
    LOF_EUCLIDEAN,
    LOF_MANHATTAN,
    LOF_CHEBYSHEV,
    LOF_MINKOWSKI,
    LOF_COSINE,
    LOF_MAHALANOBIS,
    LOF_HAVERSINE, /* two columns: latitude in [-90, 90] and any longitude; LOF_SCALE_NONE only */
    LOF_METRIC_COUNT
} LofMetric;

typedef enum LofScale {
    LOF_SCALE_NONE,
    LOF_SCALE_STANDARD,
    LOF_SCALE_MINMAX,
    LOF_SCALE_ROBUST
} LofScale;

typedef enum LofMissing {
    LOF_MISSING_SKIP,
    LOF_MISSING_MEDIAN,
    LOF_MISSING_ERROR /* the caller raises it while it reads; the core skips */
} LofMissing;

typedef enum LofDuplicates {
    LOF_DUPLICATES_SPREAD,
    LOF_DUPLICATES_DISTINCT,
    LOF_DUPLICATES_INFINITE,
    LOF_DUPLICATES_AUTO
} LofDuplicates;

typedef enum LofDetector {
    LOF_DETECTOR_NEIGHBORS,
    LOF_DETECTOR_AUTO /* of the other options, it heeds `missing` and the last two */
} LofDetector;

typedef struct LofOptions {
    LofDetector detector;
    int32_t k;
    int32_t k_max; /* at least k; the score is the highest over k..k_max */
    LofMetric metric;
    double p; /* minkowski's exponent: 1 to Infinity */
    LofScale scale;
    LofMissing missing;
    LofDuplicates duplicates;
    LofMethod method;
    double threshold;     /* used when contamination is 0 */
    double contamination; /* 0, or in (0, 0.5] */
} LofOptions;

/* Fewer usable rows than this get no score. */
static inline int32_t lof_fewest_rows(const LofOptions *options)
{
    return options->k_max + 2;
}

#endif
