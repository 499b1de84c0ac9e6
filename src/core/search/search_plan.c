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

/* Scanning for so many takes about as long as coding the points, or trying the tree. */
#define FEW_QUERIES 200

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

/*
 * Tries each way on a sample of the bulk, most hopeful first, and skips those that can no longer
 * win. The plan has no codes if the tree is best.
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
        tries_tree && best.codes.words && (tree_cost < 2 * best.cost || best.cost > 1.3 * enough);
    if (is_in_doubt && lof_tree_probe(search, env, NULL, bulk, 2 * best.cost) < best.cost)
        lof_dense_plan_free(env, &best);
    return best;
}

static bool is_worth_scanning(const LofSearch *search, LofEnv *env, const LofQuantized *codes,
                              const int32_t *queries, int32_t count)
{
    if (env->host.path != LOF_PATH_AUTO || (codes->words && count <= FEW_QUERIES))
        return true;
    double cost = lof_fallback_scan_cost(search, codes->words ? codes->bits : 16);
    if (!codes->words)
        cost *= 1 + (double) FEW_QUERIES / count;
    return lof_tree_probe(search, env, queries, count, cost) > cost;
}

/* The plan's way takes the queries that suit it. The others are scanned, or left to the tree. */
static bool search_by_plan(const LofSearch *search, LofEnv *env, LofSink *sink)
{
    const LofPoints *points = &search->index->tree->points;
    int32_t count = search->source.query_count;
    LofDensePlan plan = choose_plan(search, env);
    int32_t first = plan.codes.words ? 0 : search->queries->bulk.count;
    int32_t *rest = LOF_NEW(env, int32_t, count - first);
    int32_t left = 0;
    if (rest && plan.codes.words && env->host.path != LOF_PATH_FALLBACK) {
        left = lof_dense_search(search, env, &plan, rest, sink);
    } else if (rest && (first == 0 || lof_tree_search(search, env, NULL, first, sink))) {
        for (; first + left < count; left++)
            rest[left] = first + left;
    }
    if (left > 0 && is_worth_scanning(search, env, &plan.codes, rest, left) &&
        (plan.codes.words ||
         lof_quantize(env, &plan.codes, &search->index->normalization, points, points->count, 16)))
        left = lof_fallback_scan(search, env, &plan.codes, rest, left, sink);
    lof_dense_plan_free(env, &plan);
    if (left > 0)
        lof_tree_search(search, env, rest, left, sink);
    lof_free(env, rest);
    return lof_ok(env);
}

bool lof_search_all(const LofSearch *search, LofEnv *env, LofSink *sink)
{
    if (may_be_dense(search, env->host.path))
        return search_by_plan(search, env, sink);
    return lof_tree_search(search, env, NULL, search->source.query_count, sink);
}
