#include "core/approximate/best_found.h"

#include <stdlib.h>

#include "core/base/parallel.h"

#define LOCKS 1024

static int compare_keys(const void *a, const void *b)
{
    return (*(const LofKey *) a > *(const LofKey *) b) -
           (*(const LofKey *) a < *(const LofKey *) b);
}

void lof_sort_keys(LofKey *keys, int32_t count)
{
    qsort(keys, count, sizeof *keys, compare_keys);
}

static void clear_lists(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const LofBestFound *best = argument;
    for (int64_t i = begin * best->length; i < end * best->length; i++)
        best->keys[i] = LOF_UNUSED_KEY;
}

bool lof_best_create(LofEnv *env, LofBestFound *best, int32_t queries, int32_t length)
{
    *best = (LofBestFound){length, LOF_NEW(env, LofKey, ((size_t) queries * length)),
                           LOF_NEW(env, pthread_mutex_t, LOCKS)};
    for (int i = 0; best->locks && i < LOCKS; i++)
        pthread_mutex_init(&best->locks[i], NULL);
    return lof_parallel(env, queries, 2.0 * length, clear_lists, best);
}

void lof_best_free(LofEnv *env, const LofBestFound *best)
{
    lof_free(env, best->keys);
    lof_free(env, best->locks);
}

static void insert(LofKey *keys, int32_t length, LofKey key)
{
    int32_t place = length;
    while (place > 0 && keys[place - 1] > key)
        place--;
    if (place == length || (place > 0 && keys[place - 1] == key))
        return;
    memmove(keys + place + 1, keys + place, (length - place - 1) * sizeof *keys);
    keys[place] = key;
}

void lof_best_offer(const LofBestFound *best, int32_t query, int32_t point, double norm)
{
    pthread_mutex_lock(&best->locks[query % LOCKS]);
    insert(lof_best_keys(best, query), best->length, lof_key(norm, point));
    pthread_mutex_unlock(&best->locks[query % LOCKS]);
}

double lof_best_radius(const LofBestFound *best, int32_t query)
{
    pthread_mutex_lock(&best->locks[query % LOCKS]);
    LofKey last = lof_best_last(best, query);
    pthread_mutex_unlock(&best->locks[query % LOCKS]);
    return lof_key_ceiling(last);
}
