#include "hoods.h"

#include <string.h>

#include "visit.h"

#define MIN_CHUNK 4096
#define MAX_CHUNK (64 << 20)

typedef struct LofHoodChunk {
    struct LofHoodChunk *next;
    double space[];
} LofHoodChunk;

typedef struct Shelf {
    _Alignas(64) LofHoodChunk *chunks;
    char *free;
    size_t room;
} Shelf;

typedef struct Keeper {
    LofSink sink;
    LofEnv *env;
    LofHoods *hoods;
    const LofVisit *visit; /* of each neighbourhood as it is found; may be NULL */
    Shelf *shelves;        /* one for each worker */
    size_t chunk_bytes;
    int64_t ordinary;       /* a neighbourhood up to this size is always stored */
    _Atomic int64_t budget; /* entries left for the larger ones, which wide rows have more of */
} Keeper;

static void *take_space(Keeper *keeper, Shelf *shelf, size_t bytes)
{
    if (bytes > shelf->room) {
        size_t size = LOF_MAX(bytes, keeper->chunk_bytes);
        LofHoodChunk *chunk = lof_alloc(keeper->env, 1, sizeof *chunk + size);
        if (!chunk)
            return NULL;
        chunk->next = shelf->chunks;
        *shelf = (Shelf){chunk, (char *) chunk->space, size};
    }
    shelf->free += bytes;
    shelf->room -= bytes;
    return shelf->free - bytes;
}

/* A source may bring far more candidates than are needed, and selecting is quicker than sorting. */
bool lof_hoods_sort(LofEnv *env, const LofHoods *hoods, LofList *candidates)
{
    /* A newcomer may sit on a point, which is then not among the k that are apart from it. */
    int32_t wanted = hoods->options.k_max + !hoods->source->queries_are_points;
    bool is_long = candidates->count / 4 > wanted && candidates->count > 1024;
    if (is_long && lof_list_is_sorted(candidates))
        return true;
    return (!is_long || lof_list_keep_nearest(env, candidates, wanted)) &&
           lof_list_sort(env, candidates);
}

static void keep(LofSink *sink, int worker, int32_t query, LofList *candidates)
{
    Keeper *keeper = (Keeper *) sink;
    LofHoods *hoods = keeper->hoods;
    if (!lof_hoods_sort(keeper->env, hoods, candidates))
        return;
    int32_t levels = lof_levels(&hoods->options);
    LofExtent extent = lof_hood_settle(hoods->source, &hoods->options, query, candidates,
                                       hoods->k_distances + (size_t) query * levels);
    hoods->copies[query] = extent.copies;
    if (keeper->visit && lof_prepare_desk(keeper->visit, worker)) {
        LofList entries = {candidates->ids, candidates->distances, .count = extent.count};
        lof_present(keeper->visit, worker, query, entries, levels, keeper->visit->visitor);
    }
    if (!hoods->stored)
        return;
    hoods->stored[query] = NULL;
    bool is_ordinary = extent.count <= keeper->ordinary;
    if (!is_ordinary && atomic_fetch_sub(&keeper->budget, extent.count) < extent.count) {
        hoods->unstored++;
        return;
    }
    bool with_distances =
        !hoods->source->measure || (is_ordinary && hoods->source->measures_slowly);
    LofStoredHood header = lof_stored_header(candidates, extent.count, with_distances);
    hoods->stored[query] = take_space(keeper, &keeper->shelves[worker], lof_stored_bytes(header));
    if (hoods->stored[query])
        lof_store_hood(hoods->stored[query], header, candidates);
}

bool lof_hoods_prepare(LofEnv *env, LofHoods *hoods, LofSource *source, const LofOptions *options)
{
    size_t count = source->query_count;
    size_t values = count * lof_levels(options);
    *hoods = (LofHoods){.source = source,
                        .options = *options,
                        .k_distances = LOF_NEW(env, double, values + LOF_PADDING),
                        .copies = LOF_NEW(env, int32_t, count)};
    if (lof_ok(env))
        memset(hoods->k_distances + values, 0, LOF_PADDING * sizeof(double));
    return lof_ok(env);
}

bool lof_hoods_search(LofEnv *env, LofHoods *hoods, bool stores, LofHoodVisitor visitor,
                      void *context)
{
    LofSource *source = hoods->source;
    int32_t count = source->query_count;
    hoods->stored = stores ? LOF_NEW(env, LofStoredHood *, count) : NULL;
    hoods->unstored = stores ? 0 : count;
    LofVisit visit = {.env = env, .hoods = hoods, .visitor = visitor, .context = context};
    if (visitor)
        lof_visit_begin(&visit);
    int64_t k = hoods->options.k_max;
    double expected = (double) count * (double) k * sizeof(int32_t);
    Keeper keeper = {.sink = {keep},
                     .env = env,
                     .hoods = hoods,
                     .visit = visitor ? &visit : NULL,
                     .shelves = LOF_NEW_ZEROED(env, Shelf, env->host.threads),
                     .chunk_bytes = (size_t) LOF_CLAMP(expected / 8, MIN_CHUNK, MAX_CHUNK),
                     .ordinary = 2 * k + 32,
                     .budget =
                         (int64_t) count * (2 * k + 32 + 4 * (int64_t) source->pile_dimensions)};
    lof_begin_phase(env, "finding neighbours");
    if (!lof_ok(env) || !source->search(source, env, NULL, source->query_count, &keeper.sink))
        return false;

    lof_visit_end(&visit);
    LofHoodChunk **tail = &hoods->chunks;
    for (int worker = 0; worker < env->host.threads; worker++) {
        for (*tail = keeper.shelves[worker].chunks; *tail;)
            tail = &(*tail)->next;
    }
    lof_free(env, keeper.shelves);
    return lof_ok(env);
}

bool lof_hoods_find(LofEnv *env, LofHoods *hoods, LofSource *source, const LofOptions *options)
{
    return lof_hoods_prepare(env, hoods, source, options) &&
           lof_hoods_search(env, hoods, true, NULL, NULL);
}

void lof_hoods_free(LofEnv *env, LofHoods *hoods)
{
    while (hoods->chunks) {
        LofHoodChunk *chunk = hoods->chunks;
        hoods->chunks = chunk->next;
        lof_free(env, chunk);
    }
    lof_free(env, hoods->k_distances);
    lof_free(env, hoods->copies);
    lof_free(env, hoods->stored);
}
