/* Scores of a graph's nodes. */
#include <math.h>
#include <stdlib.h>

#include "core/sources/network.h"
#include "support/harness.h"
#include "support/sources.h"

typedef struct Network {
    LofNetwork graph;
    LofOptions options;
} Network;

static LofDetail *graph_details(const Network *network)
{
    TestHost host;
    LofDetail *details = NEW(LofDetail, network->graph.node_count);

    CHECK(lof_network_details(host_open(&host, DEFAULT_SETUP), &network->graph, &network->options,
                              details),
          "the core failed");
    host_close(&host);
    return details;
}

/* An undirected graph lists some pairs one way round, and some both. Self-pairs come too. */
static Network all_pairs(Random *random, const Input *input)
{
    int count = input->table.count;
    LofEdge *edges = NEW(LofEdge, (size_t) count * count);
    LofNetwork graph = {edges, .node_count = count, .is_directed = random_chance(random, 0.5)};

    for (int a = 0; a < count; a++)
        for (int b = 0; b < count; b++)
            if (graph.is_directed || a < b || random_chance(random, 0.3))
                edges[graph.edge_count++] =
                    (LofEdge){a, b, euclidean_distance(&input->table, a, b)};
    return (Network){graph, input->options};
}

static bool details_match(const LofOptions *options, LofDetail got, LofDetail want)
{
    return got.status == want.status && scores_match(options, got.score, want.score) &&
           close_to(got.k_distance, want.k_distance, 1e-9) && close_to(got.lrd, want.lrd, 1e-9) &&
           got.neighbors == want.neighbors && got.copies == want.copies && got.rank == want.rank &&
           fabs(got.probability - want.probability) < 1e-7 && got.is_outlier == want.is_outlier;
}

static void all_pairs_equal_the_batch(Random *random)
{
    Input input = euclidean_input(random, random_wide_int(random, 6, 150));
    Network network = all_pairs(random, &input);
    LofDetail *got = graph_details(&network);
    LofRows rows = rows_of(&input.table);
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);
    LofAnalysis *analysis = lof_analyse(env, &rows, &input.options);

    lof_rank_rows(env, analysis);
    for (int row = 0; row < rows.count; row++) {
        LofDetail want = lof_row_detail(analysis, row);

        CHECK(details_match(&input.options, got[row], want),
              "node %d differs: score %.17g for %.17g, rank %d for %d", row, got[row].score,
              want.score, got[row].rank, want.rank);
    }
    host_close(&host);
}

static Network sparse_network(Random *random, int count)
{
    int edge_count = random_wide_int(random, count / 2, 10 * count);
    LofEdge *edges = NEW(LofEdge, edge_count);
    Network network = {{edges, edge_count, .node_count = count},
                       plain_options(random_int(random, 1, 4))};

    network.options.method = (LofMethod) random_turn(random, LOF_METHOD_KNN_WEIGHT + 1);
    network.graph.is_directed = random_turn(random, 2);
    network.graph.takes_every_edge = random_turn(random, 2);
    for (int i = 0; i < edge_count; i++)
        edges[i] = (LofEdge){random_int(random, 0, count - 1), random_int(random, 0, count - 1),
                             random_wide_real(random, 0.1, 10)};
    return network;
}

static void shorten(const Adjacency *adjacency, int from, int to, double distance)
{
    if (from != to)
        *adjacency_at(adjacency, from, to) = fmin(*adjacency_at(adjacency, from, to), distance);
}

/* Leaves a node at most its k shortest edges, and returns how many it had. */
static int keep_shortest(const Adjacency *adjacency, int node, int k)
{
    double *distances = adjacency_at(adjacency, node, 0);
    double *sorted = NEW(double, adjacency->count);
    int count = 0;

    for (int other = 0; other < adjacency->count; other++)
        if (!isnan(distances[other]))
            sorted[count++] = distances[other];
    qsort(sorted, count, sizeof(double), compare_doubles);
    for (int other = 0; other < adjacency->count && count > k; other++)
        distances[other] = distances[other] > sorted[k - 1] ? NAN : distances[other];
    return count;
}

