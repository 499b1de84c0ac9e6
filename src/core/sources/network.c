#include "core/sources/network.h"

#include "core/base/parallel.h"
#include "core/base/union_find.h"
#include "core/score/scores.h"

#define EDGE_COST 10 /* nanoseconds, for a jump in memory */

/* One node represents its copies, and holds their edges. It is a point; scored ones come first. */
typedef struct Network {
    LofSource source;
    LofEnv *env;
    const LofNetwork *graph;
    LofOptions options;
    int64_t spent;

    int32_t *representatives;
    int32_t *sizes;    /* by representative: the nodes that it stands for */
    bool *is_a_source; /* by representative: whether it has edges of its own */
    int64_t *starts;   /* by representative: where its edges begin in the next two arrays */
    int32_t *targets;
    double *distances;
    int32_t *degrees;

    int32_t *point_of_representative;
    int32_t *representative_of_point;
    int32_t *weights;
    int32_t scored;   /* points */
    double flat_step; /* see stand_in_for_zero() */
} Network;

static bool pace(Network *network, int64_t edges)
{
    return lof_pace(network->env, &network->spent, edges * EDGE_COST);
}

static void find_copies(Network *network)
{
    const LofNetwork *graph = network->graph;
    LofParent *parents = lof_singletons(network->env, graph->node_count);
    if (!parents)
        return;
    for (int64_t i = 0; !graph->takes_every_edge && i < graph->edge_count && pace(network, 1);
         i++) {
        if (graph->edges[i].distance == 0)
            lof_unite(parents, graph->edges[i].source, graph->edges[i].target);
    }
    for (int32_t node = 0; node < graph->node_count && pace(network, 1); node++) {
        network->representatives[node] = lof_root(parents, node);
        network->sizes[network->representatives[node]]++;
    }
    lof_free(network->env, (void *) parents);
}

typedef void (*EdgeAction)(Network *network, int32_t from, int32_t to, double distance);

/* A node with no edge of its own still needs a density, and takes it from those that reach it. */
LOF_INLINE void for_each_edge(Network *network, EdgeAction action, bool with_reverse)
{
    const LofNetwork *graph = network->graph;
    for (int64_t i = 0; i < graph->edge_count && pace(network, 2); i++) {
        const LofEdge *edge = &graph->edges[i];
        int32_t source = network->representatives[edge->source];
        int32_t target = network->representatives[edge->target];
        if (source == target)
            continue;
        action(network, source, target, edge->distance);
        if (!graph->is_directed || (with_reverse && !network->is_a_source[target]))
            action(network, target, source, edge->distance);
    }
}

static void note_edge(Network *network, int32_t from, int32_t to, double distance)
{
    (void) to;
    network->is_a_source[from] = true;
    if (distance > 0 && (network->flat_step == 0 || distance < network->flat_step))
        network->flat_step = distance;
}

static void count_edge(Network *network, int32_t from, int32_t to, double distance)
{
    (void) to;
    (void) distance;
    network->starts[from]++;
}

static void place_edge(Network *network, int32_t from, int32_t to, double distance)
{
    int64_t at = --network->starts[from];
    network->targets[at] = to;
    network->distances[at] = distance;
}

static LofList edges_of(const Network *network, int32_t representative)
{
    int64_t start = network->starts[representative];
    return (LofList){network->targets + start, network->distances + start,
                     .count = network->degrees[representative]};
}

/* `positions` may hold anything from 0 up: an entry counts only where the list bears it out. */
static void drop_repeats(Network *network, int32_t representative, int32_t *positions)
{
    LofList kept = edges_of(network, representative);
    for (int64_t at = network->starts[representative];
         at < network->starts[representative + 1] && pace(network, 1); at++) {
        int32_t target = network->targets[at];
        double distance = network->distances[at];
        if (positions[target] < kept.count && kept.ids[positions[target]] == target)
            distance = LOF_MIN(distance, kept.distances[positions[target]]);
        else
            positions[target] = kept.count++;
        kept.ids[positions[target]] = target;
        kept.distances[positions[target]] = distance;
    }
    network->degrees[representative] = kept.count;
}

