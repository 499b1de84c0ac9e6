/* Sorts a short list, unless a search has left it in order. */
#ifndef LOF_SIMD_SORT_H
#define LOF_SIMD_SORT_H

enum {
    RANK_VECTORS = 3,
    RANK_STEP = RANK_VECTORS * DOUBLES
};

/* Counts, for each entry, those before it: no branch depends on the data. */
__attribute__((noinline)) static void sort_by_counting(int32_t *ids, double *distances,
                                                       int32_t count)
{
    /* A key is the distance with the id in its low bits, so no two are equal. */
    double keys[LOF_SHORT_LIST + RANK_STEP];
    double unsorted[LOF_SHORT_LIST + RANK_STEP];
    int32_t unsorted_ids[LOF_SHORT_LIST + RANK_STEP];
    int64_t ranks[LOF_SHORT_LIST + RANK_STEP];
    typedef int32_t HalfInts __attribute__((vector_size(VECTOR_BYTES / 2)));
    for (int32_t i = 0; i < count; i += DOUBLES) {
        HalfInts id;
        memcpy(&id, ids + i, sizeof id);
        memcpy(unsorted_ids + i, &id, sizeof id);
        Doubles distance = load_doubles(distances + i);
        store_doubles(unsorted + i, distance);
        Longs high_bits = (Longs) distance & (INT64_MAX - INT32_MAX);
        store_doubles(keys + i, (Doubles) (high_bits | __builtin_convertvector(id, Longs)));
    }
    for (int32_t i = 0; i < count; i += RANK_STEP) {
        Longs before[RANK_VECTORS] = {0};
        for (int32_t j = 0; j < count; j++) {
            UNROLLED
            for (size_t v = 0; v < RANK_VECTORS; v++)
                before[v] = count_below(before[v], all_doubles(keys[j]),
                                        load_doubles(keys + i + v * DOUBLES));
        }
        memcpy(ranks + i, before, sizeof before);
    }
    for (int32_t i = 0; i < count; i++) {
        ids[ranks[i]] = unsorted_ids[i];
        distances[ranks[i]] = unsorted[i];
    }

    /* Distances that differ in their low bits alone are still in the order of their ids. */
    for (int32_t i = 1; i < count; i++) {
        double distance = distances[i];
        if (__builtin_expect(distance >= distances[i - 1], true))
            continue;
        int32_t id = ids[i];
        int32_t j = i;
        for (; j > 0 && distances[j - 1] > distance; j--) {
            distances[j] = distances[j - 1];
            ids[j] = ids[j - 1];
        }
        distances[j] = distance;
        ids[j] = id;
    }
}

static void sort_short_list(int32_t *ids, double *distances, int32_t count)
{
    int32_t rising = 1;
    while (rising < count && distances[rising - 1] < distances[rising])
        rising++;
    if (rising < count)
        sort_by_counting(ids, distances, count);
}

#endif
