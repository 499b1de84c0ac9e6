#include "hoods.h"

#include <string.h>

#include "numbers.h"
#include "parallel.h"
#include "stored_hood.h"

#define ALL_QUERIES (-1)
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
    const struct Visit *visit; /* of each neighbourhood as it is found; may be NULL */
    Shelf *shelves;            /* one for each worker */
    size_t chunk_bytes;
    int64_t ordinary;       /* a neighbourhood up to this size is always stored */
    _Atomic int64_t budget; /* entries left for the larger ones, which wide rows have more of */
} Keeper;

static double *k_distances_of(const LofHoods *hoods, int32_t query)
{
    return hoods->k_distances + (size_t) query * lof_levels(&hoods->options);
}

typedef struct Desk {
    _Alignas(64) LofList measured;
    LofHood room; /* for `ends` and `rows` */
    int64_t spent;
} Desk;

typedef struct Visit {
    LofSink sink;
    LofEnv *env;
    const LofHoods *hoods;
    bool with_distances;
    LofHoodVisitor visitor;
    void *context;
    Desk *desks; /* one for each worker */
} Visit;

static void present(const Visit *visit, int worker, int32_t query, const LofList *entries)
{
    const LofHoods *hoods = visit->hoods;
    Desk *desk = &visit->desks[worker];
    LofHood hood = {.query = query,
                    .copies = hoods->copies[query],
                    .count = entries->count,
                    .ids = entries->ids,
                    .distances = entries->distances,
                    .k_distances = k_distances_of(hoods, query),
                    .ends = desk->room.ends,
                    .rows = desk->room.rows};
    lof_hood_describe(hoods->source, &hoods->options, &hood);
    visit->visitor(visit->context, worker, &hood);
    lof_pace(visit->env, &desk->spent, (int64_t) hood.count * hood.levels);
}

static bool prepare_desk(const Visit *visit, int worker)
{
    Desk *desk = &visit->desks[worker];
    if (!desk->room.ends)
        lof_hood_make_room(visit->env, &visit->hoods->options, &desk->room);
    return lof_ok(visit->env);
}

static void clear_desks(const Visit *visit)
{
    for (int worker = 0; worker < visit->env->host.threads && visit->desks; worker++) {
        lof_list_free(visit->env, &visit->desks[worker].measured);
        lof_free(visit->env, visit->desks[worker].room.ends);
    }
    lof_free(visit->env, visit->desks);
}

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
static bool sort_nearest(LofEnv *env, const LofHoods *hoods, LofList *candidates)
{
    /* A newcomer may sit on a point, which is then not among the k that are apart from it. */
    int32_t wanted = hoods->options.k_max + !hoods->source->queries_are_points;
    bool is_long = candidates->count / 4 > wanted && candidates->count > 1024;
    return (!is_long || lof_list_keep_nearest(env, candidates, wanted)) &&
           lof_list_sort(env, candidates);
}

static void keep(LofSink *sink, int worker, int32_t query, LofList *candidates)
{
    Keeper *keeper = (Keeper *) sink;
    LofHoods *hoods = keeper->hoods;
    if (!sort_nearest(keeper->env, hoods, candidates))
        return;
    LofExtent extent = lof_hood_settle(hoods->source, &hoods->options, query, candidates,
                                       k_distances_of(hoods, query));
    hoods->copies[query] = extent.copies;
    hoods->witnesses[query] = (int32_t) extent.witness;
    if (keeper->visit && prepare_desk(keeper->visit, worker)) {
        LofList entries = {candidates->ids, candidates->distances, .count = extent.count};
        present(keeper->visit, worker, query, &entries);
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
                        .copies = LOF_NEW(env, int32_t, count),
                        .witnesses = LOF_NEW(env, int32_t, count)};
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
    Visit visit = {.env = env, .hoods = hoods, .visitor = visitor, .context = context};
    if (visitor)
        visit.desks = LOF_NEW_ZEROED(env, Desk, env->host.threads);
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

    clear_desks(&visit);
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
    lof_free(env, hoods->witnesses);
    lof_free(env, hoods->stored);
}

