#include "core/search/float8_search.h"

#include "core/base/parallel.h"

/* Covers ties, and the rounding of a norm of LOF_MAX_DIMS terms. */
#define WIDENING (1 + 1e-9)

typedef struct Descent {
    LofEnv *env;
    const LofTree *tree;
    const double *query;
    int32_t own; /* the point that is the query, or -1 */
    int32_t needed;
    LofList *list;
    LofList even;  /* leaves, by number, whose points all have the same norm */
    int64_t limit; /* the count at which to tighten the bound */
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

static double box_norm(const Descent *descent, const LofGeometry *geometry, int32_t node,
                       bool farthest)
{
    return lof_box_norm(descent->env, geometry, lof_tree_box(descent->tree, node), descent->query,
                        farthest, descent->corner);
}

/*
 * From a sentinel like 1e30, a whole box rounds to one norm, which spares measuring its points.
 * While the largest gap stays the same, no step of a norm falls as another gap grows.
 */
static bool is_even(const Descent *descent, int32_t node, double nearest)
{
    const LofGeometry *geometry = descent->tree->geometry;
    LofGeometry largest = *geometry;
    largest.norm = LOF_NORM_MAX;
    return nearest > 0 && geometry->form == LOF_FORM_NORM &&
           box_norm(descent, geometry, node, true) == nearest &&
           box_norm(descent, &largest, node, true) == box_norm(descent, &largest, node, false);
}

static void note_even_leaves(Descent *descent, const LofNode *node, double norm)
{
    LofList *even = &descent->even;
    if (node->children) {
        note_even_leaves(descent, &descent->tree->nodes[node->children], norm);
        note_even_leaves(descent, &descent->tree->nodes[node->children + 1], norm);
    } else if (lof_list_reserve(descent->env, even, (int64_t) even->count + 1)) {
        even->ids[even->count] = node->leaf;
        even->distances[even->count++] = norm;
    }
}

static void descend(Descent *descent, int32_t id, double nearest)
{
    const LofTree *tree = descent->tree;
    const LofNode *node = &tree->nodes[id];
    if (!lof_pace(descent->env, &descent->spent, 5 * (int64_t) tree->geometry->dims))
        return;
    if (is_even(descent, id, nearest)) {
        note_even_leaves(descent, node, nearest);
        if (node->count >= descent->needed)
            tighten(descent, nearest);
        return;
    }
    if (!node->children) {
        scan_leaf(descent, node);
        return;
    }
    double norms[2] = {box_norm(descent, tree->geometry, node->children, false),
                       box_norm(descent, tree->geometry, node->children + 1, false)};
    int nearer = norms[1] < norms[0];
    for (int turn = 0; turn < 2 && lof_ok(descent->env); turn++) {
        if (norms[nearer ^ turn] <= descent->bound)
            descend(descent, node->children + (nearer ^ turn), norms[nearer ^ turn]);
    }
}

static const LofNode *even_leaf(const Descent *descent, int32_t i)
{
    return &descent->tree->nodes[descent->tree->leaves[descent->even.ids[i]]];
}

/* These can be nearly all the points, so they are merged into the list in order, from its end. */
static void add_even_leaves(Descent *descent)
{
    LofEnv *env = descent->env;
    LofList *list = descent->list;
    LofList *even = &descent->even;
    lof_list_keep_within(even, descent->bound);
    int32_t end = list->count;
    for (int32_t i = 0; i < even->count; i++)
        end += even_leaf(descent, i)->count;
    if (!lof_list_reserve(env, list, end) || !lof_list_sort(env, list) || !lof_list_sort(env, even))
        return;

    int32_t left = list->count;
    int32_t *ids = list->ids;
    double *norms = list->distances;
    list->count = end;
    for (int32_t i = even->count - 1; i >= 0 && lof_pace(env, &descent->spent, LOF_LEAF); i--) {
        LofNode leaf = *even_leaf(descent, i);
        double norm = even->distances[i];
        while (left > 0 && lof_comes_before(norm, leaf.begin, norms[left - 1], ids[left - 1])) {
            ids[--end] = ids[--left];
            norms[end] = norms[left];
        }
        end -= leaf.count;
        for (int32_t j = 0; j < leaf.count; j++) {
            ids[end + j] = leaf.begin + j;
            norms[end + j] = norm;
        }
    }
}

bool lof_float8_search(const LofSearch *search, LofEnv *env, int32_t query, LofList *list)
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
                       .list = list,
                       .limit = search->needed,
                       .bound = INFINITY,
                       .corner = LOF_NEW(env, double, tree->geometry->dims)};
    list->count = 0;
    if (descent.corner)
        descend(&descent, 0, 0);
    if (lof_ok(env) && descent.even.count > 0)
        add_even_leaves(&descent);
    if (lof_ok(env) && tree->geometry->form != LOF_FORM_NORM)
        lof_search_measure(search, env, query, list, 0);
    lof_list_free(env, &descent.even);
    lof_free(env, descent.corner);
    return lof_checkpoint(env);
}
