#include "core/approximate/approximate.h"

#include "core/approximate/refine.h"
#include "core/base/parallel.h"

/* A new row's score may not depend on the others that come with it, so all look equally far. */
#define NEW_ROW_DEPTH 32

/* Cells can be small, and a list may not be full when its visits end. */
static bool fill_lists(LofEnv *env, const LofApproximate *search, const LofBestFound *best)
{
    int32_t *unfilled = LOF_NEW(env, int32_t, search->queries->count);
    int32_t count = 0;
    int64_t spent = 0;
    for (int32_t query = 0; unfilled && query < search->queries->count && lof_pace(env, &spent, 5);
         query++) {
        unfilled[count] = query;
        count += lof_best_last(best, query) == LOF_UNUSED_KEY;
    }
    lof_cells_visit(env, search->cells, search->queries, (LofIds){unfilled, count}, 0, INT32_MAX,
                    best);
    lof_free(env, unfilled);
    return lof_ok(env);
}

static bool find_nearest(LofEnv *env, const LofApproximate *search, const LofBestFound *best)
{
    if (search->source.queries_are_points)
        return lof_cells_build(env, search->cells, LOF_FIRST_DEPTH, best) &&
               fill_lists(env, search, best) && lof_refine(env, search->cells, best);
    LofIds all = {lof_first_ids(env, search->queries->count), search->queries->count};
    lof_cells_visit(env, search->cells, search->queries, all, 0, NEW_ROW_DEPTH, best);
    lof_free(env, (void *) all.ids);
    return fill_lists(env, search, best);
}

static void measure(const LofSource *source, LofEnv *env, int32_t query, const int32_t *ids,
                    int32_t count, double *distances)
{
    const LofApproximate *search = (const LofApproximate *) source;
    lof_measure_from(env, search->cells->geometry, search->queries, query, &search->cells->points,
                     ids, count, distances);
}

typedef struct Delivery {
    LofEnv *env;
    const LofSource *source;
    const LofBestFound *best;
    const int32_t *order; /* of the queries, or NULL; near ones share much of what they read */
    LofSink *sink;
} Delivery;

static void deliver(void *argument, int worker, int64_t begin, int64_t end)
{
    const Delivery *job = argument;
    LofList list = {0};
    lof_list_reserve(job->env, &list, job->best->length);
    for (int32_t place = (int32_t) begin; place < end && lof_ok(job->env); place++) {
        int32_t query = job->order ? job->order[place] : place;
        for (list.count = 0; list.count < job->best->length; list.count++)
            list.ids[list.count] = lof_key_id(lof_best_keys(job->best, query)[list.count]);
        measure(job->source, job->env, query, list.ids, list.count, list.distances);
        if (lof_ok(job->env))
            job->sink->take(job->sink, worker, query, &list);
    }
    lof_list_free(job->env, &list);
}

/* No neighbourhood is too long to store, so no query is ever listed to be searched again. */
static bool search_all(LofSource *source, LofEnv *env, const int32_t *queries, int32_t count,
                       LofSink *sink)
{
    (void) queries;
    const LofApproximate *search = (const LofApproximate *) source;
    LofBestFound best;
    if (!lof_best_create(env, &best, count, search->needed) || !find_nearest(env, search, &best))
        return false;
    Delivery job = {env, source, &best,
                    source->queries_are_points ? search->cells->members.ids : NULL, sink};
    lof_parallel(env, count, search->needed * (10 + 0.5 * search->queries->width), deliver, &job);
    lof_best_free(env, &best);
    return lof_ok(env);
}

LofApproximate lof_approximate_for(LofSource counts, LofCells *cells, const LofPoints *queries,
                                   int32_t k_max)
{
    counts.search = search_all;
    counts.measure = measure;
    /* The points' distances would take as much memory again as their lists. New rows' are kept. */
    counts.measures_slowly = !counts.queries_are_points;
    return (LofApproximate){counts, cells, counts.queries_are_points ? &cells->points : queries,
                            k_max + !counts.queries_are_points};
}
