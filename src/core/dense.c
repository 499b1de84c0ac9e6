#include "dense.h"

#include "kernel.h"
#include "order.h"
#include "parallel.h"
#include "shortlists.h"
#include "tree_search.h"

/* Measured beside the tree's costs, to which they keep their ratio on any instruction set. */
#define PAIR_COST 0.075
#define WORD_COST 0.0095
#define SHORTLIST_COST 60.0 /* for each entry at the end, of the many that came and went */

typedef struct Refiner {
    _Alignas(64) LofList list;
    float *keys;
} Refiner;

typedef struct RefineJob {
    const LofSearch *search;
    LofEnv *env;
    const LofShortlists *shortlists;
    LofSink *sink;
    Refiner *refiners;
} RefineJob;

static double cost_with(const LofSearch *search, int bits, double shortlisted)
{
    double pairs =
        search->index->tree->points.count * (search->source.queries_are_points ? 0.5 : 1);
    int32_t words = lof_code_word_count(search->index->frame.dims, bits);
    /* About as many entries are too far to be measured as are measured in vain. */
    double measured = sqrt(shortlisted * search->needed);
    return pairs * (PAIR_COST + WORD_COST * words) + SHORTLIST_COST * shortlisted +
           lof_search_finishing_cost(search, measured);
}

double lof_dense_least_cost(const LofSearch *search, int bits)
{
    return cost_with(search, bits, search->needed);
}

static int32_t capacity_for(const LofSearch *search, double shortlisted)
{
    double enough = 2.0 * search->index->tree->points.count + 16;
    return (int32_t) LOF_MIN(LOF_MIN(1.5 * shortlisted + 32, enough), INT32_MAX);
}

static void judge_sample(const LofSearch *search, LofEnv *env, const LofShortlists *sample,
                         double tree_cost, LofDensePlan *plan)
{
    double counts[LOF_PANEL];
    int32_t whole = 0;
    double total = 0;
    int32_t size = sample->queries->count;
    for (int32_t query = 0; query < size; query++) {
        if (lof_shortlist_is_whole(sample, query)) {
            counts[whole++] = sample->lists[query].count;
            total += sample->lists[query].count;
        }
    }
    double long_list = whole ? lof_quantile(env, counts, whole, 0.97) : search->needed;
    plan->capacity = capacity_for(search, long_list);
    plan->cost =
        cost_with(search, plan->codes.bits, total / size) + tree_cost * (size - whole) / size;
}

LofDensePlan lof_dense_probe(const LofSearch *search, LofEnv *env, int bits, double tree_cost)
{
    const LofFrame *frame = &search->index->frame;
    const LofPoints *points = &search->index->tree->points;
    const LofPoints *queries = &search->queries->points;
    LofDensePlan plan = {.cost = INFINITY};
    LofCodes sample;
    LofShortlists shortlists;
    if (!lof_codes_build(env, &plan.codes, frame, points, points->count, bits) ||
        !lof_codes_build(env, &sample, frame, queries, LOF_MIN(queries->count, LOF_PANEL), bits) ||
        !lof_shortlists_build(env, &shortlists, &sample, &plan.codes, search->needed,
                              capacity_for(search, 6.0 * search->needed + 200)))
        return plan;
    judge_sample(search, env, &shortlists, tree_cost, &plan);
    lof_shortlists_free(env, &shortlists);
    lof_codes_free(env, &sample);
    return plan;
}

void lof_dense_plan_free(LofEnv *env, LofDensePlan *plan)
{
    lof_codes_free(env, &plan->codes);
}

/* Measures the entries whose least distance is above `low` and at most `high`. */
static void measure_between(const RefineJob *job, int32_t query, float low, float high,
                            LofList *list)
{
    const LofShortlisted *entries = lof_shortlist_entries(job->shortlists, query);
    int32_t first = list->count;
    for (int32_t i = 0; i < job->shortlists->lists[query].count; i++) {
        list->ids[list->count] = entries[i].id;
        list->count += (entries[i].least > low) & (entries[i].least <= high);
    }
    lof_search_measure(job->search, job->env, query, list, first);
}

