#include "careful_search.h"

#include "numbers.h"
#include "order.h"
#include "parallel.h"

/* Covers ties, and the rounding of a norm of LOF_MAX_DIMS terms. */
#define WIDENING (1 + 1e-9)

typedef struct Descent {
    LofEnv *env;
    const LofTree *tree;
    const double *query;
    int32_t needed;
    LofList *list;
    int64_t limit; /* the count at which to tighten the bound */
    double bound;
    double *corner;
    int64_t spent;
} Descent;

static void tighten(Descent *descent)
{
    LofList *list = descent->list;
    double threshold = lof_list_nth_distance(descent->env, list, descent->needed);
    descent->bound = (threshold + 2 * descent->tree->geometry->slack) * WIDENING;

    lof_list_keep_within(list, descent->bound);
    descent->limit = 2 * (int64_t) list->count;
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
    LofGeometry plain = *tree->geometry;
    plain.form = LOF_FORM_NORM;
    lof_measure(descent->env, &plain, descent->query, &tree->points, ids, leaf->count, norms);
    for (int32_t i = 0; i < leaf->count; i++) {
        list->ids[list->count] = ids[i];
        list->distances[list->count] = norms[i];
        list->count += norms[i] <= descent->bound;
    }
    if (list->count >= descent->limit)
        tighten(descent);
    lof_pace(descent->env, &descent->spent, (int64_t) leaf->count * tree->geometry->dims);
}

/* The norm to the nearest place in a node's box. */
static double box_norm(const Descent *descent, int32_t node)
{
    const LofGeometry *geometry = descent->tree->geometry;
    const double *box = lof_tree_box(descent->tree, node);
    for (int32_t j = 0; j < geometry->dims; j++)
        descent->corner[j] = LOF_CLAMP(descent->query[j], box[j], box[geometry->dims + j]);
    return lof_careful_norm(geometry, descent->query, descent->corner);
}

static void descend(Descent *descent, const LofNode *node)
{
    if (!node->children) {
        scan_leaf(descent, node);
        return;
    }
    double norms[2] = {box_norm(descent, node->children), box_norm(descent, node->children + 1)};
    int nearer = norms[1] < norms[0];
    for (int turn = 0; turn < 2 && lof_ok(descent->env); turn++) {
        if (norms[nearer ^ turn] <= descent->bound)
            descend(descent, &descent->tree->nodes[node->children + (nearer ^ turn)]);
    }
}

bool lof_careful_search(LofEnv *env, const LofTree *tree, const double *query, int32_t needed,
                        LofList *list)
{
    Descent descent = {env, tree, query, needed, list, .limit = needed, .bound = INFINITY};
    descent.corner = LOF_NEW(env, double, tree->geometry->dims);
    list->count = 0;
    if (descent.corner)
        descend(&descent, tree->nodes);
    if (lof_ok(env))
        tighten(&descent);
    lof_free(env, descent.corner);
    return lof_checkpoint(env);
}
