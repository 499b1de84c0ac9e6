#include "core/index/tree.h"

#include <string.h>

#include "core/base/kernel.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/index/split.h"

#define MAX_GATHERED_WIDTH (LOF_NARROWEST_FLOAT4S - 1)
#define GATHERED_VALUES 32768 /* a node with no more is copied together before it is split */

typedef struct Builder {
    LofEnv *env;
    LofTree *tree;
    LofSplitter splitter;
    _Atomic int32_t *node_count;
    int32_t *pending; /* the nodes of this round */
    int depth;
    int32_t task_size;     /* a node up to this size is finished by one worker */
    int32_t gathered_size; /* 0 for wide points, and within a node that has been gathered */
    double *workspace;     /* twice `gathered_size` points for each worker */
} Builder;

static bool split(Builder *builder, LofNode *node, int depth, int worker)
{
    /* Only the root can be larger than the bulk, and it is cut where the bulk ends. */
    int32_t left = builder->tree->bulk.count;
    if (node->count <= left)
        left = lof_split(&builder->splitter, node, depth, worker);
    if (!lof_ok(builder->env))
        return false;
    node->children = atomic_fetch_add(builder->node_count, 2);
    LofNode *children = &builder->tree->nodes[node->children];
    children[0] = (LofNode){.begin = node->begin, .count = left};
    children[1] = (LofNode){.begin = node->begin + left, .count = node->count - left};
    return true;
}

static void build_subtree(Builder *builder, LofNode *node, int depth, int worker, int64_t *spent);

LOF_INLINE void gather(size_t width, double *restrict to, const double *from, const int32_t *rows,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < width; j++)
            to[i * width + j] = from[rows[i] * width + j];
    }
}

static void gather_points(size_t width, double *to, const double *from, const int32_t *rows,
                          size_t count)
{
    if (width == 2)
        gather(2, to, from, rows, count);
    else if (width == 3)
        gather(3, to, from, rows, count);
    else
        gather(width, to, from, rows, count);
}

/* Builds on a copy of the node's points, which stays in the cache, and leaves them in order. */
static void build_gathered(const Builder *builder, LofNode *node, int depth, int worker,
                           int64_t *spent)
{
    const LofTree *tree = builder->tree;
    size_t width = tree->geometry->width;
    size_t room = builder->gathered_size * width;
    double *copy = builder->workspace + 2 * room * worker;
    int32_t *sources = (int32_t *) (copy + room);
    int32_t *rows = tree->rows + node->begin;
    gather_points(width, copy, builder->splitter.values.values, rows, node->count);
    for (int32_t i = 0; i < node->count; i++) {
        sources[i] = rows[i];
        rows[i] = i;
    }
    Builder local = *builder;
    local.splitter.values.values = copy;
    local.gathered_size = 0;
    build_subtree(&local, node, depth, worker, spent);
    if (!lof_ok(builder->env))
        return;
    gather_points(width, tree->gathered + node->begin * width, copy, rows, node->count);
    for (int32_t i = 0; i < node->count; i++)
        rows[i] = sources[rows[i]];
}

/* Below a node that is too large for one task, only leaves are finished; the rest wait a round. */
static void build_subtree(Builder *builder, LofNode *node, int depth, int worker, int64_t *spent)
{
    if (node->count <= builder->gathered_size) {
        build_gathered(builder, node, depth, worker, spent);
        return;
    }
    int64_t cost = node->count + 32 * (int64_t) builder->tree->geometry->dims;
    if (node->count <= LOF_LEAF || !lof_pace(builder->env, spent, cost) ||
        !split(builder, node, depth, worker))
        return;
    for (int side = 0; side < 2; side++) {
        LofNode *child = &builder->tree->nodes[node->children + side];
        if (node->count <= builder->task_size || child->count <= LOF_LEAF)
            build_subtree(builder, child, depth + 1, worker, spent);
    }
}

static void build_pending(void *argument, int worker, int64_t begin, int64_t end)
{
    Builder *builder = argument;
    int64_t spent = 0;
    for (int64_t i = begin; i < end; i++)
        build_subtree(builder, &builder->tree->nodes[builder->pending[i]], builder->depth, worker,
                      &spent);
}

/* Each round splits the large nodes once, and finishes the small ones. */
static void build_nodes(Builder *builder)
{
    const LofNode *nodes = builder->tree->nodes;
    double split_cost = 2 + 0.1 * builder->tree->geometry->dims;
    for (int32_t seen = 0; lof_ok(builder->env); builder->depth++) {
        int32_t count = 0;
        double cost = 0;
        for (; seen < *builder->node_count; seen++) {
            if (nodes[seen].count > LOF_LEAF && !nodes[seen].children) {
                builder->pending[count++] = seen;
                int levels = nodes[seen].count > builder->task_size ? 1 : 10;
                cost += split_cost * nodes[seen].count * levels;
            }
        }
        if (count == 0)
            break;
        lof_parallel(builder->env, count, cost / count, build_pending, builder);
    }
}

static void number_leaves(LofTree *tree, int32_t id)
{
    LofNode *node = &tree->nodes[id];
    if (node->children) {
        number_leaves(tree, node->children);
        number_leaves(tree, node->children + 1);
    } else {
        node->leaf = tree->leaf_count;
        tree->leaves[tree->leaf_count++] = id;
    }
}

