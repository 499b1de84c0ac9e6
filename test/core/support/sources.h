/* For tests of the other sources of neighbours, which are held to the batch pipeline. */
#ifndef TEST_SOURCES_H
#define TEST_SOURCES_H

#include "faults.h"
#include "verify.h"

/* Whether two scores differ by no more than the order of their sums can explain. */
bool scores_match(const LofOptions *options, double got, double want);

void check_scores(const LofOptions *options, const double *got, const double *want, int count);

/* Returns true. */
bool digest_scores(uint64_t *digest, const double *scores, int count);

/* Any method, policy and range of k, on rows that bare Euclidean distances describe in full. */
Input euclidean_input(Random *random, int count);
double euclidean_distance(const Table *table, int a, int b);

/* Who is whose neighbour, and how far away: count x count values, NaN for a row that is none. */
typedef struct Adjacency {
    int count;
    double *distances;
} Adjacency;

Adjacency new_adjacency(int count);

static inline double *adjacency_at(const Adjacency *adjacency, int row, int neighbor)
{
    return &adjacency->distances[(size_t) row * adjacency->count + neighbor];
}

/*
 * A method straight from its definition, with the longest distance as the k-distance and the sum
 * of them all as the kNN weight. No size may be 0. A row that is not `scored` gets NaN.
 */
double *adjacency_scores(const Adjacency *adjacency, LofMethod method, const bool *scored);

#endif
