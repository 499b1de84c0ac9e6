#include "sweep.h"

#include "dense_plan.h"
#include "kernel.h"
#include "order.h"
#include "parallel.h"

#define SERVED (-1)
#define TIES 3e-10 /* of a squared distance */

/* One panel of queries. Until the end, a list's distances are the codes' S. */
typedef struct Sweeper {
    LofPanelPair pair;
    float bounds[LOF_PANEL]; /* no neighbour has a greater S; -Infinity for a lane not in use */
    int32_t limits[LOF_PANEL];
    LofList lists[LOF_PANEL];
    LofList scratch;
    uint64_t live;
} Sweeper;

typedef struct SweepJob {
    const LofSearch *search;
    LofEnv *env;
    const LofCodes *points;
    LofCodes codes; /* the queries' */
    int32_t *queries;
    int32_t most_candidates;
    LofSink *sink;
    Sweeper *sweepers;
} SweepJob;

static double error_of(const SweepJob *job, int32_t a, int32_t b)
{
    return LOF_SWEEP_ERROR(sqrtf(job->codes.squares[a]), job->codes.errors[a],
                           sqrtf(job->points->squares[b]), job->points->errors[b]);
}

/* Drops the candidates that the best so far rule out, or the lane if too many remain. */
static void tighten(const SweepJob *job, Sweeper *sweeper, int lane)
{
    int32_t a = sweeper->pair.first_row + lane;
    LofList *list = &sweeper->lists[lane];
    if (!lof_list_reserve(job->env, &sweeper->scratch, list->count))
        return;
    double *most = sweeper->scratch.distances;
    for (int32_t i = 0; i < list->count; i++)
        most[i] = list->distances[i] + error_of(job, a, list->ids[i]);
    double bound = lof_select(job->env, most, list->count, job->search->needed - 1);
    double length = sqrtf(job->codes.squares[a]) + job->codes.errors[a];
    bound += TIES * (fabs(bound) + length * length);

    int32_t kept = 0;
    for (int32_t i = 0; i < list->count; i++) {
        list->ids[kept] = list->ids[i];
        list->distances[kept] = list->distances[i];
        kept += list->distances[i] - error_of(job, a, list->ids[i]) <= bound;
    }
    list->count = kept;
    bool fits = kept <= job->most_candidates;
    sweeper->bounds[lane] = fits ? (float) bound : -INFINITY;
    sweeper->limits[lane] = 2 * kept;
    sweeper->live &= ~((uint64_t) !fits << lane);
}

static void compare_panels(const SweepJob *job, Sweeper *sweeper)
{
    LofPanelPair *pair = &sweeper->pair;
    job->env->kernel->sweep_pairs(pair, sweeper->bounds);
    uint64_t due = 0;
    for (int32_t i = 0; i < pair->marked_count; i++) {
        int lane = pair->marked[i] / LOF_PANEL;
        LofList *list = &sweeper->lists[lane];
        if (list->count == list->capacity && !lof_list_reserve(job->env, list, list->count + 1))
            return;
        list->ids[list->count] = pair->first_column + pair->marked[i] % LOF_PANEL;
        list->distances[list->count++] = pair->keys[pair->marked[i]];
        due |= (uint64_t) (list->count >= sweeper->limits[lane]) << lane;
    }
    while (due && lof_checkpoint(job->env))
        tighten(job, sweeper, lof_pop_bit(&due));
}

static void deliver(const SweepJob *job, int worker, int lane)
{
    Sweeper *sweeper = &job->sweepers[worker];
    LofList *list = &sweeper->lists[lane];
    if (list->count < job->search->needed)
        return;
    tighten(job, sweeper, lane);
    /* Beyond this, a point with no code could be a neighbour. */
    if (!(sweeper->live >> lane & 1) ||
        sweeper->bounds[lane] > LOF_CODE_RANGE * LOF_CODE_RANGE / 16)
        return;
    int32_t *query = &job->queries[sweeper->pair.first_row + lane];
    if (job->search->source.queries_are_points)
        lof_list_all_but(list, list->ids, list->count, *query);
    lof_search_measure(job->search, job->env, *query, list, 0);
    if (lof_checkpoint(job->env))
        job->sink->take(job->sink, worker, *query, list);
    *query = SERVED;
}

