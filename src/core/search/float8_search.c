#include "core/search/float8_search.h"

#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/knn/ties.h"

/* Covers ties, and the rounding of a norm of LOF_MAX_DIMS terms. */
#define WIDENING (1 + 1e-9)

typedef struct Descent {
    LofEnv *env;
    const LofTree *tree;
    const double *query;
    int32_t own; /* the point that is the query, or -1 */
    int32_t needed;
    int32_t heads; /* points of a speck that are listed one by one */
    const LofSearch *search;
    LofList *list;
    LofList specks; /* by node */
    int64_t limit;  /* the count at which to tighten the bound */
    double bound;
    double *corner;
    int64_t spent;
} Descent;

static void tighten(Descent *descent, double threshold)
{
    double bound = (threshold + 2 * descent->tree->geometry->slack) * WIDENING;
    if (bound < descent->bound) {
        descent->bound = bound;
        lof_list_keep_within(descent->list, bound);
    }
}

static void scan_leaf(Descent *descent, const LofNode *leaf)
{
    LofList *list = descent->list;
    const LofTree *tree = descent->tree;
    if (!lof_list_reserve(descent->env, list, (int64_t) list->count + leaf->count))
        return;
    int32_t *ids = list->ids + list->count;
    double *norms = list->distances + list->count;
    for (int32_t i = 0; i < leaf->count; i++)
        ids[i] = leaf->begin + i;
    lof_measure_norms(descent->env, tree->geometry, descent->query, &tree->points, ids, leaf->count,
                      norms);
    for (int32_t i = 0; i < leaf->count; i++) {
        bool is_wanted = norms[i] <= descent->bound && ids[i] != descent->own;
        list->ids[list->count] = ids[i];
        list->distances[list->count] = norms[i];
        list->count += is_wanted;
    }
    if (list->count >= descent->limit) {
        tighten(descent, lof_list_nth_distance(descent->env, list, descent->needed));
        descent->limit = 2 * (int64_t) list->count;
    }
    lof_pace(descent->env, &descent->spent, (int64_t) leaf->count * tree->geometry->dims);
}

static double box_norm(const Descent *descent, int32_t node)
{
    const LofTree *tree = descent->tree;
    return lof_box_norm(descent->env, tree->geometry, lof_tree_box(tree, node), descent->query,
                        descent->corner);
}

static bool is_speck(const LofSearch *search, LofEnv *env, int32_t id, double nearest)
{
    const LofTree *tree = search->index->tree;
    return nearest * LOF_SPECK >= search->index->least_diagonal && tree->nodes[id].children &&
           tree->nodes[id].count > search->needed &&
           nearest * LOF_SPECK >= lof_tree_diagonal(env, tree, id);
}

static void add_speck(Descent *descent, int32_t id, double distance)
{
    LofList *list = descent->list;
    LofList *specks = &descent->specks;
    if (!lof_list_reserve(descent->env, list, (int64_t) list->count + descent->heads) ||
        !lof_list_reserve(descent->env, specks, (int64_t) specks->count + 1))
        return;
    for (int32_t i = 0; i < descent->heads; i++) {
        list->ids[list->count] = descent->tree->nodes[id].begin + i;
        list->distances[list->count++] = distance;
    }
    specks->ids[specks->count] = id;
    specks->distances[specks->count++] = distance;
    tighten(descent, distance);
}

static void descend(Descent *descent, int32_t id, double nearest)
{
    const LofTree *tree = descent->tree;
    const LofNode *node = &tree->nodes[id];
    if (!lof_pace(descent->env, &descent->spent, 5 * (int64_t) tree->geometry->dims))
        return;
    if (is_speck(descent->search, descent->env, id, nearest)) {
        add_speck(descent, id, nearest);
        return;
    }
    if (!node->children) {
        scan_leaf(descent, node);
        return;
    }
    double norms[2] = {box_norm(descent, node->children), box_norm(descent, node->children + 1)};
    int nearer = norms[1] < norms[0];
    for (int turn = 0; turn < 2 && lof_ok(descent->env); turn++) {
        if (norms[nearer ^ turn] <= descent->bound)
            descend(descent, node->children + (nearer ^ turn), norms[nearer ^ turn]);
    }
}

