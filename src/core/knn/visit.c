#include "core/knn/visit.h"

static void present_stored(void *argument, int worker, int64_t begin, int64_t end)
{
    const LofVisit *visit = argument;
    lof_present_stored(visit, worker, begin, end, lof_levels(&visit->knn->options), visit->visitor);
}

bool lof_present_tied(const LofVisit *visit, int worker, int32_t query, LofList entries,
                      LofTiedRuns runs)
{
    LofEnv *env = visit->env;
    LofVisitScratch *scratch = &visit->scratches[worker];
    int32_t levels = lof_levels(&visit->knn->options);
    if (!visit->takes_runs) {
        LofList *all = &scratch->measured;
        if (!lof_list_reserve(env, all, entries.count))
            return false;
        lof_list_copy(&entries, entries.count, *all);
        all->count = entries.count;
        return lof_list_add_runs(env, all, runs) &&
               lof_present(visit, worker, query, *all, NULL, levels, visit->visitor);
    }
    if (!scratch->ties)
        scratch->ties = LOF_NEW_ZEROED(env, LofTies, 1);
    if (!scratch->ties)
        return false;
    scratch->ties->env = env;
    scratch->ties->runs = runs;
    return lof_present(visit, worker, query, entries, scratch->ties, levels, visit->visitor);
}

static void present_searched_tied(LofSink *sink, int worker, int32_t query, LofList *candidates,
                                  LofTiedRuns runs)
{
    const LofVisit *visit = (const LofVisit *) sink;
    const LofKnnGraph *knn = visit->knn;
    if (!lof_prepare_scratch(visit, worker) ||
        !lof_knn_sort_candidates(visit->env, knn, candidates))
        return;
    LofList entries = *candidates;
    double *unused = visit->scratches[worker].room.ends;
    entries.count =
        lof_find_k_distances(knn->source, &knn->options, query, candidates, unused).count;
    if (runs.count > 0)
        lof_present_tied(visit, worker, query, entries, runs);
    else
        lof_present(visit, worker, query, entries, NULL, lof_levels(&knn->options), visit->visitor);
}

static void present_searched(LofSink *sink, int worker, int32_t query, LofList *candidates)
{
    present_searched_tied(sink, worker, query, candidates, (LofTiedRuns){0});
}

bool lof_visit_begin(LofVisit *visit)
{
    visit->sink = (LofSink){present_searched, present_searched_tied};
    visit->scratches = LOF_NEW_ZEROED(visit->env, LofVisitScratch, visit->env->host.threads);
    return lof_ok(visit->env);
}

void lof_visit_end(const LofVisit *visit)
{
    for (int worker = 0; worker < visit->env->host.threads && visit->scratches; worker++) {
        lof_list_free(visit->env, &visit->scratches[worker].measured);
        lof_free(visit->env, visit->scratches[worker].room.ends);
        lof_free(visit->env, visit->scratches[worker].ties);
    }
    lof_free(visit->env, visit->scratches);
}

static void search_unstored(LofVisit *visit, int32_t begin, int32_t end)
{
    const LofKnnGraph *knn = visit->knn;
    int32_t most = LOF_MIN(knn->unstored, end - begin);
    int32_t *unstored = most > 0 ? LOF_NEW(visit->env, int32_t, most) : NULL;
    int32_t count = 0;
    for (int32_t query = begin; unstored && query < end; query++) {
        if (!knn->stored || !knn->stored[query])
            unstored[count++] = query;
    }
    if (count > 0)
        knn->source->search(knn->source, visit->env, unstored, count, &visit->sink);
    lof_free(visit->env, unstored);
}

static bool visit_all(LofVisit *visit, LofWork loop)
{
    const LofKnnGraph *knn = visit->knn;
    int32_t levels = lof_levels(&knn->options);
    visit->with_distances |= levels > 1;
    if (!lof_visit_begin(visit))
        return false;
    double query_cost = 10 + knn->options.k_max * (1 + 0.1 * levels);
    lof_parallel(visit->env, knn->source->query_count, query_cost,
                 levels == 1 ? loop : present_stored, visit);
    search_unstored(visit, 0, knn->source->query_count);
    lof_visit_end(visit);
    return lof_ok(visit->env);
}

bool lof_knn_visit_by(LofWork loop, LofEnv *env, const LofKnnGraph *knn, bool with_distances,
                      LofVisitor visitor, void *context)
{
    LofVisit visit = {.env = env, knn, with_distances, .takes_runs = true, visitor, context};
    return visit_all(&visit, loop);
}

bool lof_knn_visit(LofEnv *env, const LofKnnGraph *knn, bool with_distances, LofVisitor visitor,
                   void *context)
{
    LofVisit visit = {.env = env, knn, with_distances, .takes_runs = false, visitor, context};
    return visit_all(&visit, present_stored);
}

bool lof_knn_visit_one(LofEnv *env, const LofKnnGraph *knn, int32_t query, LofVisitor visitor,
                       void *context)
{
    LofVisit visit = {.env = env, .knn = knn, .with_distances = true, .visitor = visitor, context};
    if (!lof_visit_begin(&visit))
        return false;
    present_stored(&visit, 0, query, query + 1);
    search_unstored(&visit, query, query + 1);
    lof_visit_end(&visit);
    return lof_ok(env);
}
