#include "core/search/dense.h"

#include "core/base/kernel.h"
#include "core/base/parallel.h"
#include "core/search/float8_search.h"
#include "core/search/rankings.h"

typedef struct Refiner {
    _Alignas(64) LofList list;
    float *keys;
    LofShortlisted *entries; /* a ranking's */
} Refiner;

typedef struct DenseJob {
    const LofSearch *search;
    LofEnv *env;
    const LofDensePlan *plan;
    const LofQuantized *queries;
    int32_t needed;
    LofShortlists shortlists; /* the plan uses this or the next */
    LofRankings rankings;
    LofSink *sink;
    Refiner *refiners;
    int32_t *given_up;
    _Atomic int32_t given_up_count;
} DenseJob;

/* What the filter left of one query's points. */
typedef struct Candidates {
    const LofShortlisted *entries;
    int32_t count;
    float likely;  /* at least `needed` entries may be this near */
    float horizon; /* every point that may be nearer is an entry */
} Candidates;

/* There are none if the filter gave the query up. */
static Candidates candidates_of(const DenseJob *job, Refiner *refiner, int32_t query)
{
    Candidates found = {0};
    if (job->plan->is_ranked) {
        found.entries = refiner->entries;
        found.count = lof_ranking_read(&job->rankings, query, refiner->entries, &found.horizon);
        if (found.count < job->needed || !lof_quantized_may_query(job->queries, query))
            return (Candidates){0};
        found.likely = found.entries[job->needed - 1].least;
    } else if (lof_shortlist_is_whole(&job->shortlists, query)) {
        found.entries = lof_shortlist_entries(&job->shortlists, query);
        found.count = job->shortlists.lists[query].count;
        for (int32_t i = 0; i < found.count; i++)
            refiner->keys[i] = found.entries[i].least;
        found.likely = job->env->kernel->threshold(refiner->keys, found.count, job->needed);
        found.horizon = INFINITY;
    }
    return found;
}

/* Adds the ids of the entries whose least distance is above `low` and at most `high`. */
static void add_between(Candidates candidates, float low, float high, LofList *list)
{
    const LofShortlisted *entries = candidates.entries;
    int32_t count = list->count;
    for (int32_t i = 0; i < candidates.count; i++) {
        list->ids[count] = entries[i].id;
        count += (entries[i].least > low) & (entries[i].least <= high);
    }
    list->count = count;
}

/* The normalized distance beyond which no point ties with one at `distance`. */
static float normalized_reach(const LofIndex *index, double distance)
{
    if (index->tree->geometry->form == LOF_FORM_HALF_SQUARE)
        distance = sqrt(2 * distance + DBL_MIN);
    return (float) (distance * index->normalization.scale) * (1 + 0x1p-20F);
}

static float reach_of_list(const DenseJob *job, LofList *list)
{
    if (list->count == job->needed)
        return normalized_reach(job->search->index,
                                lof_largest_magnitude(list->distances, list->count));
    lof_list_sort(job->env, list);
    return normalized_reach(job->search->index, list->distances[job->needed - 1]);
}

/*
 * The likeliest entries come first. Their exact distances then rule out many of the others.
 * Returns whether the list holds every neighbour.
 */
static bool refine(const DenseJob *job, Refiner *refiner, int32_t query)
{
    LofList *list = &refiner->list;
    Candidates candidates = candidates_of(job, refiner, query);
    if (candidates.count == 0)
        return false;
    list->count = 0;
    add_between(candidates, -1, candidates.likely, list);
    lof_search_measure(job->search, job->env, query, list, 0);
    float reach = reach_of_list(job, list);

    int32_t first = list->count;
    add_between(candidates, candidates.likely, reach, list);
    lof_search_measure(job->search, job->env, query, list, first);
    return (reach < candidates.horizon || reach_of_list(job, list) < candidates.horizon) &&
           lof_ok(job->env);
}

static void refine_queries(void *argument, int worker, int64_t begin, int64_t end)
{
    DenseJob *job = argument;
    Refiner *refiner = &job->refiners[worker];
    for (int32_t query = (int32_t) begin; query < end && lof_ok(job->env); query++) {
        if (refine(job, refiner, query))
            lof_deliver(job->search, job->env, query, &refiner->list, job->sink, worker);
        else
            job->given_up[job->given_up_count++] = query;
    }
}

static bool refine_all(DenseJob *job)
{
    LofEnv *env = job->env;
    int32_t capacity = job->plan->capacity;
    job->refiners = LOF_NEW_ZEROED(env, Refiner, env->host.threads);
    for (int worker = 0; worker < env->host.threads && lof_ok(env); worker++) {
        lof_list_reserve(env, &job->refiners[worker].list, capacity);
        job->refiners[worker].keys = LOF_NEW(env, float, (size_t) capacity + LOF_PADDING);
        job->refiners[worker].entries = LOF_NEW(env, LofShortlisted, capacity);
    }
    double query_cost = lof_search_finishing_cost(job->search, 2.0 * job->needed);
    if (!lof_parallel(env, job->queries->count, query_cost, refine_queries, job))
        return false;
    for (int worker = 0; worker < env->host.threads; worker++) {
        lof_list_free(env, &job->refiners[worker].list);
        lof_free(env, job->refiners[worker].keys);
        lof_free(env, job->refiners[worker].entries);
    }
    lof_free(env, job->refiners);
    return true;
}

static bool filter_all(DenseJob *job)
{
    const LofDensePlan *plan = job->plan;
    if (plan->is_ranked)
        return lof_rankings_build(job->env, &job->rankings, job->queries, &plan->points,
                                  plan->capacity);
    return lof_shortlists_build(job->env, &job->shortlists, job->queries, &plan->points,
                                job->needed, plan->capacity);
}

int32_t lof_dense_search(const LofSearch *search, LofEnv *env, const LofDensePlan *plan,
                         int32_t *given_up, LofSink *sink)
{
    const LofPoints *queries = &search->queries->points;
    bool is_symmetric = search->source.queries_are_points;
    LofQuantized new_rows = {0};
    if (!is_symmetric && !lof_quantize(env, &new_rows, &search->index->normalization, queries,
                                       queries->count, plan->points.bits))
        return 0;
    DenseJob job = {search,
                    env,
                    plan,
                    .queries = is_symmetric ? &plan->points : &new_rows,
                    .needed = LOF_MAX(search->needed - is_symmetric, 1),
                    .sink = sink};
    job.given_up = given_up;
    if (!filter_all(&job) || !refine_all(&job))
        return 0;
    lof_shortlists_free(env, &job.shortlists);
    lof_free(env, job.rankings.keys);
    lof_quantized_free(env, &new_rows);
    return job.given_up_count;
}
