/* What DBSCAN and OPTICS start from: distinct points, their nearest others, and core distances. */
#ifndef LOF_CORES_H
#define LOF_CORES_H

#include "core/analysis/dataset.h"
#include "core/cluster/cluster.h"

typedef struct LofCores {
    LofDataset data;
    LofKnnGraph knn; /* k counts points, and is at least min_points - 1 */
    int32_t min_points;
    double radius;          /* eps, and what ties with it */
    double *core_distances; /* by point; Infinity unless it is a core */
} LofCores;

/*
 * Each neighbourhood has at least `least_k` points, if there are so many. With fewer than two
 * usable rows, the dataset has no points.
 */
bool lof_cores_find(LofEnv *env, LofCores *cores, const LofClustering *input, int32_t least_k);

static inline bool lof_is_core(const LofCores *cores, int32_t point)
{
    return cores->core_distances[point] < INFINITY;
}

#endif
