/* Every query's score under a method: the highest over the levels. */
#ifndef LOF_SCORES_H
#define LOF_SCORES_H

#include "core/knn/knn_graph.h"

/* What new rows are measured against. The arrays are by point and level, and padded. */
typedef struct LofFitted {
    const double *k_distances;
    double *densities; /* see lof_size_to_density(); NULL under the kNN methods */
    double unit;
    double *loop_spreads; /* for each level, under LoOP */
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

/* Gives the only point that there is a neighbourhood of this size, for new rows to be judged by.
 */
bool lof_fit_lone_point(LofEnv *env, LofFitted *fitted, const LofOptions *options, double size);

/* A new array of each level's root mean square. `deviations` is by query and level. */
double *lof_loop_spreads(LofEnv *env, const double *deviations, const int32_t *weights,
                         int32_t count, size_t levels);

static inline int32_t lof_best_level(const LofScores *scores, int32_t query)
{
    return scores->levels ? scores->levels[query] : 0;
}

/* The inverse of a query's size at its best level, or NaN under the kNN methods. */
double lof_density(const LofScores *scores, const LofOptions *options, int32_t query);

#endif
