/* Approximate selection: counts the keys under a vector of evenly spaced pivots at once. */
#ifndef LOF_SIMD_THRESHOLD_H
#define LOF_SIMD_THRESHOLD_H

#define SPARE_KEYS 3 /* a threshold that lets this many extra keys through is good enough */

LOF_INLINE Ints count_keys(const float *keys, int32_t count, Floats pivots)
{
    Ints counts[4] = {0};
    int32_t i = 0;
    for (; i + 4 <= count; i += 4) {
        UNROLLED
        for (int j = 0; j < 4; j++)
            counts[j] = count_at_most(counts[j], all_floats(keys[i + j]), pivots);
    }
    for (; i < count; i++)
        counts[0] = count_at_most(counts[0], all_floats(keys[i]), pivots);
    return (counts[0] + counts[1]) + (counts[2] + counts[3]);
}

/* Lowers `high`, which at least `needed` of the keys do not exceed, toward `low` >= 0. */
LOF_INLINE float lower_threshold(const float *keys, int32_t count, int32_t needed, float low,
                                 float high)
{
    Floats steps = __builtin_convertvector(lane_numbers() + 1, Floats) * (1.0F / (FLOATS + 1));
    int32_t through = count;
    while (through > needed + SPARE_KEYS && high - low > high / 1024 + FLT_MIN) {
        float pivots[FLOATS + 2];
        int32_t counts[FLOATS + 1];
        Floats pivot = low + (high - low) * steps;
        Ints counted = count_keys(keys, count, pivot);
        pivots[0] = low;
        store_floats(pivots + 1, pivot);
        pivots[FLOATS + 1] = high;
        store_ints(counts, counted);
        counts[FLOATS] = through;

        /* The sign of the surplus survives the conversion, however large the counts. */
        Floats surplus = __builtin_convertvector(counted - needed, Floats);
        int enough = __builtin_ctz(bits_at_most(all_floats(0), surplus) | 1U << FLOATS);
        low = pivots[enough];
        high = pivots[enough + 1];
        through = counts[enough];
    }
    return high;
}

LOF_INLINE float largest_lane(Floats vector)
{
    UNROLLED
    for (int half = FLOATS / 2; half > 0; half /= 2)
        vector = max_floats(swap_lanes(vector, half), vector);
    return vector[0];
}

/* `keys` is padded. */
LOF_INLINE float largest_key(const float *keys, int32_t count)
{
    Floats largest = {0};
    for (int32_t i = 0; i < count; i += FLOATS) {
        Ints present = lane_numbers() < count - i;
        largest = max_floats((Floats) ((Ints) load_floats(keys + i) & present), largest);
    }
    return largest_lane(largest);
}

static float threshold_of_keys(const float *keys, int32_t count, int32_t needed)
{
    /* Distances in many dimensions crowd together, so the pivots start from the lowest. */
    Floats lowest = all_floats(keys[0]);
    for (int32_t i = 0; i + FLOATS <= count; i += FLOATS)
        lowest = min_floats(load_floats(keys + i), lowest);
    return lower_threshold(keys, count, needed, -largest_lane(-lowest), largest_key(keys, count));
}

#endif
