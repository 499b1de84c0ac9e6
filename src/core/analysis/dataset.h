/*
 * Rows made ready to search: rows -> space -> distinct points -> index -> neighbours. It knows
 * nothing of scores. It lives in its environment, borrows its rows, and may not be moved.
 */
#ifndef LOF_DATASET_H
#define LOF_DATASET_H

#include "core/approximate/approximate.h"
#include "core/knn/knn_graph.h"
#include "core/search/search.h"
#include "core/space/space.h"

typedef struct LofDataset {
    /* The caller sets these, and leaves the rest zeroed. */
    LofOptions options;
    LofRows rows;
    const struct LofDataset *reference; /* where the neighbours are: itself, but for new rows */

    uint8_t *status; /* a LofRowStatus for each row; never LOF_ROW_TOO_FEW */
    LofCounts counts;

    /* The rest is set only if there are enough rows. New rows have no space or index. */
    LofSpace space;
    LofRows embedded;
    LofDistinctPoints distinct;
    LofSearch search;
    LofCells *cells; /* NULL unless these take the place of the index */
    LofApproximate approximate;
} LofDataset;

/* Finds the distinct points. `overwritable` is as for lof_space_fit(). */
bool lof_dataset_build(LofEnv *env, LofDataset *data, double *overwritable);

static inline bool lof_dataset_has_points(const LofDataset *data)
{
    return data->distinct.points.count > 0;
}

/* The source of the points' neighbours among the reference's, which must be indexed. */
LofSource *lof_dataset_source(LofDataset *data);

/*
 * Indexes the points, and finds their neighbours among themselves. Where it matters, points that
 * differ by rounding alone are merged, which renumbers them.
 */
bool lof_dataset_knn(LofEnv *env, LofDataset *data, LofKnnGraph *knn);

#endif
