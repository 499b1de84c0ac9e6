/* The two checks of a whole row, by its distances from prototypes, which are sampled rows. */
#ifndef LOF_AUTO_CLOUD_H
#define LOF_AUTO_CLOUD_H

#include "core/auto_features/block.h"

bool lof_cloud_fit(LofEnv *env, LofAutoModel *model, const Block *sample);

/*
 * Measures up to BLOCK_ROWS rows. Remoteness is the distance from ordinary rows. Isolation is the
 * local outlier factor: the distance from the nearest rows, over theirs from their own.
 */
void lof_cloud_measure(const LofAutoModel *model, const Block *block, double *remoteness,
                       double *isolation);

/* How much each feature adds to the distance from the block's first row to its nearest prototypes.
 */
void lof_cloud_attribute(const LofAutoModel *model, const Block *block, double *shares);

#endif
