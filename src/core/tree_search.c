/*
 * Most queries are served by the float32 filter in the index's frame. A tight cluster far from its
 * centre is tried again in a frame centred there, and what remains is searched in float8.
 */
#include "tree_search.h"

#include "careful_search.h"
#include "group.h"
#include "parallel.h"

#define FEWEST_FOR_A_FRAME 3
#define MAX_PROBES 32

#define WIDE_DIMS 100 /* from here, the tree must prune far more than half to win */
#define GLANCES 3
#define GLANCED_LEAVES 16

typedef struct Searcher {
    _Alignas(64) LofGroup *group;
    LofList list;
} Searcher;

typedef struct TreeJob {
    const LofSearch *search;
    LofEnv *env;
    const int32_t *listed; /* NULL for the first `count` queries, leaf by leaf */
    int32_t count;
    int32_t batch_size; /* of listed queries */
    LofSink *sink;
    Searcher *searchers;

    int32_t batches;
    int32_t probes;
    int64_t probe_budget; /* for one query */
    _Atomic int32_t probes_cut;
    _Atomic int64_t probed_cost;
    _Atomic int64_t probed_queries;
} TreeJob;

typedef struct Batch {
    int32_t ids[LOF_LEAF];
    const double *points[LOF_LEAF];
    uint64_t lanes;
} Batch;

static bool prepare_batch(TreeJob *job, int worker, int64_t number, Batch *batch)
{
    const LofSearch *search = job->search;
    Searcher *searcher = &job->searchers[worker];
    if (!searcher->group)
        searcher->group = lof_group_create(job->env, search->index, search->needed,
                                           LOF_MIN(job->count, LOF_LEAF));

    int32_t begin = (int32_t) (number * job->batch_size);
    int32_t count = LOF_MIN(job->count - begin, job->batch_size);
    if (!job->listed) {
        const LofNode *leaf = &search->queries->nodes[search->queries->leaves[number]];
        begin = leaf->begin;
        count = leaf->count;
    }
    for (int32_t i = 0; i < count; i++) {
        batch->ids[i] = job->listed ? job->listed[begin + i] : begin + i;
        batch->points[i] = lof_point(&search->queries->points, batch->ids[i]);
    }
    batch->lanes = lof_low_bits(count);
    return lof_ok(job->env);
}

/* `ids` is padded. */
static bool deliver(TreeJob *job, int worker, int32_t query, int32_t *ids, int32_t count)
{
    LofList *room = &job->searchers[worker].list;
    if (count > room->capacity && !lof_list_reserve(job->env, room, count))
        return false;
    LofList list = {ids, room->distances, count, count};
    if (job->search->source.queries_are_points) {
        /* Ranked candidates begin with the query itself. */
        if (ids[0] == query)
            list = (LofList){ids + 1, room->distances, count - 1, count - 1};
        else
            lof_list_all_but(&list, ids, count, query);
    }
    lof_search_measure(job->search, job->env, query, &list, 0);
    if (count > LOF_LEAF ? !lof_checkpoint(job->env) : !lof_ok(job->env))
        return false;
    job->sink->take(job->sink, worker, query, &list);
    return lof_ok(job->env);
}

/* Delivers the lanes that a frame can serve, takes them off the batch, and counts them. */
static int search_in_frame(TreeJob *job, int worker, Batch *batch, const LofFrame *frame)
{
    LofGroup *group = job->searchers[worker].group;
    uint64_t served = lof_group_search(group, frame, batch->points, batch->lanes);
    batch->lanes &= ~served;
    for (uint64_t lanes = served; lanes && lof_ok(job->env);) {
        int number = lof_pop_bit(&lanes);
        const LofLane *lane = &group->lanes[number];
        deliver(job, worker, batch->ids[number], lane->ids, lane->count);
    }
    return __builtin_popcountll(served);
}

static void search_batch(TreeJob *job, int worker, Batch *batch)
{
    const LofIndex *index = job->search->index;
    search_in_frame(job, worker, batch, &index->frame);
    while (__builtin_popcountll(batch->lanes) >= FEWEST_FOR_A_FRAME && lof_ok(job->env)) {
        LofFrame local = index->frame;
        local.centre = batch->points[__builtin_ctzll(batch->lanes)];
        if (search_in_frame(job, worker, batch, &local) < FEWEST_FOR_A_FRAME)
            break;
    }
    LofList *list = &job->searchers[worker].list;
    while (batch->lanes && lof_ok(job->env)) {
        int number = lof_pop_bit(&batch->lanes);
        if (lof_careful_search(job->search, job->env, batch->ids[number], list))
            job->sink->take(job->sink, worker, batch->ids[number], list);
    }
}

static void search_batches(void *argument, int worker, int64_t begin, int64_t end)
{
    Batch batch;
    for (int64_t number = begin; number < end && prepare_batch(argument, worker, number, &batch);
         number++)
        search_batch(argument, worker, &batch);
}

static bool run(TreeJob *job, int64_t batches, double batch_cost, LofWork work)
{
    LofEnv *env = job->env;
    job->searchers = LOF_NEW_ZEROED(env, Searcher, env->host.threads);
    if (!lof_parallel(env, batches, batch_cost, work, job))
        return false;
    for (int worker = 0; worker < env->host.threads; worker++) {
        lof_group_free(job->searchers[worker].group);
        lof_list_free(env, &job->searchers[worker].list);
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
    double query_cost = (10.0 + search->needed) * (4 + search->index->frame.dims);
    if (queries) /* they are listed for being hard */
        query_cost = LOF_MAX(lof_tree_full_cost(search) / 4, query_cost);
    return run(&job, count_batches(&job), job.batch_size * query_cost, search_batches);
}

double lof_tree_full_cost(const LofSearch *search)
{
    return (4.0 + search->index->frame.dims) * search->index->tree->leaf_count +
           lof_search_finishing_cost(search, search->needed);
}

/* The nearest other point of its leaf stands in for a point's k-th nearest of all. */
static bool prunes_half(LofEnv *env, const LofTree *tree, const LofNode *leaf, double *corner)
{
    const double *query = lof_point(&tree->points, leaf->begin);
    double nearest = INFINITY;
    for (int32_t id = leaf->begin + 1; id < leaf->begin + leaf->count; id++) {
        double norm = lof_norm_between(env, tree->geometry, query, lof_point(&tree->points, id));
        nearest = LOF_MIN(norm, nearest);
    }
    int pruned = 0;
    for (int i = 0; i < GLANCED_LEAVES; i++) {
        int32_t node = tree->leaves[lof_sample_position(i, GLANCED_LEAVES, tree->leaf_count)];
        pruned += lof_box_norm(env, tree->geometry, lof_tree_box(tree, node), query, false,
                               corner) > nearest;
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
        Batch batch;
        if (!prepare_batch(job, worker, lof_sample_position(probe, job->probes, job->batches),
                           &batch))
            return;
        LofGroup *group = job->searchers[worker].group;
        group->cost = 0;
        group->budget = job->probe_budget * __builtin_popcountll(batch.lanes);
        uint64_t served =
            lof_group_search(group, &job->search->index->frame, batch.points, batch.lanes);
        while (served) {
            int32_t surplus = group->lanes[lof_pop_bit(&served)].count - job->search->needed;
            group->cost += (int64_t) lof_search_finishing_cost(job->search, surplus);
        }
        bool is_cut = group->cost > group->budget;
        job->probes_cut += is_cut;
        job->probed_cost += group->cost * (is_cut ? 2 : 1); /* a guess at what was left */
        job->probed_queries += __builtin_popcountll(batch.lanes);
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
