/*
 * OPTICS (Ankerst et al. 1999). The usual queue of unordered points needs every pair within eps.
 * This one holds the ordered cores, each by the least reachability that it may still give, and a
 * core looks for its nearest unordered point only when it comes to the front.
 */
#include "core/cluster/cores.h"
#include "core/index/remaining.h"
#include "core/knn/visit.h"

#define LISTED LOF_NEAREST_REMAINING

typedef struct Offer {
    double reachability; /* exact for `target`, and a lower bound for any other point */
    int32_t core;
    int32_t target; /* -1 before the first look */
} Offer;

typedef struct Optics {
    LofEnv *env;
    LofCores cores;
    int32_t (*listed)[LISTED]; /* by point: its nearest when it last looked, then -1 */
    LofRemaining *remaining;
    Offer *heap;
    int32_t offers;

    int32_t ordered_rows;
    int32_t *positions; /* by point: that of its next row; 0 until it is ordered */
    double *reachabilities;
    int64_t spent;
} Optics;

static void list_neighbors(void *context, int worker, const LofNeighborhood *neighborhood)
{
    (void) worker;
    int32_t *listed = ((Optics *) context)->listed[neighborhood->query];
    for (int32_t i = 0; i < LISTED; i++)
        listed[i] = i < neighborhood->count ? neighborhood->ids[i] : -1;
}

static void push(Optics *optics, Offer offer)
{
    Offer *heap = optics->heap;
    int32_t at = optics->offers++;
    for (; at > 0 && offer.reachability < heap[(at - 1) / 2].reachability; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = offer;
}

static void replace_first(Optics *optics, Offer offer)
{
    Offer *heap = optics->heap;
    int64_t at = 0;
    for (int64_t child = 1; child < optics->offers; at = child, child = 2 * at + 1) {
        child +=
            child + 1 < optics->offers && heap[child + 1].reachability < heap[child].reachability;
        if (heap[child].reachability >= offer.reachability)
            break;
        heap[at] = heap[child];
    }
    heap[at] = offer;
}

/*
 * Moves an offer on to the core's nearest unordered point; or, if it was nearer, to the end of a
 * list that has none, which puts the search off. False if nothing is left within eps.
 */
static bool renew(Optics *optics, Offer *offer)
{
    const LofSource *source = optics->cores.knn.source;
    int32_t *listed = optics->listed[offer->core];
    int32_t i = 0;
    while (i < LISTED - 1 && listed[i] >= 0 && optics->positions[listed[i]] > 0)
        i++;
    if (listed[i] < 0)
        return false;
    double distance[1 + LOF_PADDING];
    source->measure(source, optics->env, offer->core, &listed[i], 1, distance);
    if (optics->positions[listed[i]] > 0 && *distance <= offer->reachability) {
        lof_remaining_nearest(optics->remaining, offer->core, optics->cores.radius, listed);
        return renew(optics, offer);
    }
    offer->target = listed[i];
    offer->reachability = LOF_MAX(*distance, offer->reachability);
    return *distance <= optics->cores.radius;
}

static void put_next(Optics *optics, int32_t point, double reachability)
{
    optics->positions[point] = optics->ordered_rows + 1;
    optics->ordered_rows += lof_weight(optics->cores.data.distinct.weights, point);
    optics->reachabilities[point] = reachability;
    lof_remaining_remove(optics->remaining, point);
    if (lof_is_core(&optics->cores, point))
        push(optics, (Offer){optics->cores.core_distances[point], point, -1});
}

static void order_from(Optics *optics, int32_t start)
{
    put_next(optics, start, INFINITY);
    while (optics->offers > 0 && optics->ordered_rows < optics->cores.data.counts.usable &&
           lof_ok(optics->env) &&
           lof_pace(optics->env, &optics->spent, 100 + optics->cores.data.embedded.dims)) {
        Offer first = optics->heap[0];
        if (first.target >= 0 && optics->positions[first.target] == 0)
            put_next(optics, first.target, first.reachability);
        else
            replace_first(optics, renew(optics, &first) ? first : optics->heap[--optics->offers]);
        optics->env->progress = (double) optics->ordered_rows / optics->cores.data.counts.usable;
    }
}

static bool prepare(LofEnv *env, Optics *optics)
{
    int32_t count = optics->cores.data.distinct.points.count;
    lof_begin_phase(env, "ordering rows");
    optics->listed = lof_alloc(env, count, sizeof *optics->listed);
    optics->heap = LOF_NEW(env, Offer, count);
    optics->positions = LOF_NEW_ZEROED(env, int32_t, count);
    optics->reachabilities = LOF_NEW_SCATTERED(env, double, count);
    optics->remaining = lof_remaining_create(env, &optics->cores.data.distinct);
    return lof_knn_visit(env, &optics->cores.knn, false, list_neighbors, optics);
}

/* A point's later rows follow its first, from which they can be reached too. */
static void order_rows(LofEnv *env, Optics *optics, LofOpticsRow *rows)
{
    const LofDataset *data = &optics->cores.data;
    for (int32_t row = 0;
         row < data->rows.count && lof_ok(env) && lof_pace(env, &optics->spent, 50); row++) {
        int32_t point = data->distinct.point_of_row[row];
        if (point < 0)
            continue;
        if (optics->positions[point] == 0)
            order_from(optics, point);
        double core_distance = optics->cores.core_distances[point];
        double *reachability = &optics->reachabilities[point];
        rows[row] = (LofOpticsRow){optics->positions[point]++, core_distance, *reachability};
        *reachability = LOF_MIN(core_distance, *reachability);
    }
}

bool lof_optics(LofEnv *env, const LofClustering *input, LofOpticsRow *rows, LofCounts *counts)
{
    Optics optics = {.env = env};
    const LofDataset *data = &optics.cores.data;
    LofThreadPool pool;
    lof_pool_open(env, &pool);
    bool has_points = lof_cores_find(env, &optics.cores, input, LISTED) &&
                      lof_dataset_has_points(data) && prepare(env, &optics);
    lof_pool_close(env, &pool);

    /* This stands for a missing row, and for one that is alone. */
    for (int32_t row = 0; row < input->rows.count && lof_ok(env) && lof_pace(env, &optics.spent, 5);
         row++) {
        bool is_usable = data->status[row] != LOF_ROW_MISSING;
        rows[row] =
            (LofOpticsRow){is_usable, is_usable && input->min_points == 1 ? 0 : INFINITY, INFINITY};
    }
    if (has_points)
        order_rows(env, &optics, rows);
    *counts = data->counts;
    return lof_ok(env);
}
