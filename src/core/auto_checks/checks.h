/* The checks that point at one or two features of a row, numbered. */
#ifndef LOF_AUTO_CHECKS_H
#define LOF_AUTO_CHECKS_H

#include "core/auto_features/block.h"

/* The features' own checks come first, then the rules', then the pairs'. */
static inline int32_t first_rule_check(const LofAutoModel *model)
{
    return model->feature_count;
}

static inline int32_t first_pair_check(const LofAutoModel *model)
{
    return first_rule_check(model) + model->rule_count;
}

static inline int32_t check_count(const LofAutoModel *model)
{
    return first_pair_check(model) + model->pair_count;
}

/* These two take a check of their own sort. */
static inline const Rule *rule_of(const LofAutoModel *model, int32_t check)
{
    return &model->rules[check - first_rule_check(model)];
}

static inline const Pair *pair_of(const LofAutoModel *model, int32_t check)
{
    return &model->pairs[check - first_pair_check(model)];
}

/* Runs one check on up to BLOCK_ROWS rows. */
void lof_check(const LofAutoModel *model, int32_t check, const Block *block, double *surprises);

#endif
