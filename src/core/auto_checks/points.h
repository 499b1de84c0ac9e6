/* Whole rows as points of a few axes, in which distance has a meaning. */
#ifndef LOF_AUTO_POINTS_H
#define LOF_AUTO_POINTS_H

#include "core/auto_features/block.h"

/* How many axes the model's features call for: a multiple of 8, or 0 if they are too few. */
int32_t lof_points_axes(const LofAutoModel *model, const Cloud *cloud);

/* Writes the point of each of up to BLOCK_ROWS rows, one after another. */
void lof_points_embed(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                      float *points);

/* Shares out a whitened difference from the first row of a block among the features. */
void lof_points_attribute(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                          const float *difference, double *shares);

#endif
