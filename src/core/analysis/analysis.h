/*
 * The pipeline: rows -> space -> weighted points -> neighbourhoods -> scores.
 *
 * An analysis lives in its environment and borrows its rows: keep both until its last use.
 */
#ifndef LOF_ANALYSIS_H
#define LOF_ANALYSIS_H

#include "core/base/env.h"
#include "core/base/options.h"

typedef struct LofAnalysis LofAnalysis;

typedef struct LofNeighbor {
    int32_t row;
    double distance;
    double reach_distance;
} LofNeighbor;

LofAnalysis *lof_analyse(LofEnv *env, const LofRows *rows, const LofOptions *options);

/* Saves a copy under cosine, by overwriting the rows. It cannot then be explained or stored. */
LofAnalysis *lof_analyse_in_place(LofEnv *env, const LofRows *rows, const LofOptions *options);

/*
 * Scores rows as new rows to an analysis of rows with as many columns, which stays as it is and
 * may live in another environment. Its scaling, medians and cut apply, so it
 * must be ranked first if the result will be. Neighbours and copies are among its rows.
 */
LofAnalysis *lof_analyse_against(LofEnv *env, const LofAnalysis *reference, const LofRows *rows);

LofCounts lof_counts(const LofAnalysis *analysis);

/* Writes each row's score, or NaN where it has none. */
bool lof_row_scores(LofEnv *env, const LofAnalysis *analysis, double *scores);

/* Adds ranks, probabilities and the cut, which the next three functions need. */
bool lof_rank_rows(LofEnv *env, LofAnalysis *analysis);
LofDetail lof_row_detail(const LofAnalysis *analysis, int32_t row);
bool lof_row_details(LofEnv *env, const LofAnalysis *analysis, int32_t first, int32_t count,
                     LofDetail *details);

/* A row is flagged when its score is above this. */
double lof_cut(const LofAnalysis *analysis);

/*
 * A row's neighbours, nearest first and then by row; none if it has no score. The list is valid
 * until the next call on this analysis.
 */
bool lof_row_neighbors(LofEnv *env, LofAnalysis *analysis, int32_t row,
                       const LofNeighbor **neighbors, int32_t *count);

#endif
