/* Scores of the nodes of a graph, whose edges are the only distances known. */
#ifndef LOF_NETWORK_H
#define LOF_NETWORK_H

#include "core/base/env.h"
#include "core/base/options.h"

typedef struct LofEdge {
    int32_t source;
    int32_t target;
    double distance; /* finite, from +0 up */
} LofEdge;

/* An edge from a node to itself is dropped. Of several between two nodes, the shortest counts. */
typedef struct LofNetwork {
    const LofEdge *edges;
    int64_t edge_count;
    int32_t node_count;
    bool is_directed; /* an edge then makes its target a neighbour of its source only */

    /*
     * Every adjacent node is a neighbour, whatever the options say of k. Otherwise nodes that are
     * joined at distance 0 are copies, which share their edges.
     */
    bool takes_every_edge;
} LofNetwork;

/*
 * Writes each node's detail. A node with too few edges has no score and is left out of the ranking,
 * but can be a neighbour. The options that describe a space are ignored.
 */
bool lof_network_details(LofEnv *env, const LofNetwork *graph, const LofOptions *options,
                         LofDetail *details);

#endif
