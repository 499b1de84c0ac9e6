/* The sort of order.h: a radix sort, from the highest bits in which the keys differ. */
#include "core/base/numbers.h"
#include "core/base/order.h"
#include "core/base/parallel.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)
#define FEW 24
#define STRETCH (1 << 16) /* values in one task of the first pass */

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

/* Spreads keys from `low` to `high` over `count` digits. */
typedef struct Digits {
    uint64_t low;
    int shift;
    int count;
} Digits;

static Digits digits_for(uint64_t low, uint64_t high, int32_t size)
{
    int bits = LOF_MIN(DIGIT_BITS, 32 - __builtin_clz((unsigned) size | 1));
    int shift = LOF_MAX(64 - __builtin_clzll((high - low) | 1) - bits, 0);
    return (Digits){low, shift, (int) ((high - low) >> shift) + 1};
}

static size_t digit_of(Digits digits, uint64_t key)
{
    return (key - digits.low) >> digits.shift;
}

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

    Digits digits = digits_for(low, high, count);
    int32_t ends[DIGITS + 1];
    memset(ends, 0, (digits.count + 1) * sizeof *ends);
    for (int32_t i = 0; i < count; i++)
        ends[digit_of(digits, entries[i].key) + 1]++;
    for (int digit = 1; digit < digits.count; digit++)
        ends[digit] += ends[digit - 1];
    for (int32_t i = 0; i < count; i++) {
        spare[ends[digit_of(digits, entries[i].key)]++] = entries[i];
        if (!lof_pace(env, spent, 4))
            return;
    }

    /* Runs of small groups are finished together, which spares a call and a branch for each. */
    int32_t finished = 0;
    for (int32_t digit = 0, begin = 0; digit < digits.count; begin = ends[digit++]) {
        int32_t size = ends[digit] - begin;
        if (size <= FEW && digit < digits.count - 1)
            continue;
        memcpy(entries + finished, spare + finished, (ends[digit] - finished) * sizeof *entries);
        insertion_sort(entries + finished, begin - finished);
        radix_sort(env, entries + begin, spare + begin, size, spent);
        if (!lof_ok(env) || !lof_pace(env, spent, 10 * (int64_t) (ends[digit] - finished)))
            return;
        finished = ends[digit];
    }
}

/*
 * The first pass deals the values into groups, a stretch at a time. Workers then sort the groups.
 */
typedef struct SortJob {
    LofEnv *env;
    const double *values;
    int32_t count;
    int32_t stretches;
    Digits digits;
    int32_t
        *places; /* for each stretch and digit: its count, then its next place, and so its end */
    Entry *entries;
    Entry *spare;
    int32_t *order;
} SortJob;

LOF_INLINE void deal(const SortJob *job, int64_t begin, int64_t end, bool only_counts)
{
    Digits digits = job->digits;
    for (int64_t stretch = begin; stretch < end; stretch++) {
        int32_t *places = job->places + stretch * digits.count;
        int32_t last = (int32_t) LOF_MIN((stretch + 1) * STRETCH, job->count);
        for (int32_t i = (int32_t) (stretch * STRETCH); i < last; i++) {
            uint64_t key = descending_key(job->values[i]);
            int32_t place = places[digit_of(digits, key)]++;
            if (!only_counts)
                job->entries[place] = (Entry){key, i};
        }
    }
}

static void count_digits(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    deal(argument, begin, end, true);
}

static void deal_entries(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    deal(argument, begin, end, false);
}

static void turn_counts_to_places(const SortJob *job)
{
    int32_t place = 0;
    for (int digit = 0; digit < job->digits.count; digit++) {
        for (size_t stretch = 0; stretch < (size_t) job->stretches; stretch++) {
            int32_t *cell = &job->places[stretch * job->digits.count + digit];
            int32_t size = *cell;
            *cell = place;
            place += size;
        }
    }
}

static void sort_groups(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const SortJob *job = argument;
    const int32_t *ends = job->places + (size_t) (job->stretches - 1) * job->digits.count;
    int64_t spent = 0;
    for (int64_t digit = begin; digit < end && lof_ok(job->env); digit++) {
        int32_t first = digit > 0 ? ends[digit - 1] : 0;
        radix_sort(job->env, job->entries + first, job->spare + first, ends[digit] - first, &spent);
        for (int32_t i = first; i < ends[digit] && lof_pace(job->env, &spent, 1); i++)
            job->order[i] = job->entries[i].position;
    }
}

int32_t *lof_order_descending(LofEnv *env, const double *values, int32_t count)
{
    SortJob job = {env, values, count, (int32_t) lof_divide_up(count, STRETCH),
                   .order = LOF_NEW(env, int32_t, count)};
    if (count == 0)
        return job.order;
    double lowest = INFINITY;
    double highest = -INFINITY;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 1); i++) {
        lowest = LOF_MIN(values[i], lowest);
        highest = LOF_MAX(values[i], highest);
    }
    job.digits = digits_for(descending_key(highest), descending_key(lowest), count);
    job.places = LOF_NEW_ZEROED(env, int32_t, (size_t) job.stretches * job.digits.count);
    job.entries = LOF_NEW_SCATTERED(env, Entry, count);
    job.spare = LOF_NEW(env, Entry, count);

    double stretch_cost = 2.0 * LOF_MIN(count, STRETCH);
    if (!lof_parallel(env, job.stretches, stretch_cost, count_digits, &job))
        return NULL;
    turn_counts_to_places(&job);
    lof_parallel(env, job.stretches, stretch_cost, deal_entries, &job);
    lof_parallel(env, job.digits.count, 15.0 * count / job.digits.count, sort_groups, &job);
    lof_free(env, job.places);
    lof_free(env, job.entries);
    lof_free(env, job.spare);
    return lof_ok(env) ? job.order : NULL;
}
