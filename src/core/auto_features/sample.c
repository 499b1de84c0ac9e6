/* Each row draws a ticket from its hash and its number among its copies. The lowest tickets win. */
#include "core/auto_features/sample.h"

#include <stdlib.h>

#include "core/base/parallel.h"

#define CHUNK 64

typedef struct Hashing {
    const LofAutoModel *model;
    Rows rows;
    uint64_t *hashes;
} Hashing;

typedef struct Ticket {
    uint64_t number;
    int32_t row;
} Ticket;

static void hash_facet(Rows rows, LofAutoFacet facet, uint64_t *hashes)
{
    uint64_t keys[CHUNK];
    lof_facet_keys(rows, facet, keys);
    for (int32_t i = 0; i < rows.count; i++)
        hashes[i] = hash_on(hashes[i], keys[i]);
}

static void hash_chunks(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Hashing *hashing = job;
    const LofAutoInfo *info = &hashing->model->info;
    for (int64_t at = begin * CHUNK; at < end * CHUNK; at += CHUNK) {
        Rows chunk = rows_from(hashing->rows, at, CHUNK);
        uint64_t *hashes = memset(hashing->hashes + at, 0, chunk.count * sizeof *hashes);
        if (info->is_pooled)
            hash_facet(chunk, (LofAutoFacet){.column = LOF_AUTO_GROUP_COLUMN}, hashes);
        for (int32_t c = 0; c < info->column_count; c++) {
            for (int32_t e = 0;
                 e < info->columns[c].width && lof_auto_is_used(info->columns[c].use); e++)
                hash_facet(chunk, (LofAutoFacet){.column = c, .element = e}, hashes);
        }
    }
}

/* Turns hashes into tickets, so that copies are drawn as often as any other rows. */
static bool number_copies(LofEnv *env, uint64_t *hashes, int32_t count)
{
    uint32_t mask = slots_for(count) - 1;
    int32_t *firsts = LOF_NEW_ZEROED(env, int32_t, (size_t) mask + 1); /* a row, plus one */
    int32_t *copies = LOF_NEW_ZEROED(env, int32_t, count);
    int64_t spent = 0;
    for (int32_t i = 0; i < count && copies && lof_pace(env, &spent, 20); i++) {
        uint32_t slot = (uint32_t) hashes[i] & mask;
        __builtin_prefetch(&firsts[hashes[i + LOF_MIN(16, count - 1 - i)] & mask]);
        while (firsts[slot] > 0 && hashes[firsts[slot] - 1] != hashes[i])
            slot = (slot + 1) & mask;
        if (firsts[slot] == 0)
            firsts[slot] = i + 1;
        else
            hashes[i] = hash_on(hashes[i], ++copies[firsts[slot] - 1]);
    }
    lof_free(env, firsts);
    lof_free(env, copies);
    return lof_ok(env);
}

static int lowest_first(const void *left, const void *right)
{
    uint64_t a = ((const Ticket *) left)->number;
    uint64_t b = ((const Ticket *) right)->number;
    return (a > b) - (a < b);
}

/* Keeps the lowest so far, and sorts whenever their room of twice `wanted` is full. */
static void draw(LofEnv *env, Rows rows, const uint64_t *numbers, int32_t wanted, Ticket *tickets)
{
    uint64_t limit = UINT64_MAX;
    int32_t held = 0;
    int64_t spent = 0;
    for (int32_t i = 0; i < rows.count && lof_pace(env, &spent, 10); i++) {
        if (numbers[i] <= limit)
            tickets[held++] = (Ticket){numbers[i], row_at(rows, i)};
        if (held == 2 * wanted || i == rows.count - 1) {
            qsort(tickets, held, sizeof *tickets, lowest_first);
            held = wanted;
            limit = tickets[wanted - 1].number;
        }
    }
}

int32_t *lof_sample_rows(LofEnv *env, const LofAutoModel *model, Rows rows, int32_t wanted)
{
    int32_t *sample = LOF_NEW(env, int32_t, wanted);
    Ticket *tickets = LOF_NEW(env, Ticket, 2 * (size_t) wanted);
    Hashing hashing = {model, rows, LOF_NEW(env, uint64_t, rows.count)};
    double cost = 4.0 * CHUNK * (model->feature_count + 1);
    if (!lof_ok(env) ||
        !lof_parallel(env, lof_divide_up(rows.count, CHUNK), cost, hash_chunks, &hashing) ||
        !number_copies(env, hashing.hashes, rows.count))
        return NULL;
    draw(env, rows, hashing.hashes, wanted, tickets);
    for (int32_t i = 0; i < wanted && lof_ok(env); i++)
        sample[i] = tickets[i].row;
    lof_free(env, hashing.hashes);
    lof_free(env, tickets);
    return lof_ok(env) ? sample : NULL;
}
