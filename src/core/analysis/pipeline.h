/* The inside of an analysis, for the parts of the core that build on one. */
#ifndef LOF_PIPELINE_H
#define LOF_PIPELINE_H

#include "core/analysis/analysis.h"
#include "core/score/ranking.h"
#include "core/search/search.h"
#include "core/space/space.h"

struct LofAnalysis {
    LofOptions options;
    LofRows rows;
    uint8_t *status; /* a LofRowStatus for each row; never LOF_ROW_TOO_FEW */
    LofCounts counts;

    /* Where the neighbours are: this analysis itself, unless its rows are new rows. */
    const LofAnalysis *reference;

    /* The rest is set only if some row has a score. New rows have no space or index. */
    LofSpace space;
    LofDistinctPoints distinct;
    LofIndex index;
    LofSearch search;
    LofKnnGraph knn;
    LofFitted against; /* the reference's points, as these rows were compared with them */
    LofScores scores;
    LofRanking ranking;

    struct LofNeighborRows *neighbor_rows; /* made on first use */
};

/* A row's point, or -1 if it has no score. */
static inline int32_t lof_row_point(const LofAnalysis *analysis, int32_t row)
{
    return analysis->scores.scores ? analysis->distinct.point_of_row[row] : -1;
}

#endif
