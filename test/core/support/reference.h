/*
 * The definitions, by brute force. It shares no code with the core, measures every pair of rows,
 * and never collapses copies. Its memory lasts until the case ends.
 */
#ifndef TEST_REFERENCE_H
#define TEST_REFERENCE_H

#include "reference_space.h"

typedef struct RefNeighbor {
    int row;
    Real distance;
} RefNeighbor;

/* The rows around one row, nearest first and then by row, as far as k_max reaches. */
typedef struct RefList {
    RefNeighbor *items;
    int count;
    int copies;
    bool undecided;         /* for a new row, which affects no other */
    Real nearest_different; /* 0 if there is none */
} RefList;

/* One row at one k. Its neighbours are the first `size` of its list. */
typedef struct RefFit {
    int size;
    bool spread;    /* each neighbour counts as k_distance away */
    bool is_inlier; /* as a pile is, whatever its neighbours */
    Real k_distance;
    Real extent; /* 1 / density: the mean reach, the mean distance, sigma, or COF's chain */
    double score;
} RefFit;

typedef struct Reference {
    const struct Reference *fitted; /* where the neighbours come from: itself, or an earlier one */
    RefSpace space;
    RefPoints points;
    LofCounts counts;
    int *place; /* the first row at the same place */
    int places;
    int largest_pile;
    RefFit single_place_fit; /* what new rows take a reference at one place to be; else zeros */
    double *quartile_ranges;
    int *variants; /* at each place, the different rows that were merged there */
    RefList *lists;
    RefFit *fits;
    Real *loop_norms; /* nPLOF at each k */

    /* Rounding could tip a tie or a merge either way, so there is no single right answer. */
    bool undecided;
    double tolerance; /* the relative error that float8 arithmetic may leave in a distance */
} Reference;

static inline bool ref_is_knn(LofMethod method)
{
    return method == LOF_METHOD_KNN || method == LOF_METHOD_KNN_WEIGHT;
}

Reference *ref_analyse(const LofRows *rows, const LofOptions *options);
Reference *ref_analyse_against(const Reference *fitted, const LofRows *rows);

LofRowStatus ref_status(const Reference *reference, int row);
bool ref_scored(const Reference *reference, int row);

/* The highest over k..k_max, or NaN. */
double ref_score(const Reference *reference, int row);

RefFit *ref_fit(const Reference *reference, int row, int k);

/* A row's i-th neighbour at k. */
Real ref_neighbor_distance(const Reference *reference, int row, int k, int i);
Real ref_neighbor_reach(const Reference *reference, int row, int k, int i);

#endif
