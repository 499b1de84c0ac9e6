/* Sorting networks that keep the smallest keys of each lane of a vector, in order. */
#ifndef LOF_SIMD_NETWORK_H
#define LOF_SIMD_NETWORK_H

static const uint8_t sort_8[][2] = {{0, 2}, {1, 3}, {4, 6}, {5, 7}, {0, 4}, {1, 5}, {2, 6},
                                    {3, 7}, {0, 1}, {2, 3}, {4, 5}, {6, 7}, {2, 4}, {3, 5},
                                    {1, 4}, {3, 6}, {1, 2}, {3, 4}, {5, 6}};

LOF_INLINE void order_pair(Ints *low, Ints *high)
{
    Ints least = min_ints(*low, *high);
    *high = max_ints(*low, *high);
    *low = least;
}

/* Batcher's odd-even merge of two sorted halves. */
LOF_INLINE void merge_halves(Ints keys[2 * LOF_RANK_STEP])
{
    UNROLLED
    for (int gap = LOF_RANK_STEP; gap > 0; gap /= 2) {
        UNROLLED
        for (int i = 0; i < 2 * LOF_RANK_STEP; i++) {
            if (i + gap < 2 * LOF_RANK_STEP && (gap == LOF_RANK_STEP || (i & gap)))
                order_pair(&keys[i], &keys[i + gap]);
        }
    }
}

/* The new keys are the second half of `keys`. Each step keeps the lower half and hands on one. */
LOF_INLINE void insert_keys(Ints *best, int32_t depth, Ints keys[2 * LOF_RANK_STEP])
{
    Ints *fresh = keys + LOF_RANK_STEP;
    _Pragma("GCC unroll 32") for (size_t i = 0; i < sizeof sort_8 / sizeof *sort_8; i++)
        order_pair(&fresh[sort_8[i][0]], &fresh[sort_8[i][1]]);
    for (const Ints *end = best + depth; best < end; best += LOF_RANK_STEP) {
        UNROLLED
        for (int i = 0; i < LOF_RANK_STEP; i++)
            keys[i] = best[i];
        merge_halves(keys);
        UNROLLED
        for (int i = 0; i < LOF_RANK_STEP; i++)
            best[i] = keys[i];
    }
}

#endif
