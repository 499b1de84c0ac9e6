/* A regression tree that parts rows by the level and by the spread of a number. */
#ifndef LOF_AUTO_TREE_H
#define LOF_AUTO_TREE_H

#include "core/auto_features/block.h"

#define BINS 32 /* and one more, for NULL and for rare classes */

/* A feature that a tree may split on. */
typedef struct Condition {
    int32_t feature;
    bool is_category;
    int32_t bin_count;
    const double *values; /* of each row of the sample */
    uint8_t *bins;        /* of each row of the sample */
} Condition;

/* Completes a condition that has `feature`, `is_category` and room in `bins`. */
void lof_condition_bin(Condition *condition, const double *values, int32_t count);

/* Sets a rule's nodes, depth and count of segments. Residuals that are NaN take no part. */
bool lof_tree_grow(LofEnv *env, const Condition *const *conditions, int32_t condition_count,
                   const double *residuals, int32_t count, Rule *rule);

/* Finds each row's leaf, or the node at which a NULL bars its way. */
void lof_tree_descend(const LofAutoModel *model, const Rule *rule, const Block *block,
                      const double *predictions, int32_t *leaves);

#endif