static double *naive_scores(const Network *network)
{
    const LofNetwork *graph = &network->graph;
    int count = graph->node_count;
    int k = graph->takes_every_edge ? count : network->options.k;
    Adjacency adjacency = new_adjacency(count);
    bool *scored = NEW(bool, count);

    for (const LofEdge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++) {
        shorten(&adjacency, edge->source, edge->target, edge->distance);
        scored[edge->source] |= edge->source != edge->target;
    }
    for (const LofEdge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++)
        if (!graph->is_directed || !scored[edge->target])
            shorten(&adjacency, edge->target, edge->source, edge->distance);
    for (int node = 0; node < count; node++)
        scored[node] = keep_shortest(&adjacency, node, k) >= (graph->takes_every_edge ? 1 : k) &&
                       (scored[node] || !graph->is_directed);
    return adjacency_scores(&adjacency, network->options.method, scored);
}

static void sparse_graphs_follow_the_definitions(Random *random)
{
    int count = random_int(random, 6, 60);
    Network network = sparse_network(random, count);
    LofDetail *got = graph_details(&network);
    double *want = naive_scores(&network);

    for (int node = 0; node < count; node++) {
        double score = got[node].status == LOF_ROW_OK ? got[node].score : NAN;
        int rank = 1;

        CHECK(scores_match(&network.options, score, want[node]), "node %d scores %.17g, not %.17g",
              node, score, want[node]);
        for (int other = 0; other < count; other++)
            rank += got[other].status == LOF_ROW_OK && got[other].score > score * LOF_TIE;
        CHECK(isnan(score) || got[node].rank == rank, "node %d is not of rank %d", node, rank);
    }
}

/* The path 0 - 1 - 2 - 3 has mean distances 0, 1, 3 and 4. The 0 counts as 2, the shortest edge. */
static void a_node_with_only_zero_edges(void)
{
    static const LofEdge edges[] = {{0, 1, 0}, {1, 2, 2}, {2, 3, 4}};
    Network network = {{edges, 3, 4, .takes_every_edge = true}, plain_options(1)};
    LofDetail *details;

    network.options.method = LOF_METHOD_SIMPLIFIED;
    details = graph_details(&network);
    CHECK(close_to(details[1].score, (1 / 2.0 + 1 / 3.0) / 2, 1e-12) && details[0].copies == 1,
          "its neighbour scores %g", details[1].score);
    network.options.duplicates = LOF_DUPLICATES_INFINITE;
    CHECK(isinf(graph_details(&network)[1].score), "its neighbour's score is finite");
}

static bool digest_network(LofEnv *env, const void *argument, uint64_t *digest)
{
    const Network *network = argument;
    LofDetail details[network->graph.node_count];

    if (!lof_network_details(env, &network->graph, &network->options, details))
        return false;
    for (int node = 0; node < network->graph.node_count; node++)
        digest_value(digest, details[node].score + details[node].rank);
    return true;
}

static void same_bits_everywhere(Random *random)
{
    Network network = sparse_network(random, 5000);

    check_same_bits_everywhere(digest_network, &network);
}

static void faults(Random *random)
{
    Input input = euclidean_input(random, 30);
    Network dense = all_pairs(random, &input);
    Network sparse = sparse_network(random, 3000);

    check_faults(digest_network, &dense, DEFAULT_SETUP);
    check_faults(digest_network, &sparse, DEFAULT_SETUP);
}

int main(void)
{
    PROPERTY(all_pairs_equal_the_batch, 450);
    PROPERTY(sparse_graphs_follow_the_definitions, 400);
    TEST(a_node_with_only_zero_edges);
    PROPERTY(same_bits_everywhere, 10);
    PROPERTY(faults, 5);
    return exit_status();
}
