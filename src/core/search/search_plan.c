#include "core/search/search_plan.h"

#include "core/base/kernel.h"
#include "core/search/dense.h"
#include "core/search/fallback_scan.h"
#include "core/search/tree_search.h"

/* Up to here the tree always wins, and probing would cost more than it could save. */
#define TREE_DIMS 5
#define TREE_POINTS 512
#define TREE_QUERIES 128

/* Another probe is not tried for less. */
#define WORTHWHILE_GAIN 1.15

/* Scanning for so many takes about as long as quantizing the points, or trying the tree. */
#define FEW_QUERIES 200

/* The queries that one way of searching has left for the next. */
typedef struct Remaining {
    int32_t *queries;
    int32_t count;
} Remaining;

static bool is_worth_probing(const LofSearch *search)
{
    const LofTree *tree = search->index->tree;
    return tree->geometry->dims > TREE_DIMS && tree->points.count > TREE_POINTS &&
           search->queries->points.count > TREE_QUERIES;
}

static bool may_be_dense(const LofSearch *search, LofPath path)
{
    const LofGeometry *geometry = search->index->tree->geometry;
    return path != LOF_PATH_TREE && geometry->norm == LOF_NORM_2 &&
           geometry->form != LOF_FORM_ARC && (path != LOF_PATH_AUTO || is_worth_probing(search));
}

static bool is_dense(const LofDensePlan *plan)
{
    return plan->points.words != NULL;
}

/*
 * Tries each way on a sample of the bulk, most hopeful first, and skips those that can no longer
 * win. The plan has no points if the tree is best.
 */
static LofDensePlan choose_plan(const LofSearch *search, LofEnv *env)
{
    LofPath path = env->host.path;
    LofDensePlan best = {.cost = INFINITY};
    int32_t bulk = search->queries->bulk.count;
    double tree_cost = lof_tree_full_cost(search);
    double hopes[] = {lof_dense_hoped_cost(search, env, 8), lof_dense_hoped_cost(search, env, 16)};
    if (!env->kernel->has_8_bit_product || path == LOF_PATH_DENSE16)
        hopes[0] = INFINITY;
    else if (path == LOF_PATH_DENSE8 || path == LOF_PATH_FALLBACK)
        hopes[1] = INFINITY;
    int first = hopes[1] < hopes[0];
    double enough = WORTHWHILE_GAIN * hopes[first];
    bool tries_tree = path == LOF_PATH_AUTO && !lof_tree_is_hopeless(search, env);
    if (tries_tree)
        tree_cost = lof_tree_probe(search, env, NULL, bulk, enough);
    if (path == LOF_PATH_AUTO)
        best.cost = tree_cost;
    /* What the dense filter gives up is seldom easy for the tree, and a scan may fail too. */
    double hard_cost = (tree_cost + lof_tree_full_cost(search)) / 2;
    for (int turn = 0; turn < 2 && lof_ok(env); turn++) {
        if (hopes[first ^ turn] * WORTHWHILE_GAIN >= best.cost)
            break;
        int bits = first ^ turn ? 16 : 8;
        double scan_cost = 1.5 * lof_fallback_scan_cost(search, bits);
        LofDensePlan plan = lof_dense_probe(search, env, bits, LOF_MIN(scan_cost, hard_cost));
        lof_dense_plan_free(env, plan.cost < best.cost ? &best : &plan);
        best = plan.cost < best.cost ? plan : best;
    }
    /* The tree's trial was short. It gets a longer one if it came close, or the hope failed. */
    bool is_in_doubt =
        tries_tree && is_dense(&best) && (tree_cost < 2 * best.cost || best.cost > 1.3 * enough);
    if (is_in_doubt && lof_tree_probe(search, env, NULL, bulk, 2 * best.cost) < best.cost)
        lof_dense_plan_free(env, &best);
    return best;
}

/* The queries from `first` on, which come after the bulk or are all of them. */
static void leave_from(const LofSearch *search, int32_t first, Remaining *remaining)
{
    for (int32_t query = first; query < search->source.query_count; query++)
        remaining->queries[remaining->count++] = query;
}

/* The dense filter leaves the queries that it gives up, and the tree those outside the bulk. */
static Remaining search_most(const LofSearch *search, LofEnv *env, const LofDensePlan *plan,
                             LofSink *sink)
{
    int32_t for_tree = is_dense(plan) ? 0 : search->queries->bulk.count;
    Remaining remaining = {LOF_NEW(env, int32_t, search->source.query_count - for_tree), 0};
    if (!remaining.queries)
        return remaining;
    if (env->host.path == LOF_PATH_FALLBACK)
        leave_from(search, 0, &remaining);
    else if (is_dense(plan))
        remaining.count = lof_dense_search(search, env, plan, remaining.queries, sink);
    else if (lof_tree_search(search, env, NULL, for_tree, sink))
        leave_from(search, for_tree, &remaining);
    return remaining;
}

static bool is_worth_scanning(const LofSearch *search, LofEnv *env, const LofDensePlan *plan,
                              Remaining remaining)
{
    if (env->host.path != LOF_PATH_AUTO || (is_dense(plan) && remaining.count <= FEW_QUERIES))
        return true;
    double cost = lof_fallback_scan_cost(search, is_dense(plan) ? plan->points.bits : 16);
    if (!is_dense(plan))
        cost *= 1 + (double) FEW_QUERIES / remaining.count;
    return lof_tree_probe(search, env, remaining.queries, remaining.count, cost) > cost;
}

static void scan(const LofSearch *search, LofEnv *env, LofDensePlan *plan, Remaining *remaining,
                 LofSink *sink)
{
    const LofPoints *points = &search->index->tree->points;
    if (is_dense(plan) ||
        lof_quantize(env, &plan->points, &search->index->normalization, points, points->count, 16))
        remaining->count = lof_fallback_scan(search, env, &plan->points, remaining->queries,
                                             remaining->count, sink);
}

/* Each step takes the queries that suit it. The last, the tree, can serve any. */
static bool search_by_plan(const LofSearch *search, LofEnv *env, LofSink *sink)
{
    LofDensePlan plan = choose_plan(search, env);
    Remaining remaining = search_most(search, env, &plan, sink);
    if (remaining.count > 0 && is_worth_scanning(search, env, &plan, remaining))
        scan(search, env, &plan, &remaining, sink);
    lof_dense_plan_free(env, &plan);
    if (remaining.count > 0)
        lof_tree_search(search, env, remaining.queries, remaining.count, sink);
    lof_free(env, remaining.queries);
    return lof_ok(env);
}

bool lof_search_all(const LofSearch *search, LofEnv *env, LofSink *sink)
{
    if (may_be_dense(search, env->host.path))
        return search_by_plan(search, env, sink);
    return lof_tree_search(search, env, NULL, search->source.query_count, sink);
}
