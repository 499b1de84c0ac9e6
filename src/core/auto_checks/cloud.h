/* The two checks of a whole row, by its distances from prototypes, which are sampled rows. */
#ifndef LOF_AUTO_CLOUD_H
#define LOF_AUTO_CLOUD_H

#include "core/auto_features/block.h"

/* Completes a cloud that has `is_local`. */
bool lof_cloud_fit(LofEnv *env, const LofAutoModel *model, const Block *sample, Cloud *cloud);

/*
 * Measures up to BLOCK_ROWS rows. Remoteness is the distance from ordinary rows. Isolation is the
 * local outlier factor: the distance from the nearest rows, over theirs from their own. Unless
 * `has_classes`, each row is taken to have the commonest class of every category.
 */
void lof_cloud_measure(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                       bool has_classes, double *measures);

/*
 * How much each feature adds to the distance from the block's first row to its nearest prototypes.
 */
void lof_cloud_attribute(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                         double *shares);

/* What measuring one row costs, in nanoseconds. */
static inline double cloud_cost(const Cloud *cloud)
{
    return 0.05 * cloud->layers * LANES * cloud->axes;
}

#endif
