/* Every query's score under a method: the highest over the levels. */
#ifndef LOF_SCORES_H
#define LOF_SCORES_H

#include "core/knn/knn_graph.h"
#include "core/score/ranking.h"

/* What new rows are measured against. The arrays are by point and level, and padded. */
typedef struct LofFitted {
    const double *k_distances;
    double *densities; /* `unit` / size, or the size, as the method compares; or NULL */
    double unit;
    double *spreads; /* for each level, if the scores are probabilities */
} LofFitted;

typedef struct LofScores {
    double *scores;
    int32_t *levels;    /* the lowest that gives the score; NULL if there is only one */
    int32_t *neighbors; /* rows in the neighbourhood at that level */
    LofFitted fitted;
} LofScores;

/* `weights` gives the rows at each query, or is NULL. */
bool lof_scores_compute(LofEnv *env, LofScores *scores, const LofKnnGraph *knn,
                        const int32_t *weights);

/* Searches for neighbourhoods that have been prepared, and scores each as it is found. */
bool lof_score_new_rows(LofEnv *env, LofScores *scores, LofKnnGraph *knn,
                        const LofFitted *reference);

/* Where there is only one point, gives it a size for new rows to be judged by. */
bool lof_fit_single_point(LofEnv *env, LofFitted *fitted, const LofOptions *options, double size);

static inline int32_t lof_best_level(const LofScores *scores, int32_t query)
{
    return scores->levels ? scores->levels[query] : 0;
}

/* Everything but the status. */
LofDetail lof_query_detail(const LofKnnGraph *knn, const LofScores *scores,
                           const LofRanking *ranking, int32_t query);

#endif
