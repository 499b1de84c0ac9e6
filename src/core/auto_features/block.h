/* The features of some rows, one array for each, as all checks read them. */
#ifndef LOF_AUTO_BLOCK_H
#define LOF_AUTO_BLOCK_H

#include "core/auto_features/facets.h"

/* The most rows that are scored at once. */
#define BLOCK_ROWS 64

typedef struct Block {
    int32_t count;
    int32_t stride;
    double *values; /* numbers, NaN for NULL, or positions of classes */
    double *logs;   /* numbers on their logarithmic scales */
} Block;

static inline double *values_of(const Block *block, int32_t feature)
{
    return block->values + (size_t) feature * block->stride;
}

static inline double *logs_of(const Block *block, int32_t feature)
{
    return block->logs + (size_t) feature * block->stride;
}

static inline double *scaled_of(const Block *block, int32_t feature, bool is_logarithmic)
{
    return is_logarithmic ? logs_of(block, feature) : values_of(block, feature);
}

/* A view of up to `most` rows, from a position on. */
static inline Block block_from(const Block *block, int64_t position, int64_t most)
{
    return (Block){(int32_t) LOF_MIN(block->count - position, most), block->stride,
                   block->values + position, block->logs + position};
}

/* Takes one allocation, `values`. */
bool lof_block_open(LofEnv *env, const LofAutoModel *model, int32_t capacity, Block *block);

/* These two fill a block. The second needs the features' profiles. */
void lof_block_read(const LofAutoModel *model, Rows rows, Block *block);
void lof_block_take_logs(const LofAutoModel *model, Block *block);

#endif