static bool gather_edges(Network *network)
{
    LofEnv *env = network->env;
    int32_t count = network->graph->node_count;
    for_each_edge(network, note_edge, false);
    for_each_edge(network, count_edge, true);
    for (int32_t node = 0; node < count; node++)
        network->starts[node + 1] += network->starts[node];
    network->targets = LOF_NEW_SCATTERED(env, int32_t, network->starts[count]);
    network->distances = LOF_NEW_SCATTERED(env, double, network->starts[count]);
    int32_t *positions = LOF_NEW_ZEROED(env, int32_t, count);
    if (!lof_ok(env))
        return false;
    for_each_edge(network, place_edge, true);
    for (int32_t node = 0; node < count && lof_ok(env); node++)
        drop_repeats(network, node, positions);
    lof_free(env, positions);
    return lof_ok(env);
}

static bool has_enough_edges(const Network *network, int32_t representative, int32_t needed)
{
    LofList edges = edges_of(network, representative);
    int32_t reached = network->sizes[representative] - 1;
    for (int32_t i = 0; network->is_a_source[representative] && i < edges.count && reached < needed;
         i++)
        reached += network->sizes[edges.ids[i]];
    return reached >= needed && network->graph->node_count >= needed + 2;
}

static bool number_points(Network *network)
{
    const LofNetwork *graph = network->graph;
    int32_t needed = graph->takes_every_edge ? 1 : network->options.k_max;
    int32_t most_edges = 0;
    int32_t count = 0;
    for (int32_t node = 0; node < graph->node_count; node++) {
        count += network->representatives[node] == node;
        most_edges = LOF_MAX(network->degrees[node], most_edges);
    }
    network->source.query_count = network->source.point_count = count;
    for (int32_t node = 0; node < graph->node_count && pace(network, 1 + network->degrees[node]);
         node++) {
        if (network->representatives[node] != node)
            continue;
        int32_t point = has_enough_edges(network, node, needed) ? network->scored++ : --count;
        network->point_of_representative[node] = point;
        network->representative_of_point[point] = node;
        network->weights[point] = network->sizes[node];
        network->source.largest_pile = LOF_MAX(network->sizes[node], network->source.largest_pile);
    }
    /* With a k that no node can reach, each k-distance is the longest edge. */
    if (graph->takes_every_edge)
        network->options.k = network->options.k_max = most_edges + 1;
    return lof_ok(network->env);
}

/*
 * A node whose edges are all of length 0 would be infinitely dense, like a pile. Unless that is
 * wanted, they count as being as long as the graph's shortest other edge.
 */
static bool stand_in_for_zero(const Network *network, const LofList *edges)
{
    return network->graph->takes_every_edge &&
           network->options.duplicates != LOF_DUPLICATES_INFINITE &&
           lof_largest_magnitude(edges->distances, edges->count) == 0;
}

typedef struct EdgeJob {
    const Network *network;
    const int32_t *queries;
    LofSink *sink;
    LofList *lists; /* one for each worker */
} EdgeJob;

static void offer_edges(void *argument, int worker, int64_t begin, int64_t end)
{
    const EdgeJob *job = argument;
    const Network *network = job->network;
    LofList list = job->lists[worker];
    int64_t spent = 0;
    for (int32_t i = (int32_t) begin; i < end; i++) {
        int32_t point = job->queries ? job->queries[i] : i;
        LofList edges = edges_of(network, network->representative_of_point[point]);
        if (!lof_pace(network->env, &spent, (int64_t) edges.count * EDGE_COST) ||
            !lof_list_reserve(network->env, &list, edges.count))
            break;
        bool is_flat = stand_in_for_zero(network, &edges);
        for (list.count = 0; list.count < edges.count; list.count++) {
            list.ids[list.count] = network->point_of_representative[edges.ids[list.count]];
            list.distances[list.count] = is_flat ? network->flat_step : edges.distances[list.count];
        }
        if (list.count <= 4 * (int64_t) network->options.k_max ||
            lof_list_keep_nearest(network->env, &list, network->options.k_max))
            job->sink->take(job->sink, worker, point, &list);
    }
    job->lists[worker] = list;
}

