#include "core/search/tree_search.h"

#include "core/base/parallel.h"
#include "core/search/searcher.h"

#define MAX_PROBES 32

#define WIDE_DIMS 100 /* from here, the tree must prune far more than half to win */
#define GLANCES 3
#define GLANCED_LEAVES 16

typedef struct TreeJob {
    const LofSearch *search;
    LofEnv *env;
    const int32_t *listed; /* NULL for the first `count` queries, leaf by leaf */
    int32_t count;
    int32_t batch_size; /* of listed queries */
    LofSink *sink;
    LofSearcher *searchers;

    int32_t batches;
    int32_t probes;
    int64_t probe_budget; /* for one query */
    _Atomic int32_t probes_cut;
    _Atomic int64_t probed_cost;
    _Atomic int64_t probed_queries;
} TreeJob;

static bool prepare_batch(TreeJob *job, int worker, int64_t number, LofPending *pending)
{
    const LofSearch *search = job->search;
    LofSearcher *searcher = &job->searchers[worker];
    const LofPoints *queries = &search->queries->points;
    size_t room = lof_room(queries->float4s, queries->width);
    if (!searcher->batch) {
        *searcher = (LofSearcher){search, job->env, job->sink, .worker = worker};
        searcher->batch = lof_batch_create(job->env, search->index, search->needed,
                                           LOF_MIN(job->count, LOF_LEAF));
        searcher->rooms = LOF_NEW(job->env, double, (room * LOF_LEAF));
        searcher->scratch = LOF_NEW(job->env, double, search->index->normalization.dims);
    }
    if (!lof_ok(job->env))
        return false;

    int32_t begin = (int32_t) (number * job->batch_size);
    int32_t count = LOF_MIN(job->count - begin, job->batch_size);
    pending->node = -1;
    if (!job->listed) {
        pending->node = search->queries->leaves[number];
        const LofNode *leaf = &search->queries->nodes[pending->node];
        begin = leaf->begin;
        count = leaf->count;
    }
    for (int32_t i = 0; i < count; i++) {
        pending->ids[i] = job->listed ? job->listed[begin + i] : begin + i;
        pending->points[i] =
            lof_read_point(job->env, queries, pending->ids[i], searcher->rooms + i * room);
    }
    pending->lanes = lof_low_bits(count);
    return true;
}

static void search_batches(void *argument, int worker, int64_t begin, int64_t end)
{
    TreeJob *job = argument;
    LofPending pending;
    for (int64_t number = begin; number < end && prepare_batch(job, worker, number, &pending);
         number++)
        lof_serve(&job->searchers[worker], &pending);
}

static bool run(TreeJob *job, int64_t batches, double batch_cost, LofWork work)
{
    LofEnv *env = job->env;
    job->searchers = LOF_NEW_ZEROED(env, LofSearcher, env->host.threads);
    if (!lof_parallel(env, batches, batch_cost, work, job))
        return false;
    for (int worker = 0; worker < env->host.threads; worker++) {
        lof_batch_free(job->searchers[worker].batch);
        lof_free(env, job->searchers[worker].rooms);
        lof_list_free(env, &job->searchers[worker].list);
        lof_free(env, job->searchers[worker].scratch);
    }
    lof_free(env, job->searchers);
    return true;
}

static int32_t count_batches(const TreeJob *job)
{
    if (job->listed)
        return (int32_t) lof_divide_up(job->count, job->batch_size);
    const LofTree *tree = job->search->queries;
    int32_t leaves = tree->leaf_count;
    while (tree->nodes[tree->leaves[leaves - 1]].begin >= job->count)
        leaves--;
    return leaves;
}

bool lof_tree_search(const LofSearch *search, LofEnv *env, const int32_t *queries, int32_t count,
                     LofSink *sink)
{
    TreeJob job = {.search = search, .env = env, .listed = queries, .count = count, .sink = sink};
    job.batch_size = (int32_t) LOF_CLAMP(lof_divide_up(count, env->host.threads), 1, LOF_LEAF);
    double query_cost = (10.0 + search->needed) * (4 + search->index->normalization.dims);
    if (queries) /* they are listed for being hard */
        query_cost = LOF_MAX(lof_tree_full_cost(search) / 4, query_cost);
    return run(&job, count_batches(&job), job.batch_size * query_cost, search_batches);
}