static void sweep_panel(const SweepJob *job, int worker, int32_t first_row)
{
    Sweeper *sweeper = &job->sweepers[worker];
    LofPanelPair *pair = &sweeper->pair;
    pair->rows = &job->codes;
    pair->columns = job->points;
    pair->first_row = first_row;
    sweeper->live = 0;
    for (int lane = 0; lane < LOF_PANEL; lane++) {
        bool is_live = lof_code_may_query(&job->codes, first_row + lane);
        sweeper->bounds[lane] = is_live ? INFINITY : -INFINITY;
        sweeper->limits[lane] = 2 * job->search->needed;
        sweeper->lists[lane].count = 0;
        sweeper->live |= (uint64_t) is_live << lane;
    }
    /* From the queries' own place in the tree, so that near points come early. */
    int64_t panels = lof_divide_up(job->points->count, LOF_PANEL);
    int64_t own = job->queries[first_row] * panels / job->search->source.query_count;
    for (int64_t i = 0; i < panels && sweeper->live && lof_checkpoint(job->env); i++) {
        pair->first_column = (int32_t) ((own + i) % panels * LOF_PANEL);
        compare_panels(job, sweeper);
    }
    for (uint64_t lanes = sweeper->live; lanes && lof_ok(job->env);)
        deliver(job, worker, lof_pop_bit(&lanes));
}

static void sweep_panels(void *argument, int worker, int64_t begin, int64_t end)
{
    for (int64_t panel = begin; panel < end; panel++)
        sweep_panel(argument, worker, (int32_t) panel * LOF_PANEL);
}

static bool code_queries(SweepJob *job, int32_t count)
{
    LofPoints listed = job->search->queries->points;
    int32_t *slots = LOF_NEW(job->env, int32_t, count);
    for (int32_t i = 0; slots && i < count; i++)
        slots[i] = listed.slots ? listed.slots[job->queries[i]] : job->queries[i];
    listed.slots = slots;
    listed.count = count;
    lof_codes_build(job->env, &job->codes, &job->search->index->frame, &listed, count,
                    job->points->bits);
    lof_free(job->env, slots);
    return lof_ok(job->env);
}

int32_t lof_sweep(const LofSearch *search, LofEnv *env, const LofCodes *points, int32_t *queries,
                  int32_t count, LofSink *sink)
{
    /* With more, measuring them would take far longer than the sweep, and the tree may do better.
     */
    int64_t most = 4 * (int64_t) search->needed + LOF_MIN(points->count / 8, 4096);
    SweepJob job = {search,
                    env,
                    points,
                    .queries = queries,
                    .most_candidates = (int32_t) LOF_MIN(most, INT32_MAX / 4),
                    .sink = sink,
                    .sweepers = LOF_NEW_ZEROED(env, Sweeper, env->host.threads)};
    double panel_cost = LOF_PANEL * lof_dense_sweep_cost(search, points->bits);
    if (!code_queries(&job, count) ||
        !lof_parallel(env, lof_divide_up(count, LOF_PANEL), panel_cost, sweep_panels, &job))
        return 0;
    for (int worker = 0; worker < env->host.threads; worker++) {
        for (int lane = 0; lane < LOF_PANEL; lane++)
            lof_list_free(env, &job.sweepers[worker].lists[lane]);
        lof_list_free(env, &job.sweepers[worker].scratch);
    }
    lof_free(env, job.sweepers);
    lof_codes_free(env, &job.codes);

    int32_t left = 0;
    for (int32_t i = 0; i < count; i++) {
        queries[left] = queries[i];
        left += queries[i] != SERVED;
    }
    return left;
}
