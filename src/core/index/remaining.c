#include "core/index/remaining.h"

#include "core/base/parallel.h"
#include "core/index/ball.h"

#define GLANCED_AXES 8
#define LAST (LOF_NEAREST_REMAINING - 1)

struct LofRemaining {
    LofEnv *env;
    const LofIndex *index;
    int32_t *counts; /* by node */
    uint64_t *masks; /* by leaf */
    float *normalized;
    double *corner;
    int64_t spent;

    /* The search under way. */
    int32_t point;
    LofBall ball;
    int32_t *ids;
    double distances[LOF_NEAREST_REMAINING]; /* just beyond the radius, until one is found */
};

LofRemaining *lof_remaining_create(LofEnv *env, const LofDistinctPoints *distinct)
{
    const LofTree *tree = &distinct->tree;
    LofRemaining *remaining = LOF_NEW(env, LofRemaining, 1);
    LofRemaining all = {env,
                        &distinct->index,
                        LOF_NEW(env, int32_t, tree->node_count),
                        LOF_NEW(env, uint64_t, tree->leaf_count),
                        LOF_NEW(env, float, tree->geometry->dims),
                        .corner = LOF_NEW(env, double, tree->geometry->dims)};
    if (!lof_index_fill_blocks(env, &distinct->index))
        return NULL;
    for (int32_t id = 0; id < tree->node_count; id++) {
        const LofNode *node = &tree->nodes[id];
        all.counts[id] = node->count;
        if (!node->children)
            all.masks[node->leaf] = lof_low_bits(node->count);
    }
    *remaining = all;
    return remaining;
}

void lof_remaining_remove(LofRemaining *remaining, int32_t point)
{
    const LofNode *nodes = remaining->index->tree->nodes;
    int32_t id = 0;
    for (; nodes[id].children;
         id = nodes[id].children + (point >= nodes[nodes[id].children + 1].begin))
        remaining->counts[id]--;
    remaining->counts[id]--;
    remaining->masks[nodes[id].leaf] &= ~(UINT64_C(1) << (point - nodes[id].begin));
}

static void scan_leaf(LofRemaining *search, const LofNode *leaf)
{
    LofLeafScan scan;
    int count = lof_ball_scan(&search->ball, search->env, leaf, search->masks[leaf->leaf], &scan);
    double before = search->distances[LAST];
    for (int i = 0; i < count; i++) {
        if (scan.distances[i] >= search->distances[LAST])
            continue;
        int at = LAST;
        for (; at > 0 && search->distances[at - 1] > scan.distances[i]; at--) {
            search->ids[at] = search->ids[at - 1];
            search->distances[at] = search->distances[at - 1];
        }
        search->ids[at] = scan.ids[i];
        search->distances[at] = scan.distances[i];
    }
    if (search->distances[LAST] < before)
        lof_ball_resize(&search->ball, search->distances[LAST]);
}

/* From a sentinel like 1e30 everything ties, so a box that can at best tie is passed over. */
static bool may_hold_nearer(const LofRemaining *search, double norm)
{
    if (search->ids[LAST] >= 0 && search->index->tree->geometry->form == LOF_FORM_NORM)
        return norm < search->distances[LAST];
    return norm <= search->ball.norm;
}

/* NaN for a node that is of no use. Most are plainly too far on one axis, or hold the point. */
static double norm_to(const LofRemaining *search, int32_t id)
{
    const LofTree *tree = search->index->tree;
    const LofNode *node = &tree->nodes[id];
    if (search->counts[id] == 0)
        return NAN;
    if (search->point >= node->begin && search->point < node->begin + node->count)
        return 0;
    const double *box = lof_tree_box(tree, id);
    const double *centre = search->ball.centre;
    for (int32_t j = 0, dims = tree->geometry->dims; j < LOF_MIN(dims, GLANCED_AXES); j++) {
        double gap = LOF_MAX(box[j] - centre[j], centre[j] - box[dims + j]);
        if (lof_saturate(lof_saturate(gap) * tree->geometry->weights[j]) > search->ball.norm)
            return NAN;
    }
    return lof_box_norm(search->env, tree->geometry, box, centre, search->corner);
}

static void descend(LofRemaining *search, int32_t id)
{
    const LofTree *tree = search->index->tree;
    int32_t children = tree->nodes[id].children;
    if (!lof_pace(search->env, &search->spent, 50 + 10 * (int64_t) tree->geometry->dims))
        return;
    if (!children) {
        scan_leaf(search, &tree->nodes[id]);
        return;
    }
    double norms[2] = {norm_to(search, children), norm_to(search, children + 1)};
    int nearer = norms[1] < norms[0];
    for (int turn = 0; turn < 2 && lof_ok(search->env); turn++) {
        if (may_hold_nearer(search, norms[nearer ^ turn]))
            descend(search, children + (nearer ^ turn));
    }
}

void lof_remaining_nearest(LofRemaining *remaining, int32_t point, double radius,
                           int32_t ids[LOF_NEAREST_REMAINING])
{
    remaining->ball = lof_ball_around(remaining->index, point, radius, remaining->normalized);
    remaining->point = point;
    remaining->ids = ids;
    double beyond = nextafter(radius, INFINITY);
    for (int i = 0; i <= LAST; i++) {
        ids[i] = -1;
        remaining->distances[i] = beyond;
    }
    descend(remaining, 0);
}
