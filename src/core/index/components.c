/*
 * The points of a leaf that share a set go down the tree together. They pass over a node that is
 * too far, or whose points are all in that set too, which spares nearly all of a large radius.
 */
#include "core/index/components.h"

#include "core/base/parallel.h"
#include "core/index/ball.h"

/* What is known of the sets of a node's chosen points, unless they share one. */
#define MIXED (-1)
#define EMPTY (-2)

typedef struct Job {
    LofEnv *env;
    const LofIndex *index;
    const bool *is_chosen;
    double radius;
    LofParent *parents;
    _Atomic int32_t *shared; /* by node: a member of the set that its chosen points share */
    double *boxes;           /* this and the next have room for each worker */
    float *normalized;
} Job;

typedef struct Walk {
    const Job *job;
    int32_t begin;  /* of its leaf: earlier leaves make their own way to this one */
    int32_t member; /* of its set */
    int count;
    LofBall balls[LOF_LEAF];
    double *box; /* around their centres, followed by room for two corners */
    int64_t spent;
} Walk;

static int32_t set_of(const Job *job, int32_t member)
{
    return member < 0 ? member : lof_root(job->parents, member);
}

static int32_t common_set(int32_t a, int32_t b)
{
    return a == EMPTY ? b : b == EMPTY || a == b ? a : MIXED;
}

/* The chosen points of a leaf that are outside a set. Whatever that shows of the leaf is noted. */
static uint64_t outside(const Job *job, int32_t id, int32_t set)
{
    const LofNode *leaf = &job->index->tree->nodes[id];
    uint64_t points = 0;
    int32_t common = EMPTY;
    for (int32_t i = 0; i < leaf->count; i++) {
        int32_t own = job->is_chosen[leaf->begin + i] ? set_of(job, leaf->begin + i) : EMPTY;
        points |= (uint64_t) (own != EMPTY && own != set) << i;
        common = common_set(common, own);
    }
    if (common != MIXED)
        job->shared[id] = common;
    return points;
}

static void scan_leaf(Walk *walk, int32_t id)
{
    const Job *job = walk->job;
    const LofTree *tree = job->index->tree;
    uint64_t wanted = outside(job, id, set_of(job, walk->member));
    for (int i = 0; i < walk->count && wanted; i++) {
        LofLeafScan scan;
        int count = lof_ball_scan(&walk->balls[i], job->env, &tree->nodes[id], wanted, &scan);
        if (!lof_pace(job->env, &walk->spent, (4 + count) * (int64_t) (4 + tree->geometry->dims)))
            return;
        bool has_grown = false;
        for (int j = 0; j < count; j++) {
            if (scan.distances[j] <= job->radius) {
                lof_unite(job->parents, walk->member, scan.ids[j]);
                has_grown = true;
            }
        }
        if (has_grown)
            wanted = outside(job, id, set_of(job, walk->member));
    }
}

static bool is_within_reach(Walk *walk, int32_t id)
{
    const LofTree *tree = walk->job->index->tree;
    size_t dims = tree->geometry->dims;
    const double *box = lof_tree_box(tree, id);
    double *nearest = walk->box + 2 * dims;
    for (size_t j = 0; j < dims; j++)
        nearest[j] = LOF_CLAMP(box[j], walk->box[j], walk->box[dims + j]);
    return lof_box_norm(walk->job->env, tree->geometry, box, nearest, nearest + dims) <=
           walk->balls[0].norm;
}

static void descend(Walk *walk, int32_t id)
{
    const Job *job = walk->job;
    const LofNode *node = &job->index->tree->nodes[id];
    int32_t set = set_of(job, job->shared[id]);
    if (node->begin + node->count <= walk->begin || set == EMPTY ||
        set == set_of(job, walk->member) || !lof_ok(job->env) ||
        !lof_pace(job->env, &walk->spent, 20 + 2 * (int64_t) job->index->normalization.dims) ||
        !is_within_reach(walk, id))
        return;
    if (!node->children) {
        scan_leaf(walk, id);
        return;
    }
    descend(walk, node->children);
    descend(walk, node->children + 1);
    set = common_set(set_of(job, job->shared[node->children]),
                     set_of(job, job->shared[node->children + 1]));
    if (set != MIXED)
        job->shared[id] = set;
}

/* Walks for the first of a leaf's `left` points and the others of its set, and takes them off. */
static void walk_from(const Job *job, int worker, const LofNode *leaf, uint64_t *left)
{
    size_t dims = job->index->normalization.dims;
    Walk walk;
    walk.job = job;
    walk.begin = leaf->begin;
    walk.member = leaf->begin + __builtin_ctzll(*left);
    walk.spent = walk.count = 0;
    walk.box = job->boxes + worker * (4 * dims + LOF_PADDING);
    for (uint64_t points = *left; points;) {
        int32_t point = leaf->begin + lof_pop_bit(&points);
        if (walk.count > 0 && set_of(job, point) != set_of(job, walk.member))
            continue;
        *left &= ~(UINT64_C(1) << (point - leaf->begin));
        float *room = job->normalized + ((size_t) worker * LOF_LEAF + walk.count) * dims;
        walk.balls[walk.count] = lof_ball_around(job->index, point, job->radius, room);
        const double *centre = walk.balls[walk.count++].centre;
        for (size_t j = 0; walk.count == 1 && j < dims; j++)
            walk.box[j] = walk.box[dims + j] = centre[j];
        lof_enclose(walk.box, centre, centre, (int32_t) dims);
    }
    descend(&walk, 0);
}

static void walk_from_leaves(void *argument, int worker, int64_t begin, int64_t end)
{
    const Job *job = argument;
    const LofTree *tree = job->index->tree;
    for (int64_t leaf = begin; leaf < end; leaf++) {
        uint64_t left = outside(job, tree->leaves[leaf], EMPTY);
        while (left && lof_ok(job->env))
            walk_from(job, worker, &tree->nodes[tree->leaves[leaf]], &left);
    }
}

bool lof_unite_within(LofEnv *env, const LofDistinctPoints *distinct, const bool *is_chosen,
                      double radius, LofParent *parents)
{
    const LofTree *tree = &distinct->tree;
    size_t dims = tree->geometry->dims;
    size_t workers = env->host.threads;
    Job job = {env, &distinct->index, is_chosen, radius, .parents = parents};
    job.shared = LOF_NEW(env, _Atomic int32_t, tree->node_count);
    job.boxes = LOF_NEW(env, double, (4 * dims + LOF_PADDING) * workers);
    job.normalized = LOF_NEW(env, float, (dims * LOF_LEAF * workers));
    if (!lof_index_fill_blocks(env, &distinct->index))
        return false;
    for (int32_t id = 0; id < tree->node_count; id++)
        atomic_init(&job.shared[id], MIXED);
    double leaf_cost = LOF_LEAF * (double) dims * (10 + sqrt(tree->leaf_count));
    lof_parallel(env, tree->leaf_count, leaf_cost, walk_from_leaves, &job);
    lof_free(env, (void *) job.shared);
    lof_free(env, job.boxes);
    lof_free(env, job.normalized);
    return lof_ok(env);
}
