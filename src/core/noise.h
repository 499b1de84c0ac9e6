/* Points that differ by rounding noise alone, and so are copies. */
#ifndef LOF_NOISE_H
#define LOF_NOISE_H

#include "columns.h"
#include "hoods.h"
#include "places.h"

/*
 * If noise sets some k-distance, returns leaders for lof_places_build() that merge all such copies
 * among neighbours. Otherwise, or on failure, NULL. `columns` are the rows that `places` came from.
 */
int32_t *lof_merge_noise(LofEnv *env, const LofPlaces *places, const LofHoods *hoods,
                         const LofColumns *columns);

/* The steps of that, for points that are kept in another way. */
typedef struct LofNoise {
    const LofGeometry *geometry;
    const LofPoints *points;
    const LofColumns *columns;
    const double *box; /* lowest coordinates, then highest; NULL to have it found */

    LofEnv *env;

    /* A tolerance starts from the column's whole range. Quartiles are found only if it matters. */
    double *tolerances;
    bool *is_final;

    int32_t *parents; /* a forest, in which each tree is one group of copies */
    pthread_mutex_t lock;
} LofNoise;

/* Completes a LofNoise that has its first four fields, and is otherwise zero. */
bool lof_noise_begin(LofEnv *env, LofNoise *noise);

/* A distance that no two copies exceed. */
double lof_noise_reach(const LofNoise *noise);

/* Whether two points differ by noise alone. `other` may be -1, for none. */
bool lof_noise_are_copies(LofNoise *noise, int32_t point, int32_t other);

/* Puts each point in a group of its own, for the next three functions. */
bool lof_noise_begin_merge(LofNoise *noise);

/* These join those that are copies. `b` may be -1. The second is a LofHoodVisitor. */
void lof_noise_join(LofNoise *noise, int32_t a, int32_t b);
void lof_noise_join_neighbors(void *context, int worker, const LofHood *hood);

int32_t lof_noise_leader(LofNoise *noise, int32_t point);

#endif