static LofStoredHood *stored_hood(const LofHoods *hoods, int32_t query)
{
    return hoods->stored ? hoods->stored[query] : NULL;
}

static void present_stored(void *argument, int worker, int64_t begin, int64_t end)
{
    const Visit *visit = argument;
    const LofSource *source = visit->hoods->source;
    LofList *measured = &visit->desks[worker].measured;
    for (int32_t query = (int32_t) begin; query < end && prepare_desk(visit, worker); query++) {
        LofStoredHood *stored = stored_hood(visit->hoods, query);
        if (!stored)
            continue;
        int32_t count = stored->count;
        if (count >= measured->capacity && !lof_list_reserve(visit->env, measured, count))
            return;
        LofList entries = {lof_stored_ids(stored, measured->ids), lof_stored_distances(stored),
                           .count = count};
        if (!entries.distances && visit->with_distances) {
            entries.distances = measured->distances;
            source->measure(source, visit->env, query, entries.ids, count, entries.distances);
        }
        present(visit, worker, query, &entries);
    }
}

static void present_searched(LofSink *sink, int worker, int32_t query, LofList *candidates)
{
    const Visit *visit = (const Visit *) sink;
    const LofHoods *hoods = visit->hoods;
    if (!prepare_desk(visit, worker) || !sort_nearest(visit->env, hoods, candidates))
        return;
    LofList entries = *candidates;
    double *unused = visit->desks[worker].room.ends;
    entries.count =
        lof_hood_settle(hoods->source, &hoods->options, query, candidates, unused).count;
    present(visit, worker, query, &entries);
}

static bool visit_queries(Visit *visit, int32_t only)
{
    LofEnv *env = visit->env;
    const LofHoods *hoods = visit->hoods;
    int32_t begin = only == ALL_QUERIES ? 0 : only;
    int32_t end = only == ALL_QUERIES ? hoods->source->query_count : only + 1;
    visit->sink.take = present_searched;
    visit->desks = LOF_NEW_ZEROED(env, Desk, env->host.threads);
    if (!lof_ok(env))
        return false;
    double query_cost = 20 + hoods->options.k_max * (1.5 + 0.1 * lof_levels(&hoods->options));
    if (only == ALL_QUERIES)
        lof_parallel(env, end, query_cost, present_stored, visit);
    else
        present_stored(visit, 0, begin, end);

    int32_t most = LOF_MIN(hoods->unstored, end - begin);
    int32_t *unstored = most > 0 ? LOF_NEW(env, int32_t, most) : NULL;
    int32_t count = 0;
    for (int32_t query = begin; unstored && query < end; query++) {
        if (!stored_hood(hoods, query))
            unstored[count++] = query;
    }
    if (count > 0)
        hoods->source->search(hoods->source, env, unstored, count, &visit->sink);
    lof_free(env, unstored);
    clear_desks(visit);
    return lof_ok(env);
}

bool lof_hoods_visit(LofEnv *env, const LofHoods *hoods, bool with_distances,
                     LofHoodVisitor visitor, void *context)
{
    if (hoods->visit)
        return hoods->visit(env, hoods, with_distances, visitor, context);
    Visit visit = {.env = env, .hoods = hoods, .visitor = visitor, .context = context};
    visit.with_distances = with_distances || lof_levels(&hoods->options) > 1;
    return visit_queries(&visit, ALL_QUERIES);
}

bool lof_hoods_visit_one(LofEnv *env, const LofHoods *hoods, int32_t query, LofHoodVisitor visitor,
                         void *context)
{
    Visit visit = {.env = env, .hoods = hoods, .with_distances = true, visitor, context};
    return visit_queries(&visit, query);
}
