#include "core/knn/knn_graph.h"

#include "core/knn/visit.h"

#define MIN_CHUNK 4096
#define MAX_CHUNK (64 << 20)

typedef struct LofArenaChunk {
    struct LofArenaChunk *next;
    double space[];
} LofArenaChunk;

typedef struct Arena {
    _Alignas(64) LofArenaChunk *chunks;
    char *free;
    size_t room;
} Arena;

typedef struct Keeper {
    LofSink sink;
    LofEnv *env;
    LofKnnGraph *knn;
    const LofVisit *visit; /* of each neighbourhood as it is found; may be NULL */
    Arena *arenas;         /* one for each worker */
    size_t chunk_bytes;
    int64_t ordinary;       /* a neighbourhood up to this size is always stored */
    _Atomic int64_t budget; /* entries left for the larger ones, which wide rows have more of */
} Keeper;

static void *take_space(Keeper *keeper, Arena *arena, size_t bytes)
{
    if (bytes > arena->room) {
        size_t size = LOF_MAX(bytes, keeper->chunk_bytes);
        LofArenaChunk *chunk = lof_alloc(keeper->env, 1, sizeof *chunk + size);
        if (!chunk)
            return NULL;
        chunk->next = arena->chunks;
        *arena = (Arena){chunk, (char *) chunk->space, size};
    }
    arena->free += bytes;
    arena->room -= bytes;
    return arena->free - bytes;
}

/* A source may bring far more candidates than are needed, and selecting is quicker than sorting. */
bool lof_knn_sort_candidates(LofEnv *env, const LofKnnGraph *knn, LofList *candidates)
{
    /* A new row may sit on a point, which is then not among the k that are apart from it. */
    int32_t wanted = knn->options.k_max + !knn->source->queries_are_points;
    bool is_long = candidates->count / 4 > wanted && candidates->count > 1024;
    if (is_long && lof_list_is_sorted(candidates))
        return true;
    return (!is_long || lof_list_keep_nearest(env, candidates, wanted)) &&
           lof_list_sort(env, candidates);
}

static LofStoredNeighborhood *store_tied(Keeper *keeper, int worker, const LofList *entries,
                                         int32_t count, LofTiedRuns runs)
{
    LofStoredNeighborhood header = {count, true, LOF_WHOLE_IDS_AND_RUNS};
    size_t bytes = runs.count * sizeof *runs.items;
    LofStoredNeighborhood *stored =
        take_space(keeper, &keeper->arenas[worker], lof_stored_bytes(header) + sizeof runs + bytes);
    if (!stored)
        return NULL;
    lof_store_neighborhood(stored, header, entries);
    LofTiedRuns *kept = lof_stored_runs(stored);
    *kept = (LofTiedRuns){memcpy(kept + 1, runs.items, bytes), runs.count};
    return stored;
}

LOF_INLINE void keep_tied(LofSink *sink, int worker, int32_t query, LofList *candidates,
                          LofTiedRuns runs)
{
    Keeper *keeper = (Keeper *) sink;
    LofKnnGraph *knn = keeper->knn;
    if (!lof_knn_sort_candidates(keeper->env, knn, candidates))
        return;
    int32_t levels = lof_levels(&knn->options);
    LofExtent extent = lof_find_k_distances(knn->source, &knn->options, query, candidates,
                                            knn->k_distances + (size_t) query * levels);
    knn->copies[query] = extent.copies;
    if (keeper->visit && lof_prepare_scratch(keeper->visit, worker)) {
        LofList entries = {candidates->ids, candidates->distances, .count = extent.count};
        if (runs.count > 0)
            lof_present_tied(keeper->visit, worker, query, entries, runs);
        else
            lof_present(keeper->visit, worker, query, entries, NULL, levels,
                        keeper->visit->visitor);
    }
    if (!knn->stored)
        return;
    knn->stored[query] = NULL;
    bool is_ordinary = extent.count <= keeper->ordinary;
    if (!is_ordinary && atomic_fetch_sub(&keeper->budget, extent.count) < extent.count) {
        knn->unstored++;
        return;
    }
    if (runs.count > 0) {
        knn->stored[query] = store_tied(keeper, worker, candidates, extent.count, runs);
        return;
    }
    bool with_distances = !knn->source->measure || (is_ordinary && knn->source->measures_slowly);
    LofStoredNeighborhood header = lof_stored_header(candidates, extent.count, with_distances);
    knn->stored[query] = take_space(keeper, &keeper->arenas[worker], lof_stored_bytes(header));
    if (knn->stored[query])
        lof_store_neighborhood(knn->stored[query], header, candidates);
}

static void keep(LofSink *sink, int worker, int32_t query, LofList *candidates)
{
    keep_tied(sink, worker, query, candidates, (LofTiedRuns){0});
}

bool lof_knn_prepare(LofEnv *env, LofKnnGraph *knn, LofSource *source, const LofOptions *options)
{
    size_t count = source->query_count;
    *knn = (LofKnnGraph){.source = source,
                         .options = *options,
                         .k_distances = lof_new_padded(env, count * lof_levels(options)),
                         .copies = LOF_NEW(env, int32_t, count)};
    return lof_ok(env);
}

bool lof_knn_search(LofEnv *env, LofKnnGraph *knn, bool stores, LofVisitor visitor, void *context)
{
    LofSource *source = knn->source;
    int32_t count = source->query_count;
    knn->stored = stores ? LOF_NEW(env, LofStoredNeighborhood *, count) : NULL;
    knn->unstored = stores ? 0 : count;
    LofVisit visit = {.env = env, .knn = knn, .takes_runs = true, visitor, context};
    if (visitor)
        lof_visit_begin(&visit);
    int64_t k = knn->options.k_max;
    double expected = (double) count * (double) k * sizeof(int32_t);
    Keeper keeper = {.sink = {keep, keep_tied},
                     .env = env,
                     .knn = knn,
                     .visit = visitor ? &visit : NULL,
                     .arenas = LOF_NEW_ZEROED(env, Arena, env->host.threads),
                     .chunk_bytes = (size_t) LOF_CLAMP(expected / 8, MIN_CHUNK, MAX_CHUNK),
                     .ordinary = 2 * k + 32,
                     .budget =
                         (int64_t) count * (2 * k + 32 + 4 * (int64_t) source->pile_dimensions)};
    lof_begin_phase(env, "finding neighbours");
    if (!lof_ok(env) || !source->search(source, env, NULL, source->query_count, &keeper.sink))
        return false;

    lof_visit_end(&visit);
    LofArenaChunk **tail = &knn->chunks;
    for (int worker = 0; worker < env->host.threads; worker++) {
        for (*tail = keeper.arenas[worker].chunks; *tail;)
            tail = &(*tail)->next;
    }
    lof_free(env, keeper.arenas);
    return lof_ok(env);
}

bool lof_knn_build(LofEnv *env, LofKnnGraph *knn, LofSource *source, const LofOptions *options)
{
    return lof_knn_prepare(env, knn, source, options) && lof_knn_search(env, knn, true, NULL, NULL);
}

void lof_knn_free(LofEnv *env, LofKnnGraph *knn)
{
    while (knn->chunks) {
        LofArenaChunk *chunk = knn->chunks;
        knn->chunks = chunk->next;
        lof_free(env, chunk);
    }
    lof_free(env, knn->k_distances);
    lof_free(env, knn->copies);
    lof_free(env, knn->stored);
}
