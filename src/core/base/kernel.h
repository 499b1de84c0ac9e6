/*
 * The inner loops. They are written once, in simd/, and compiled for each instruction set by
 * a kernel_*.c file. Filters may round differently from one set to another; nothing else does.
 */
#ifndef LOF_KERNEL_H
#define LOF_KERNEL_H

#include "core/base/env.h"

#define LOF_SHORT_LIST 128
#define LOF_RANK_STEP 8      /* keys that a sorting network takes at once */
#define LOF_NO_KEY INT32_MAX /* ranks after every key */

struct LofQuantized;
struct LofFloat4s;
struct LofGeometry;
struct LofLength;
struct LofNormalization;
struct LofPoints;
struct LofQueryBatch;
struct LofNeighborhood;
struct LofPanelPair;
struct LofRankings;
struct LofScaling;

typedef struct LofKernel {
    int lanes; /* floats in a vector */
    bool has_8_bit_product;
    int byte_run; /* see quantized.h; 0 if a vector is one run */

    /* Scales a row and brings it to unit length, unless it is zero. `unit` may be `values`. */
    struct LofLength (*direction)(const struct LofScaling *scaling, const double *values,
                                  int32_t dims, double *unit);

    /* Writes every lof_float4_value() of a row. */
    void (*widen)(const struct LofFloat4s *rows, size_t row, int32_t dims, double *values);

    /* Finds the box of points [begin, end). */
    void (*enclose)(const struct LofPoints *points, int32_t begin, int32_t end, int32_t dims,
                    double *box);

    /* Exact norms of the differences between `query` and the listed points. */
    void (*norms)(const struct LofGeometry *geometry, const double *query,
                  const struct LofPoints *points, const int32_t *ids, int32_t count, double *norms);

    /* As lof_list_sort(), for up to LOF_SHORT_LIST entries. */
    void (*sort)(int32_t *ids, double *distances, int32_t count);

    /* A value that at least `needed` of the keys, and not many more, do not exceed. */
    float (*threshold)(const float *keys, int32_t count, int32_t needed);

    /* Shortlists the neighbours of a batch of queries from the tree. */
    void (*walk)(struct LofQueryBatch *batch);

    /* The points of a leaf's block whose keys from a normalized query are within a bound. */
    uint64_t (*leaf_within)(const struct LofGeometry *geometry, const float *block,
                            const float *query, float bound);

    /*
     * Quantizes a point, or fills an unused slot if `coordinates` is NULL. The last two are scratch
     * space for lof_padded_dims() numbers; `values` starts as zeros.
     */
    void (*quantize)(struct LofQuantized *quantized, int32_t point,
                     const struct LofNormalization *normalization, const double *coordinates,
                     float *values, int32_t *integers);

    /* Lists the pairs that may be neighbours. Each point has a radius; -Infinity wants nothing. */
    void (*mark_pairs)(struct LofPanelPair *pair, const float *row_radii,
                       const float *column_radii);

    /* The same by fallback_scan.h's bound, with the greatest S that each row wants. */
    void (*scan_pairs)(struct LofPanelPair *pair, const float *bounds);

    /* Adds the pairs to the rows' rankings, and to the columns' if they are queries too. */
    void (*rank_pairs)(struct LofPanelPair *pair, const struct LofRankings *rankings);

    /*
     * For each of several levels, the sum over the neighbourhood of scale * weight * value, where
     * `values` has one for each point and level. With `reach`, a value is at least its point's
     * distance.
     */
    void (*level_sums)(const struct LofNeighborhood *neighborhood, const double *values, bool reach,
                       double scale, double *sums);
} LofKernel;

extern const LofKernel lof_kernel_baseline;
extern const LofKernel lof_kernel_avx2;
extern const LofKernel lof_kernel_avx512;

const LofKernel *lof_choose_kernel(LofIsa at_most);

#endif