static void find_leaf_boxes(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Builder *builder = argument;
    const LofTree *tree = builder->tree;
    int32_t dims = tree->geometry->dims;
    for (int64_t leaf = begin; leaf < end; leaf++) {
        const LofNode *node = &tree->nodes[tree->leaves[leaf]];
        builder->env->kernel->enclose(&tree->points, node->begin, node->begin + node->count, dims,
                                      lof_tree_box(tree, tree->leaves[leaf]));
    }
}

static bool finish(Builder *builder, int32_t count)
{
    LofEnv *env = builder->env;
    LofTree *tree = builder->tree;
    int32_t dims = tree->geometry->dims;
    int32_t width = tree->geometry->width;
    tree->node_count = *builder->node_count;
    tree->leaves = LOF_NEW(env, int32_t, tree->node_count / 2 + 1);
    tree->boxes = LOF_NEW(env, double, (size_t) tree->node_count * 2 * dims);
    tree->points = lof_points_in(&builder->splitter.values, tree->rows, count);
    if (tree->gathered)
        tree->points = (LofPoints){tree->gathered, .count = count, .width = width};
    if (!lof_ok(env))
        return false;
    number_leaves(tree, 0);
    if (!lof_parallel(env, tree->leaf_count, LOF_LEAF * (5.0 + width), find_leaf_boxes, builder))
        return false;

    /* Children come after their parent. */
    int64_t spent = 0;
    for (int32_t id = tree->node_count - 1; id >= 0 && lof_pace(env, &spent, dims); id--) {
        if (!tree->nodes[id].children)
            continue;
        const double *left = lof_tree_box(tree, tree->nodes[id].children);
        const double *right = lof_tree_box(tree, tree->nodes[id].children + 1);
        memcpy(lof_tree_box(tree, id), left, 2 * sizeof *left * dims);
        lof_enclose(lof_tree_box(tree, id), right, right + dims, dims);
    }
    return lof_ok(env);
}

static void prepare_to_split(Builder *builder, int32_t count, int32_t max_leaves)
{
    LofEnv *env = builder->env;
    const LofGeometry *geometry = builder->tree->geometry;
    size_t workers = env->host.threads;
    builder->pending = LOF_NEW(env, int32_t, max_leaves);
    lof_splitter_prepare(&builder->splitter, count);
    builder->tree->bulk = lof_bulk_find(env, geometry, &builder->splitter.values,
                                        builder->tree->rows, count, builder->splitter.spare);
    builder->task_size = LOF_MAX(count / (4 * env->host.threads), 8 * LOF_LEAF);
    if (!builder->tree->gathered)
        return;
    builder->gathered_size =
        LOF_MIN(GATHERED_VALUES / geometry->width, LOF_MIN(builder->task_size, count));
    builder->workspace =
        LOF_NEW(env, double, 2 * workers * builder->gathered_size * geometry->width);
}

bool lof_tree_build(LofEnv *env, LofTree *tree, const LofGeometry *geometry, const LofRows *values,
                    int32_t *rows, int32_t count)
{
    int32_t max_leaves = count / LOF_LEAST_LEAF + 2;
    *tree =
        (LofTree){.geometry = geometry, .nodes = LOF_NEW(env, LofNode, 2 * (size_t) max_leaves)};
    tree->rows = rows;
    tree->bulk.count = count;
    _Atomic int32_t node_count = 1;
    Builder builder = {.env = env,
                       .tree = tree,
                       .splitter = {.env = env, .tree = tree, .values = *values},
                       .node_count = &node_count};
    size_t width = geometry->width;
    if (width <= MAX_GATHERED_WIDTH)
        tree->gathered = LOF_NEW(env, double, (count * width));
    if (count > LOF_LEAF)
        prepare_to_split(&builder, count, max_leaves);
    if (!lof_ok(env))
        return false;
    tree->nodes[0] = (LofNode){.count = count};
    if (count > LOF_LEAF)
        build_nodes(&builder);
    else if (tree->gathered)
        gather_points(width, tree->gathered, values->values, rows, count);
    if (!lof_ok(env))
        return false;
    lof_free(env, builder.workspace);
    lof_free(env, builder.pending);
    lof_splitter_free(&builder.splitter);
    return finish(&builder, count);
}

double lof_box_norm(LofEnv *env, const LofGeometry *geometry, const double *box,
                    const double *query, double *restrict corner)
{
    for (int32_t j = 0; j < geometry->dims; j++)
        corner[j] = LOF_CLAMP(query[j], box[j], box[geometry->dims + j]);
    return lof_norm_between(env, geometry, query, corner);
}

double lof_tree_diagonal(LofEnv *env, const LofTree *tree, int32_t node)
{
    const double *box = lof_tree_box(tree, node);
    return lof_norm_between(env, tree->geometry, box, box + tree->geometry->dims);
}

void lof_tree_free(LofEnv *env, LofTree *tree)
{
    lof_free(env, tree->rows);
    lof_free(env, tree->gathered);
    lof_free(env, tree->bulk.centre);
    lof_free(env, tree->nodes);
    lof_free(env, tree->leaves);
    lof_free(env, tree->boxes);
}