static bool search_edges(LofSource *source, LofEnv *env, const int32_t *queries, int32_t count,
                         LofSink *sink)
{
    const Network *network = (const Network *) source;
    EdgeJob job = {network, queries, sink, LOF_NEW_ZEROED(env, LofList, env->host.threads)};
    double degree = (double) network->starts[network->graph->node_count] / source->query_count;
    if (!lof_parallel(env, count, 50 + degree * EDGE_COST, offer_edges, &job))
        return false;
    for (int worker = 0; worker < env->host.threads; worker++)
        lof_list_free(env, &job.lists[worker]);
    lof_free(env, job.lists);
    return true;
}

static bool build_network(Network *network)
{
    LofEnv *env = network->env;
    size_t count = network->graph->node_count;
    network->representatives = LOF_NEW(env, int32_t, count);
    network->sizes = LOF_NEW_ZEROED(env, int32_t, count);
    network->is_a_source = LOF_NEW_ZEROED(env, bool, count);
    network->starts = LOF_NEW_ZEROED(env, int64_t, count + 1);
    network->degrees = LOF_NEW_ZEROED(env, int32_t, count);
    network->point_of_representative = LOF_NEW(env, int32_t, count);
    network->representative_of_point = LOF_NEW(env, int32_t, count);
    network->weights = LOF_NEW(env, int32_t, count);
    network->source = (LofSource){.search = search_edges,
                                  .queries_are_points = true,
                                  .weights = network->weights,
                                  .pile_dimensions = 1};
    if (!lof_ok(env))
        return false;
    lof_begin_phase(env, "gathering edges");
    find_copies(network);
    return lof_ok(env) && gather_edges(network) && number_points(network);
}

typedef struct Outcome {
    LofKnnGraph knn;
    LofScores scores;
    LofRanking ranking;
} Outcome;

static bool score_network(Network *network, Outcome *outcome)
{
    LofEnv *env = network->env;
    int32_t *counted = LOF_NEW_ZEROED(env, int32_t, network->source.query_count);
    for (int32_t point = 0; counted && point < network->scored; point++)
        counted[point] = network->weights[point];
    if (!lof_knn_build(env, &outcome->knn, &network->source, &network->options) ||
        !lof_scores_compute(env, &outcome->scores, &outcome->knn, counted))
        return false;
    LofCutRule rule = lof_cut_rule(&network->options);
    return lof_ranking_compute(env, &outcome->ranking, outcome->scores.scores, counted,
                               network->scored, &rule);
}

bool lof_network_details(LofEnv *env, const LofNetwork *graph, const LofOptions *options,
                         LofDetail *details)
{
    Network network = {.env = env, .graph = graph, .options = *options};
    Outcome outcome;
    if (!build_network(&network) || (network.scored > 0 && !score_network(&network, &outcome)))
        return false;
    for (int32_t node = 0; node < graph->node_count && pace(&network, 10); node++) {
        int32_t point = network.point_of_representative[network.representatives[node]];
        LofList edges = edges_of(&network, node);
        details[node] = (LofDetail){.status = LOF_ROW_TOO_FEW};
        if (point >= network.scored)
            continue;
        details[node] = lof_query_detail(&outcome.knn, &outcome.scores, &outcome.ranking, point);
        if (stand_in_for_zero(&network, &edges))
            details[node].copies = edges.count;
    }
    return lof_ok(env);
}
