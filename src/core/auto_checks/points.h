/* Whole rows as points of a few axes, in which distance has a meaning. */
#ifndef LOF_AUTO_POINTS_H
#define LOF_AUTO_POINTS_H

#include "core/auto_features/block.h"

/* How many axes the model's features call for: a multiple of 8, or 0 if they are too few. */
int32_t lof_points_axes(const LofAutoModel *model, const Cloud *cloud);

/* For up to BLOCK_ROWS rows: the logarithm of how much rarer their classes are than the commonest.
 */
void lof_points_rarity(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                       double *rarities);

/* Writes the point of each of as many rows, one after another, with or without their classes. */
void lof_points_embed(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                      bool has_classes, float *points);

/* Shares out a whitened difference from the first row of a block among the features. */
void lof_points_attribute(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                          const float *difference, double *shares);

#endif
