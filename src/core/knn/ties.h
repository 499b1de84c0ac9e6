/*
 * From a sentinel like 1e30, nearly every point is equally far, and so a neighbour. A search gives
 * such points as runs of ids, and sums over a run are shared among the queries that have it.
 */
#ifndef LOF_TIES_H
#define LOF_TIES_H

#include "core/knn/neighborhood.h"

#define LOF_KNOWN_SUMS 509

typedef struct LofRunSum {
    const double *values; /* NULL for the sum of the weights */
    double scale;
    int32_t begin;
    int32_t end;
    double sum;
} LofRunSum;

/* One worker's, for one pass. It starts zeroed. */
typedef struct LofTies {
    LofEnv *env;
    LofTiedRuns runs; /* of the neighbourhood at hand */
    LofRunSum known[LOF_KNOWN_SUMS];
} LofTies;

/* Merges into a sorted list the points of each run that is no farther than its last entry. */
bool lof_list_add_runs(LofEnv *env, LofList *list, LofTiedRuns runs);

/* Adds the runs' rows to those of a neighbourhood that has been described. */
void lof_count_tied_rows(const LofNeighborhood *neighborhood);

/* Adds the runs' part to the sums of LofKernel.level_sums. */
void lof_add_tied_sums(const LofNeighborhood *neighborhood, const double *values, bool reach,
                       double scale, double *sums);

/* The sum over the runs' rows of distance / unit, or of its square. */
double lof_tied_distances(const LofNeighborhood *neighborhood, int32_t level, double unit,
                          bool squares);

#endif