static int compare_runs(const void *first, const void *second)
{
    const LofTiedRun *a = first;
    const LofTiedRun *b = second;
    return lof_comes_before(b->distance, b->begin, a->distance, a->begin) -
           lof_comes_before(a->distance, a->begin, b->distance, b->begin);
}

static void deliver_with_runs(const Descent *descent, int32_t query, LofSink *sink, int worker)
{
    LofEnv *env = descent->env;
    LofTiedRun *items = LOF_NEW(env, LofTiedRun, descent->specks.count);
    if (!items)
        return;
    LofTiedRuns runs = {items, descent->specks.count};
    for (int32_t i = 0; i < runs.count; i++) {
        const LofNode *node = &descent->tree->nodes[descent->specks.ids[i]];
        items[i] = (LofTiedRun){node->begin + descent->heads, node->begin + node->count,
                                descent->specks.distances[i]};
    }
    qsort(items, runs.count, sizeof *items, compare_runs);
    if (sink->take_tied)
        sink->take_tied(sink, worker, query, descent->list, runs);
    else if (lof_list_sort(env, descent->list) && lof_list_add_runs(env, descent->list, runs))
        sink->take(sink, worker, query, descent->list);
    lof_free(env, items);
}

/* Adds the candidates under a node to those in the list. */
static void search_under(const LofSearch *search, LofEnv *env, int32_t node, int32_t query,
                         LofList *list, LofSink *sink, int worker)
{
    const LofTree *tree = search->index->tree;
    bool is_point = search->source.queries_are_points;
    const LofPoints *queries = &search->queries->points;
    double room[lof_room(queries->float4s, queries->width)];
    Descent descent = {env,
                       tree,
                       lof_read_point(env, queries, query, room),
                       .own = is_point ? query : -1,
                       .needed = LOF_MAX(search->needed - is_point, 1),
                       .heads = search->needed,
                       .list = list,
                       .limit = search->needed,
                       .bound = INFINITY,
                       .search = search,
                       .corner = LOF_NEW(env, double, tree->geometry->dims)};
    if (descent.corner)
        descend(&descent, node, box_norm(&descent, node));
    if (lof_ok(env) && tree->geometry->form != LOF_FORM_NORM)
        lof_search_measure(search, env, query, list, 0);
    lof_list_keep_within(&descent.specks, descent.bound);
    if (lof_checkpoint(env) && descent.specks.count > 0)
        deliver_with_runs(&descent, query, sink, worker);
    else if (lof_ok(env))
        sink->take(sink, worker, query, list);
    lof_list_free(env, &descent.specks);
    lof_free(env, descent.corner);
}

void lof_float8_search(const LofSearch *search, LofEnv *env, int32_t query, LofList *list,
                       LofSink *sink, int worker)
{
    list->count = 0;
    search_under(search, env, 0, query, list, sink, worker);
}

double lof_distance_to_speck_of_bulk(const LofSearch *search, LofEnv *env, const double *query,
                                     double *scratch)
{
    const LofTree *tree = search->index->tree;
    int32_t bulk = tree->nodes[0].children;
    double distance = lof_box_norm(env, tree->geometry, lof_tree_box(tree, bulk), query, scratch);
    return is_speck(search, env, bulk, distance) ? distance : 0;
}

void lof_deliver_with_bulk(const LofSearch *search, LofEnv *env, int32_t query, LofList *list,
                           LofSink *sink, int worker)
{
    search_under(search, env, search->index->tree->nodes[0].children, query, list, sink, worker);
}

void lof_deliver_many(const LofSearch *search, LofEnv *env, int32_t query, LofList *candidates,
                      LofSink *sink, int worker)
{
    if (!lof_checkpoint(env))
        return;
    double farthest = lof_largest_magnitude(candidates->distances, candidates->count);
    if (!lof_may_meet_speck(search->index, farthest)) {
        sink->take(sink, worker, query, candidates);
        return;
    }
    LofList list = {0};
    lof_float8_search(search, env, query, &list, sink, worker);
    lof_list_free(env, &list);
}
