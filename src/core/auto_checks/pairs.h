/* Categories that depend on each other, and classes that do not go together. */
#ifndef LOF_AUTO_PAIRS_H
#define LOF_AUTO_PAIRS_H

#include "core/auto_features/block.h"

bool lof_pairs_fit(LofEnv *env, LofAutoModel *model, const Block *sample);

/* Sets the derived fields. */
bool lof_pair_index(LofEnv *env, const LofAutoModel *model, Pair *pair);

/* How many sampled rows have both classes. */
int32_t lof_pair_count(const Pair *pair, const int32_t classes[2]);

/* The other side's commonest class, given this side's. */
Cell lof_pair_commonest(const Pair *pair, int side, int32_t class);

/*
 * How many times less likely the other side's class is, given this side's, than it is in general.
 */
double lof_pair_odds(const LofAutoModel *model, const Pair *pair, const int32_t classes[2],
                     int side);

void lof_pair_judge(const LofAutoModel *model, const Pair *pair, const Block *block,
                    double *surprises);

#endif
