/* The inside of an analysis, for the parts of the core that build on one. */
#ifndef LOF_PIPELINE_H
#define LOF_PIPELINE_H

#include "core/analysis/analysis.h"
#include "core/analysis/dataset.h"
#include "core/score/scores.h"

struct LofAnalysis {
    LofDataset data;
    const LofAnalysis *reference; /* the analysis of data.reference */

    /* The rest is set only if some row has a score. */
    LofKnnGraph knn;
    LofFitted against; /* the reference's points, as these rows were compared with them */
    LofScores scores;
    LofRanking ranking;

    struct LofNeighborRows *neighbor_rows; /* made on first use */
};

/* A row's point, or -1 if it has no score. */
static inline int32_t lof_row_point(const LofAnalysis *analysis, int32_t row)
{
    return analysis->scores.scores ? analysis->data.distinct.point_of_row[row] : -1;
}

#endif
