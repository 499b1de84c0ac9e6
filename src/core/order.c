#include "order.h"

#include <string.h>

#include "numbers.h"
#include "parallel.h"

#define STRETCH (1 << 20) /* values between checkpoints */
#define DIGIT_BITS 11
#define FEW 48

/* Moves the values below the pivot (or not above it) to the front, with no branch on them. */
LOF_INLINE int32_t move_to_front(LofEnv *env, double *values, int32_t count, double pivot,
                                 bool with_equal)
{
    int32_t moved = 0;
    for (int32_t i = 0; i < count && (i == 0 || lof_checkpoint(env));) {
        for (int32_t end = i + LOF_MIN(count - i, STRETCH); i < end; i++) {
            double value = values[i];
            values[i] = values[moved];
            values[moved] = value;
            moved += with_equal ? value <= pivot : value < pivot;
        }
    }
    return moved;
}

static double random_pivot(const double *values, int32_t count, uint64_t *state)
{
    double picks[3];
    for (int i = 0; i < 3; i++) {
        *state = *state * UINT64_C(6364136223846793005) + 1;
        picks[i] = values[((*state >> 32) * (uint64_t) count) >> 32];
    }
    double low = LOF_MIN(picks[0], picks[1]);
    double high = LOF_MAX(picks[0], picks[1]);
    return LOF_CLAMP(picks[2], low, high);
}

double lof_select(LofEnv *env, double *values, int32_t count, int32_t position)
{
    uint64_t state = (uint64_t) count;
    while (count > 1 && lof_ok(env)) {
        double pivot = random_pivot(values, count, &state);
        int32_t skipped = move_to_front(env, values, count, pivot, false);
        if (position < skipped) {
            count = skipped;
            continue;
        }
        if (skipped == 0) {
            skipped = move_to_front(env, values, count, pivot, true);
            if (position < skipped)
                return pivot;
        }
        values += skipped;
        count -= skipped;
        position -= skipped;
    }
    return values[0];
}

double lof_quantile(LofEnv *env, double *values, int32_t count, double fraction)
{
    double position = fraction * (count - 1);
    int32_t below = (int32_t) position;
    double low = lof_select(env, values, count, below);
    if (position == below)
        return low;

    double high = INFINITY;
    for (int32_t i = below + 1; i < count; i++)
        high = LOF_MIN(values[i], high);
    double share = position - below;
    return isinf(high - low) ? low * (1 - share) + high * share : low + (high - low) * share;
}

typedef struct Entry {
    uint64_t key;
    int32_t position;
} __attribute__((packed, aligned(4))) Entry;

/* Unsigned keys that rise as values fall. */
static uint64_t descending_key(double value)
{
    uint64_t bits;
    value += 0.0; /* -0 equals 0 */
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? bits : ~bits << 1 >> 1;
}

static void insertion_sort(Entry *entries, int32_t count)
{
    for (int32_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        int32_t j = i;
        for (; j > 0 && entries[j - 1].key > entry.key; j--)
            entries[j] = entries[j - 1];
        entries[j] = entry;
    }
}

/* A radix sort from the highest bits in which the keys differ. */
static void radix_sort(LofEnv *env, Entry *entries, Entry *spare, int32_t count, int64_t *spent)
{
    if (count <= FEW) {
        insertion_sort(entries, count);
        return;
    }
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (int32_t i = 0; i < count; i++) {
        low = LOF_MIN(entries[i].key, low);
        high = LOF_MAX(entries[i].key, high);
    }
    if (low == high || !lof_pace(env, spent, count))
        return;

    int bits = LOF_MIN(DIGIT_BITS, 31 - __builtin_clz((unsigned) count));
    int shift = LOF_MAX(64 - __builtin_clzll(high - low) - bits, 0);
    int32_t ends[(1 << DIGIT_BITS) + 1];
    memset(ends, 0, ((1U << bits) + 1) * sizeof *ends);
    for (int32_t i = 0; i < count; i++)
        ends[((entries[i].key - low) >> shift) + 1]++;
    for (int digit = 1; digit < 1 << bits; digit++)
        ends[digit] += ends[digit - 1];
    for (int32_t i = 0; i < count; i++) {
        spare[ends[(entries[i].key - low) >> shift]++] = entries[i];
        if (!lof_pace(env, spent, 4))
            return;
    }

    for (int32_t digit = 0, begin = 0; digit < 1 << bits; begin = ends[digit++]) {
        int32_t size = ends[digit] - begin;
        memcpy(entries + begin, spare + begin, size * sizeof *entries);
        radix_sort(env, entries + begin, spare + begin, size, spent);
        if (!lof_ok(env) || !lof_pace(env, spent, 10 * (int64_t) size))
            return;
    }
}

int32_t *lof_order_descending(LofEnv *env, const double *values, int32_t count)
{
    Entry *entries = LOF_NEW(env, Entry, count);
    Entry *spare = LOF_NEW_SCATTERED(env, Entry, count);
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_ok(env) && lof_pace(env, &spent, 4); i++)
        entries[i] = (Entry){descending_key(values[i]), i};
    if (lof_ok(env))
        radix_sort(env, entries, spare, count, &spent);
    lof_free(env, spare);

    int32_t *order = LOF_NEW(env, int32_t, count);
    for (int32_t i = 0; i < count && lof_ok(env) && lof_pace(env, &spent, 2); i++)
        order[i] = entries[i].position;
    lof_free(env, entries);
    return lof_ok(env) ? order : NULL;
}
