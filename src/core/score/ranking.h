/* What a score means among the others: its rank, its probability, and whether it is flagged. */
#ifndef LOF_RANKING_H
#define LOF_RANKING_H

#include "core/score/scores.h"

/* New rows are held to the calibration of their reference. */
typedef struct LofCalibration {
    double ordinary; /* the method's score for a row like its neighbours, or else the median */
    double cut;      /* a higher score is flagged */
} LofCalibration;

typedef struct LofRanking {
    int32_t *ranks;
    LofCalibration calibration;
} LofRanking;

/* `reference` is NULL unless the queries are new rows. */
bool lof_ranking_compute(LofEnv *env, LofRanking *ranking, const LofKnnGraph *knn,
                         const LofScores *scores, const int32_t *weights,
                         const LofCalibration *reference);

/* Everything but the status. */
LofDetail lof_query_detail(const LofKnnGraph *knn, const LofScores *scores,
                           const LofRanking *ranking, int32_t query);

#endif