/* The likeliest entries come first. Their exact distances then rule out many of the others. */
static void refine(const RefineJob *job, int worker, int32_t query)
{
    const LofShortlists *shortlists = job->shortlists;
    const LofIndex *index = job->search->index;
    Refiner *refiner = &job->refiners[worker];
    LofList *list = &refiner->list;
    int32_t count = shortlists->lists[query].count;
    for (int32_t i = 0; i < count; i++)
        refiner->keys[i] = lof_shortlist_entries(shortlists, query)[i].least;
    float likely = job->env->kernel->threshold(refiner->keys, count, shortlists->needed);
    list->count = 0;
    measure_between(job, query, -1, likely, list);
    if (!lof_list_sort(job->env, list))
        return;

    double radius = list->distances[shortlists->needed - 1];
    if (index->tree->geometry->form == LOF_FORM_HALF_SQUARE)
        radius = sqrt(2 * radius + DBL_MIN);
    measure_between(job, query, likely, (float) (radius * index->frame.scale) * (1 + 0x1p-20F),
                    list);
    job->sink->take(job->sink, worker, query, list);
}

static void refine_queries(void *argument, int worker, int64_t begin, int64_t end)
{
    const RefineJob *job = argument;
    for (int32_t query = (int32_t) begin; query < end && lof_ok(job->env); query++) {
        if (lof_shortlist_is_whole(job->shortlists, query))
            refine(job, worker, query);
    }
}

static bool refine_all(const LofSearch *search, LofEnv *env, const LofShortlists *shortlists,
                       LofSink *sink)
{
    RefineJob job = {search, env, shortlists, sink,
                     LOF_NEW_ZEROED(env, Refiner, env->host.threads)};
    for (int worker = 0; worker < env->host.threads && lof_ok(env); worker++) {
        lof_list_reserve(env, &job.refiners[worker].list, shortlists->capacity);
        job.refiners[worker].keys =
            LOF_NEW(env, float, (size_t) shortlists->capacity + LOF_PADDING);
    }
    double query_cost = lof_search_finishing_cost(search, 2.0 * shortlists->needed);
    if (!lof_parallel(env, shortlists->queries->count, query_cost, refine_queries, &job))
        return false;
    for (int worker = 0; worker < env->host.threads; worker++) {
        lof_list_free(env, &job.refiners[worker].list);
        lof_free(env, job.refiners[worker].keys);
    }
    lof_free(env, job.refiners);
    return true;
}

bool lof_dense_search(const LofSearch *search, LofEnv *env, LofDensePlan *plan, LofSink *sink)
{
    const LofPoints *queries = &search->queries->points;
    bool is_symmetric = search->source.queries_are_points;
    LofCodes newcomers = {0};
    if (!is_symmetric && !lof_codes_build(env, &newcomers, &search->index->frame, queries,
                                          queries->count, plan->codes.bits))
        return false;
    LofShortlists shortlists;
    if (!lof_shortlists_build(env, &shortlists, is_symmetric ? &plan->codes : &newcomers,
                              &plan->codes, LOF_MAX(search->needed - is_symmetric, 1),
                              plan->capacity) ||
        !refine_all(search, env, &shortlists, sink))
        return false;

    int32_t *given_up = LOF_NEW(env, int32_t, queries->count);
    int32_t count = 0;
    for (int32_t query = 0; given_up && query < queries->count; query++) {
        given_up[count] = query;
        count += !lof_shortlist_is_whole(&shortlists, query);
    }
    lof_shortlists_free(env, &shortlists);
    lof_codes_free(env, &newcomers);
    lof_dense_plan_free(env, plan);
    if (count > 0)
        lof_tree_search(search, env, given_up, count, sink);
    lof_free(env, given_up);
    return lof_ok(env);
}
