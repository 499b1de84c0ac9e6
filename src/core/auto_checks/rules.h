/* Rules say what a number should be, given the rest of its row. */
#ifndef LOF_AUTO_RULES_H
#define LOF_AUTO_RULES_H

#include "core/auto_features/block.h"

/* The fewest rows with which a class may lie far from the rest of a column. */
#define LEAST_EXCUSED 12

/*
 * Gives each number up to four rules: two by relations to other numbers, one by a tree of
 * conditions, and one by the category that says most about it. One more may excuse far values: by
 * group in a pooled model, and otherwise by a category that accounts for them. It leaves NULLs in
 * place of the numbers that are far out in their columns.
 */
bool lof_rules_fit(LofEnv *env, LofAutoModel *model, const Block *rows);

/* Sets each feature's `excuse`, and each rule's `is_loose`. */
void lof_rules_index(LofAutoModel *model);

/* Finds each row's prediction, on the relation's scale, and segment. */
void lof_rule_place(const LofAutoModel *model, const Rule *rule, const Block *block,
                    double *predictions, int32_t *segments);

/* The value of the target that has a residual of this much from a prediction. */
double lof_rule_value(const LofAutoModel *model, const Rule *rule, double prediction,
                      double residual);

/* An exact relation allows for rounding and no more, which is a deviation of 1. */
double lof_rule_exact_deviation(const LofAutoModel *model, const Rule *rule, double value,
                                double residual);

/* For up to BLOCK_ROWS rows. It also finds their segments, whose `most_surprise` it ignores. */
void lof_rule_judge(const LofAutoModel *model, const Rule *rule, const Block *block,
                    double *surprises, int32_t *segments);

#endif
