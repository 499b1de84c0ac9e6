/*
 * For each query, the nearest points found so far. A list depends only on which points were offered
 * to it, and not on their order, so any thread may offer one at any time.
 */
#ifndef LOF_BEST_FOUND_H
#define LOF_BEST_FOUND_H

#include "core/base/env.h"
#include "core/base/numbers.h"

/*
 * A number from +0 up, to six digits, and then an id. Numbers that differ by rounding alone, as the
 * order of the rows can make them, so fall in the order of their ids.
 */
typedef uint64_t LofKey;

#define LOF_UNUSED_KEY UINT64_MAX
#define LOF_KEY_OFFSET 0x9E3779B9U /* keeps round numbers away from a step between keys */

static inline LofKey lof_key(double number, int32_t id)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits + LOF_KEY_OFFSET) >> 32 << 32 | (uint32_t) id;
}

static inline int32_t lof_key_id(LofKey key)
{
    return (int32_t) (key & INT32_MAX);
}

/* No number with this key, or a lower one, is greater. */
static inline double lof_key_ceiling(LofKey key)
{
    double number;
    uint64_t bits = key | UINT32_MAX;
    memcpy(&number, &bits, sizeof number);
    return isnan(number) ? INFINITY : number;
}

void lof_sort_keys(LofKey *keys, int32_t count);

typedef struct LofBestFound {
    int32_t length;
    LofKey *keys; /* of norms, in order; a list that is not full ends in LOF_UNUSED_KEY */
    pthread_mutex_t *locks;
} LofBestFound;

bool lof_best_create(LofEnv *env, LofBestFound *best, int32_t queries, int32_t length);
void lof_best_free(LofEnv *env, const LofBestFound *best);

void lof_best_offer(const LofBestFound *best, int32_t query, int32_t point, double norm);

/* A point beyond this norm would not enter the list. */
double lof_best_radius(const LofBestFound *best, int32_t query);

/* This and the next are for use while nothing is being offered. */
static inline LofKey *lof_best_keys(const LofBestFound *best, int32_t query)
{
    return best->keys + (size_t) query * best->length;
}

static inline LofKey lof_best_last(const LofBestFound *best, int32_t query)
{
    return lof_best_keys(best, query)[best->length - 1];
}

#endif