double lof_tree_full_cost(const LofSearch *search)
{
    return (4.0 + search->index->normalization.dims) * search->index->tree->leaf_count +
           lof_search_finishing_cost(search, search->needed);
}

/* The nearest other point of its leaf stands in for a point's k-th nearest of all. */
static bool prunes_half(LofEnv *env, const LofTree *tree, const LofNode *leaf, double *corner)
{
    double rooms[2][lof_room(tree->points.float4s, tree->points.width)];
    const double *query = lof_read_point(env, &tree->points, leaf->begin, rooms[0]);
    double nearest = INFINITY;
    for (int32_t id = leaf->begin + 1; id < leaf->begin + leaf->count; id++) {
        double norm = lof_norm_between(env, tree->geometry, query,
                                       lof_read_point(env, &tree->points, id, rooms[1]));
        nearest = LOF_MIN(norm, nearest);
    }
    int pruned = 0;
    for (int i = 0; i < GLANCED_LEAVES; i++) {
        int32_t node = tree->leaves[lof_sample_position(i, GLANCED_LEAVES, tree->leaf_count)];
        pruned +=
            lof_box_norm(env, tree->geometry, lof_tree_box(tree, node), query, corner) > nearest;
    }
    return 2 * pruned >= GLANCED_LEAVES;
}

bool lof_tree_is_hopeless(const LofSearch *search, LofEnv *env)
{
    const LofTree *tree = search->index->tree;
    if (tree->geometry->dims < WIDE_DIMS)
        return false;
    double *corner = LOF_NEW(env, double, tree->geometry->dims);
    bool is_hopeless = corner != NULL;
    for (int i = 0; i < GLANCES && is_hopeless && lof_checkpoint(env); i++) {
        int32_t node = tree->leaves[lof_sample_position(i, GLANCES, tree->leaf_count)];
        is_hopeless = !prunes_half(env, tree, &tree->nodes[node], corner);
    }
    lof_free(env, corner);
    return is_hopeless;
}

static void probe_batches(void *argument, int worker, int64_t begin, int64_t end)
{
    TreeJob *job = argument;
    for (int32_t probe = (int32_t) begin; probe < end; probe++) {
        LofPending pending;
        if (!prepare_batch(job, worker, lof_sample_position(probe, job->probes, job->batches),
                           &pending))
            return;
        LofQueryBatch *batch = job->searchers[worker].batch;
        batch->cost = 0;
        batch->budget = job->probe_budget * __builtin_popcountll(pending.lanes);
        uint64_t served = lof_batch_search(batch, &job->search->index->normalization,
                                           pending.points, pending.lanes);
        while (served) {
            int32_t surplus = batch->lanes[lof_pop_bit(&served)].count - job->search->needed;
            batch->cost += (int64_t) lof_search_finishing_cost(job->search, surplus);
        }
        bool is_cut = batch->cost > batch->budget;
        job->probes_cut += is_cut;
        job->probed_cost += batch->cost * (is_cut ? 2 : 1); /* a guess at what was left */
        job->probed_queries += __builtin_popcountll(pending.lanes);
    }
}

double lof_tree_probe(const LofSearch *search, LofEnv *env, const int32_t *queries, int32_t count,
                      double enough)
{
    TreeJob job = {search, env, queries, count, LOF_LEAF, .probe_budget = (int64_t) enough};
    job.batches = count_batches(&job);
    job.probes = LOF_MIN(LOF_CLAMP(job.batches / 128, 2, MAX_PROBES), job.batches);
    if (!run(&job, job.probes, enough * LOF_LEAF / 4, probe_batches))
        return 0;
    double cost = (double) job.probed_cost / (double) job.probed_queries +
                  lof_search_finishing_cost(search, search->needed);
    return job.probes_cut < job.probes ? cost : LOF_MAX(lof_tree_full_cost(search), cost);
}
