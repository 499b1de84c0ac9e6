#include "search.h"

#include "dense.h"
#include "kernel.h"
#include "tree_search.h"

/* Up to here the tree always wins, and probing would cost more than it could save. */
#define TREE_DIMS 5
#define TREE_POINTS 512
#define TREE_QUERIES 128

/* Another probe is not tried for less. */
#define WORTHWHILE_GAIN 1.15

/* Recomputing so few columns is quicker than storing the distance, and takes less memory. */
#define MEASURED_DIMS 7

static bool is_worth_probing(const LofSearch *search)
{
    const LofTree *tree = search->index->tree;
    return tree->geometry->dims > TREE_DIMS && tree->points.count > TREE_POINTS &&
           search->queries->points.count > TREE_QUERIES;
}

/*
 * Tries each way on a sample, most hopeful first, and skips those that can no longer win. The
 * plan has no codes if the tree is best.
 */
static LofDensePlan choose_plan(const LofSearch *search, LofEnv *env)
{
    LofPath path = env->host.path;
    LofDensePlan best = {.cost = INFINITY};
    const LofGeometry *geometry = search->index->tree->geometry;
    if (path == LOF_PATH_TREE || geometry->norm != LOF_NORM_2 || geometry->form == LOF_FORM_ARC ||
        (path == LOF_PATH_AUTO && !is_worth_probing(search)))
        return best;

    double tree_cost = lof_tree_full_cost(search);
    double hopes[] = {lof_dense_hoped_cost(search, env, 8), lof_dense_hoped_cost(search, env, 16)};
    if (!env->kernel->has_8_bit_product || path == LOF_PATH_DENSE16)
        hopes[0] = INFINITY;
    else if (path == LOF_PATH_DENSE8)
        hopes[1] = INFINITY;
    int first = hopes[1] < hopes[0];
    double enough = WORTHWHILE_GAIN * hopes[first];
    if (path == LOF_PATH_AUTO)
        best.cost = tree_cost = lof_tree_probe(search, env, enough);
    /* What the dense filter gives up is seldom easy for the tree. */
    double hard_cost = (tree_cost + lof_tree_full_cost(search)) / 2;
    for (int turn = 0; turn < 2 && lof_ok(env); turn++) {
        if (hopes[first ^ turn] * WORTHWHILE_GAIN >= best.cost)
            break;
        int bits = first ^ turn ? 16 : 8;
        LofDensePlan plan = lof_dense_probe(search, env, bits, hard_cost);
        lof_dense_plan_free(env, plan.cost < best.cost ? &best : &plan);
        best = plan.cost < best.cost ? plan : best;
    }
    /* The tree's first trial was short. It gets a longer one if it came close, or the hope failed.
     */
    bool is_in_doubt = path == LOF_PATH_AUTO && best.codes.words &&
                       (tree_cost < 2 * best.cost || best.cost > 1.3 * enough);
    if (is_in_doubt && lof_tree_probe(search, env, 2 * best.cost) < best.cost)
        lof_dense_plan_free(env, &best);
    return best;
}

static bool search_points(LofSource *source, LofEnv *env, const int32_t *queries, int32_t count,
                          LofSink *sink)
{
    const LofSearch *search = (const LofSearch *) source;
    if (!queries) {
        LofDensePlan plan = choose_plan(search, env);
        if (plan.codes.words)
            return lof_ok(env) && lof_dense_search(search, env, &plan, sink);
    }
    return lof_tree_search(search, env, queries, count, sink);
}

static void measure_points(const LofSource *source, LofEnv *env, int32_t query, const int32_t *ids,
                           int32_t count, double *distances)
{
    const LofSearch *search = (const LofSearch *) source;
    const LofTree *tree = search->index->tree;
    lof_measure(env, tree->geometry, lof_point(&search->queries->points, query), &tree->points, ids,
                count, distances);
}

void lof_search_measure(const LofSearch *search, LofEnv *env, int32_t query, LofList *list,
                        int32_t first)
{
    measure_points(&search->source, env, query, list->ids + first, list->count - first,
                   list->distances + first);
}

LofSearch lof_search_for(const LofIndex *index, const LofPlaces *points, const LofPlaces *queries,
                         int32_t k_max, int32_t varying)
{
    const LofGeometry *geometry = index->tree->geometry;
    int32_t point_count = index->tree->points.count;
    bool is_cheap = geometry->dims <= MEASURED_DIMS && geometry->norm != LOF_NORM_P;
    LofSource source = {.search = search_points,
                        .measure = measure_points,
                        .measures_slowly = !is_cheap,
                        .query_count = queries->tree.points.count,
                        .queries_are_points = queries == points,
                        .weights = points->weights,
                        .points = queries == points ? &index->tree->points : NULL,
                        .pile_dimensions = lof_pile_dimensions(varying, point_count)};
    return (LofSearch){source, index, &queries->tree, LOF_MIN(k_max + 1, point_count)};
}
