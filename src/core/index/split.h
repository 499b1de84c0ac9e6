/* Where a node of the tree is cut in two. */
#ifndef LOF_SPLIT_H
#define LOF_SPLIT_H

#include "core/index/tree.h"

#define LOF_LEAST_LEAF 24

typedef struct LofSplitter {
    LofEnv *env;
    LofTree *tree;
    LofRows values;  /* what the tree's `rows` refer to */
    int32_t *spare;  /* one place for each point */
    double *moments; /* 2 * dims for each worker, and a cache line */
} LofSplitter;

/* Makes room to split `count` points. */
void lof_splitter_prepare(LofSplitter *splitter, int32_t count);
void lof_splitter_free(LofSplitter *splitter);

/* Moves the left child's rows to the front of a node larger than a leaf, and counts them. */
int32_t lof_split(const LofSplitter *splitter, const LofNode *node, int depth, int worker);

#endif
