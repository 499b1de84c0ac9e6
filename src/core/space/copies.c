#include "core/space/copies.h"

#include <string.h>

#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/space/float4_rows.h"

#define LOOKAHEAD 48 /* rows by which the prefetch of a slot leads its use */

typedef struct CopyJob {
    const LofEnv *env;
    const LofRows *rows;
    uint64_t seed;
    uint32_t *hashes;
} CopyJob;

static uint64_t mix(uint64_t state, double value)
{
    uint64_t bits;
    value += 0.0; /* -0 equals 0 */
    memcpy(&bits, &value, sizeof bits);
    state = (state ^ bits ^ bits >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return state ^ state >> 29;
}

LOF_INLINE uint64_t hash_values(const double *values, int32_t dims, uint64_t seed)
{
    uint64_t states[4] = {seed, seed + 1, seed + 2, seed + 3};
    int32_t j = 0;
    for (; j + 4 <= dims; j += 4) {
        for (int lane = 0; lane < 4; lane++)
            states[lane] = mix(states[lane], values[j + lane]);
    }
    uint64_t state = states[0] + 3 * states[1] + 5 * states[2] + 7 * states[3];
    for (; j < dims; j++)
        state = mix(state, values[j]);
    return mix(state, 0);
}

uint64_t lof_hash_values(const double *values, int32_t dims)
{
    return hash_values(values, dims, 0);
}

static void hash_rows(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const CopyJob *job = argument;
    int32_t dims = job->rows->dims;
    double room[lof_room(job->rows->float4s, dims)];
    for (int64_t row = begin; row < end; row++) {
        const double *values = lof_read_row(job->env, job->rows, row, room);
        job->hashes[row] = (uint32_t) (hash_values(values, dims, job->seed) >> 32);
    }
}

static bool rows_equal(const LofRows *rows, int32_t a, int32_t b)
{
    int32_t j = 0;
    while (j < rows->dims && lof_value(rows, a, j) == lof_value(rows, b, j))
        j++;
    return j == rows->dims;
}

/* Open addressing. A slot holds row + 1 in its low bits, and more of the hash in the others. */
typedef struct Table {
    uint32_t *slots;
    uint64_t size;
    int row_bits;
} Table;

static uint64_t home_slot(const Table *table, uint32_t hash)
{
    return (hash * table->size) >> 32;
}

static int32_t find_or_add(Table *table, const LofRows *rows, int32_t row, uint32_t hash)
{
    uint32_t tag = hash << table->row_bits;
    for (uint64_t at = home_slot(table, hash);; at = at + 1 < table->size ? at + 1 : 0) {
        if (table->slots[at] == 0) {
            table->slots[at] = tag | (uint32_t) (row + 1);
            return row;
        }
        uint32_t other = table->slots[at] ^ tag;
        if (other >> table->row_bits == 0 && rows_equal(rows, row, (int32_t) other - 1))
            return (int32_t) other - 1;
    }
}

int32_t *lof_first_copies(LofEnv *env, const LofColumns *columns)
{
    const LofRows *rows = &columns->rows;
    Table table = {.size = LOF_MIN(3 * (uint64_t) rows->count + 1, UINT32_MAX),
                   .row_bits = 32 - __builtin_clz((unsigned) rows->count | 1)};
    table.slots = LOF_NEW_ZEROED(env, uint32_t, table.size);
    /* An address is a seed that input cannot be built against; no result depends on it. */
    CopyJob job = {env, rows, (uintptr_t) table.slots, LOF_NEW(env, uint32_t, rows->count)};
    if (!lof_parallel(env, rows->count, 2 + 0.5 * rows->dims, hash_rows, &job))
        return NULL;

    int32_t *firsts = (int32_t *) job.hashes; /* each replaces its row's hash */
    int64_t spent = 0;
    for (int32_t row = 0; row < rows->count && lof_pace(env, &spent, 8 + rows->dims); row++) {
        if (row < rows->count - LOOKAHEAD)
            __builtin_prefetch(&table.slots[home_slot(&table, job.hashes[row + LOOKAHEAD])]);
        bool usable = columns->status[row] != LOF_ROW_MISSING;
        firsts[row] = usable ? find_or_add(&table, rows, row, job.hashes[row]) : -1;
    }
    lof_free(env, table.slots);
    return lof_ok(env) ? firsts : NULL;
}
