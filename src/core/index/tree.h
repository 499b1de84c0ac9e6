/*
 * A k-d tree. It numbers the points so that each node holds a run of them. Its shape depends on the
 * points alone, never on threads or the instruction set.
 */
#ifndef LOF_TREE_H
#define LOF_TREE_H

#include "core/index/bulk.h"

/* The most points in a leaf: one for each bit of a mask. */
#define LOF_LEAF 64

typedef struct LofNode {
    int32_t begin;
    int32_t count;
    int32_t children; /* the first of two nodes; 0 in a leaf */
    int32_t leaf;     /* a leaf's number, from left to right */
} LofNode;

typedef struct LofTree {
    const LofGeometry *geometry;
    LofPoints points;
    int32_t *rows;    /* each point's place in the values that the tree was built on */
    double *gathered; /* a copy of them in the tree's order, if they are narrow */
    LofBulk bulk;     /* the first points; if there are others, it is the root's first child */
    LofNode *nodes;   /* the root is first */
    int32_t node_count;
    int32_t *leaves; /* each leaf's node */
    int32_t leaf_count;
    double *boxes; /* for each node, its points' lowest coordinates, then their highest */
} LofTree;

/* Takes over `rows`, which lists at least one row of `values`. */
bool lof_tree_build(LofEnv *env, LofTree *tree, const LofGeometry *geometry, const LofRows *values,
                    int32_t *rows, int32_t count);
void lof_tree_free(LofEnv *env, LofTree *tree);

/* The norm to the nearest place in a box. `corner` is scratch space for that place. */
double lof_box_norm(LofEnv *env, const LofGeometry *geometry, const double *box,
                    const double *query, double *restrict corner);

/* The norm from one corner of a node's box to the opposite one. */
double lof_tree_diagonal(LofEnv *env, const LofTree *tree, int32_t node);

static inline double *lof_tree_box(const LofTree *tree, int32_t node)
{
    return tree->boxes + (size_t) node * 2 * tree->geometry->dims;
}

#endif
