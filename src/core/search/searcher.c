/*
 * Most queries are served by the float32 filter, with the points as the index normalized them. New
 * rows that are far from all the points are anchored first. A tight cluster far from the centre is
 * tried again with the points normalized around it, and a row with a huge sentinel among its like
 * alone. What remains is searched in float8.
 */
#include "core/search/searcher.h"

#include "core/search/anchors.h"
#include "core/search/float8_search.h"

#define FEWEST_TO_RECENTRE 3
#define CLUSTER_WIDTH 0x1p16 /* times the gap between two of its queries */

/* `ids` is padded. */
static void deliver(LofSearcher *searcher, int32_t query, int32_t *ids, int32_t count)
{
    LofList *room = &searcher->list;
    if (count > room->capacity && !lof_list_reserve(searcher->env, room, count))
        return;
    LofList list = {ids, room->distances, count, count};
    if (searcher->search->source.queries_are_points) {
        /* Ranked candidates begin with the query itself. */
        if (ids[0] == query)
            list = (LofList){ids + 1, room->distances, count - 1, count - 1};
        else
            lof_list_all_but(&list, ids, count, query);
    }
    lof_search_measure(searcher->search, searcher->env, query, &list, 0);
    lof_deliver(searcher->search, searcher->env, query, &list, searcher->sink, searcher->worker);
}

/* Takes the lanes that the batch has served off those that are pending. */
static void deliver_lanes(LofSearcher *searcher, LofPending *pending, uint64_t served)
{
    const LofQueryBatch *batch = searcher->batch;
    pending->lanes &= ~served;
    while (served && lof_ok(searcher->env)) {
        int number = lof_pop_bit(&served);
        const LofLane *lane = &batch->lanes[number];
        deliver(searcher, pending->ids[number], lane->ids, lane->count);
    }
}

/* Most leaves of queries lie within the points' box, and need no closer look. */
static bool may_be_far(const LofSearcher *searcher, const LofPending *pending)
{
    const LofSearch *search = searcher->search;
    if (search->source.queries_are_points || pending->node < 0)
        return !search->source.queries_are_points;
    int32_t dims = search->index->normalization.dims;
    const double *own = lof_tree_box(search->queries, pending->node);
    const double *all = lof_tree_box(search->index->tree, 0);
    bool is_outside = false;
    for (int32_t j = 0; j < dims; j++)
        is_outside |= own[j] < all[j] || own[dims + j] > all[dims + j];
    return is_outside;
}

static uint64_t far_lanes(LofSearcher *searcher, const LofPending *pending)
{
    uint64_t far = 0;
    for (uint64_t lanes = may_be_far(searcher, pending) ? pending->lanes : 0; lanes;) {
        int number = lof_pop_bit(&lanes);
        far |= (uint64_t) lof_wants_anchor(searcher->env, searcher->search->index,
                                           pending->points[number], searcher->scratch)
               << number;
    }
    return far;
}

/* The lanes that lie around the first, and in `*gap` how near the nearest of them is. */
static uint64_t cluster_of_first(LofSearcher *searcher, const LofPending *pending, uint64_t lanes,
                                 double *gap)
{
    const LofGeometry *geometry = searcher->search->index->tree->geometry;
    uint64_t others = lanes;
    int first = lof_pop_bit(&others);
    double gaps[LOF_LEAF] = {0};
    *gap = DBL_MAX;
    while (others) {
        int number = lof_pop_bit(&others);
        gaps[number] = lof_norm_between(searcher->env, geometry, pending->points[first],
                                        pending->points[number]);
        *gap = LOF_MIN(gaps[number], *gap);
    }
    uint64_t cluster = 0;
    for (int number = 0; number < LOF_LEAF; number++)
        cluster |= (uint64_t) (gaps[number] / CLUSTER_WIDTH <= *gap) << number;
    return cluster & lanes;
}

static void search_clusters(LofSearcher *searcher, LofPending *pending, uint64_t untried)
{
    while (__builtin_popcountll(untried) >= FEWEST_TO_RECENTRE && lof_checkpoint(searcher->env)) {
        double gap;
        uint64_t cluster = cluster_of_first(searcher, pending, untried, &gap);
        LofNormalization local = lof_normalization_around(searcher->search->index->tree->geometry,
                                                          pending->points[__builtin_ctzll(cluster)],
                                                          gap * CLUSTER_WIDTH, searcher->scratch);
        if (__builtin_popcountll(cluster) >= FEWEST_TO_RECENTRE &&
            !lof_may_meet_speck(searcher->search->index, gap))
            deliver_lanes(searcher, pending,
                          lof_batch_search(searcher->batch, &local, pending->points, cluster));
        untried &= ~cluster;
    }
}

/* From a row with 1e30 the bulk is a speck, and the filter need only look at the other points. */
static void search_beyond_bulk(LofSearcher *searcher, LofPending *pending)
{
    const LofSearch *search = searcher->search;
    const LofTree *tree = search->index->tree;
    double reaches[LOF_LEAF] = {0};
    uint64_t remote = 0;
    for (uint64_t lanes = pending->lanes; lanes;) {
        int number = lof_pop_bit(&lanes);
        reaches[number] = lof_distance_to_speck_of_bulk(search, searcher->env,
                                                        pending->points[number], searcher->scratch);
        remote |= (uint64_t) (reaches[number] > 0) << number;
    }
    if (!remote)
        return;
    LofNormalization coarse = lof_normalization_around(
        tree->geometry, tree->bulk.centre, reaches[__builtin_ctzll(remote)], searcher->scratch);
    remote = lof_batch_search_remote(searcher->batch, &coarse, pending->points, reaches, remote);
    LofList *list = &searcher->list;
    while (remote && lof_list_reserve(searcher->env, list, LOF_LEAF)) {
        int number = lof_pop_bit(&remote);
        const LofLane *lane = &searcher->batch->lanes[number];
        if (lane->count > LOF_LEAF)
            continue;
        lof_list_all_but(list, lane->ids, lane->count, pending->ids[number]);
        lof_search_measure(search, searcher->env, pending->ids[number], list, 0);
        lof_deliver_with_bulk(search, searcher->env, pending->ids[number], list, searcher->sink,
                              searcher->worker);
        pending->lanes &= ~(UINT64_C(1) << number);
    }
}

void lof_serve(LofSearcher *searcher, LofPending *pending)
{
    LofQueryBatch *batch = searcher->batch;
    uint64_t far = far_lanes(searcher, pending);
    deliver_lanes(searcher, pending,
                  lof_batch_search(batch, &searcher->search->index->normalization, pending->points,
                                   pending->lanes & ~far));
    search_clusters(searcher, pending, pending->lanes & ~far);
    if (searcher->search->source.queries_are_points && searcher->search->index->tree->bulk.centre)
        search_beyond_bulk(searcher, pending);
    if (far)
        deliver_lanes(searcher, pending, lof_batch_search_anchored(batch, pending->points, far));
    LofList *list = &searcher->list;
    while (pending->lanes && lof_ok(searcher->env)) {
        int number = lof_pop_bit(&pending->lanes);
        lof_float8_search(searcher->search, searcher->env, pending->ids[number], list,
                          searcher->sink, searcher->worker);
    }
}
