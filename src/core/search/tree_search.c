/*
 * Most queries are served by the float32 filter, with the points as the index normalized them. New
 * rows that are far from all the points are anchored first. A tight cluster far from the centre is
 * tried again with the points normalized around it, and what remains is searched in float8.
 */
#include "core/search/tree_search.h"

#include "core/base/parallel.h"
#include "core/search/anchors.h"
#include "core/search/float8_search.h"
#include "core/search/query_batch.h"

#define FEWEST_TO_RECENTRE 3
#define CLUSTER_WIDTH 0x1p16 /* times the gap between two of its queries */
#define MAX_PROBES 32

#define WIDE_DIMS 100 /* from here, the tree must prune far more than half to win */
#define GLANCES 3
#define GLANCED_LEAVES 16

typedef struct Searcher {
    _Alignas(64) LofQueryBatch *batch;
    LofList list;
    double *rooms;   /* for a batch of queries that are held in float4 */
    double *scratch; /* a value for each axis */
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

typedef struct Pending {
    int32_t ids[LOF_LEAF];
    const double *points[LOF_LEAF];
    uint64_t lanes;
    int32_t node; /* of the queries' tree, unless they are listed */
} Pending;

static bool prepare_batch(TreeJob *job, int worker, int64_t number, Pending *pending)
{
    const LofSearch *search = job->search;
    Searcher *searcher = &job->searchers[worker];
    const LofPoints *queries = &search->queries->points;
    size_t room = lof_room(queries->float4s, queries->width);
    if (!searcher->batch) {
        searcher->batch = lof_batch_create(job->env, search->index, search->needed,
                                           LOF_MIN(job->count, LOF_LEAF));
        searcher->rooms = LOF_NEW(job->env, double, (room * LOF_LEAF));
        searcher->scratch = LOF_NEW(job->env, double, search->index->normalization.dims);
    }
    if (!lof_ok(job->env))
        return false;

    int32_t begin = (int32_t) (number * job->batch_size);
    int32_t count = LOF_MIN(job->count - begin, job->batch_size);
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
    lof_deliver(job->search, job->env, query, &list, job->sink, worker);
    return lof_ok(job->env);
}

/* Takes the lanes that the batch has served off those that are pending. */
static void deliver_lanes(TreeJob *job, int worker, Pending *pending, uint64_t served)
{
    const LofQueryBatch *batch = job->searchers[worker].batch;
    pending->lanes &= ~served;
    while (served && lof_ok(job->env)) {
        int number = lof_pop_bit(&served);
        const LofLane *lane = &batch->lanes[number];
        deliver(job, worker, pending->ids[number], lane->ids, lane->count);
    }
}

/* Most leaves of queries lie within the points' box, and need no closer look. */
static bool may_be_far(const TreeJob *job, const Pending *pending)
{
    const LofSearch *search = job->search;
    if (search->source.queries_are_points || job->listed)
        return !search->source.queries_are_points;
    int32_t dims = search->index->normalization.dims;
    const double *own = lof_tree_box(search->queries, pending->node);
    const double *all = lof_tree_box(search->index->tree, 0);
    bool is_outside = false;
    for (int32_t j = 0; j < dims; j++)
        is_outside |= own[j] < all[j] || own[dims + j] > all[dims + j];
    return is_outside;
}

static uint64_t far_lanes(TreeJob *job, int worker, const Pending *pending)
{
    uint64_t far = 0;
    for (uint64_t lanes = may_be_far(job, pending) ? pending->lanes : 0; lanes;) {
        int number = lof_pop_bit(&lanes);
        far |= (uint64_t) lof_wants_anchor(job->env, job->search->index, pending->points[number],
                                           job->searchers[worker].scratch)
               << number;
    }
    return far;
}

/* The lanes that lie around the first, and in `*gap` how near the nearest of them is. */
static uint64_t cluster_of_first(TreeJob *job, const Pending *pending, uint64_t lanes, double *gap)
{
    const LofGeometry *geometry = job->search->index->tree->geometry;
    uint64_t others = lanes;
    int first = lof_pop_bit(&others);
    double gaps[LOF_LEAF] = {0};
    *gap = DBL_MAX;
    while (others) {
        int number = lof_pop_bit(&others);
        gaps[number] =
            lof_norm_between(job->env, geometry, pending->points[first], pending->points[number]);
        *gap = LOF_MIN(gaps[number], *gap);
    }
    uint64_t cluster = 0;
    for (int number = 0; number < LOF_LEAF; number++)
        cluster |= (uint64_t) (gaps[number] / CLUSTER_WIDTH <= *gap) << number;
    return cluster & lanes;
}

static void search_clusters(TreeJob *job, int worker, Pending *pending, uint64_t untried)
{
    Searcher *searcher = &job->searchers[worker];
    while (__builtin_popcountll(untried) >= FEWEST_TO_RECENTRE && lof_checkpoint(job->env)) {
        double gap;
        uint64_t cluster = cluster_of_first(job, pending, untried, &gap);
        LofNormalization local = lof_normalization_around(job->search->index->tree->geometry,
                                                          pending->points[__builtin_ctzll(cluster)],
                                                          gap * CLUSTER_WIDTH, searcher->scratch);
        if (__builtin_popcountll(cluster) >= FEWEST_TO_RECENTRE &&
 !lof_may_meet_speck(job->search->index, gap))
            deliver_lanes(job, worker, pending,
                          lof_batch_search(searcher->batch, &local, pending->points, cluster));
        untried &= ~cluster;
    }
}

static void search_batch(TreeJob *job, int worker, Pending *pending)
{
    LofQueryBatch *batch = job->searchers[worker].batch;
    uint64_t far = far_lanes(job, worker, pending);
    deliver_lanes(job, worker, pending,
                  lof_batch_search(batch, &job->search->index->normalization, pending->points,
                                   pending->lanes & ~far));
    search_clusters(job, worker, pending, pending->lanes & ~far);
    if (far)
        deliver_lanes(job, worker, pending, lof_batch_search_anchored(batch, pending->points, far));
    LofList *list = &job->searchers[worker].list;
    while (pending->lanes && lof_ok(job->env)) {
        int number = lof_pop_bit(&pending->lanes);
        lof_float8_search(job->search, job->env, pending->ids[number], list, job->sink, worker);
    }
}

static void search_batches(void *argument, int worker, int64_t begin, int64_t end)
{
    Pending pending;
    for (int64_t number = begin; number < end && prepare_batch(argument, worker, number, &pending);
         number++)
        search_batch(argument, worker, &pending);
}

static bool run(TreeJob *job, int64_t batches, double batch_cost, LofWork work)
{
    LofEnv *env = job->env;
    job->searchers = LOF_NEW_ZEROED(env, Searcher, env->host.threads);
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
        Pending pending;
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
