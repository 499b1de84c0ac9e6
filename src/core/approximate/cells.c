#include "core/approximate/cells.h"

#include "core/approximate/centres.h"
#include "core/base/parallel.h"

#define QUERIES_AT_ONCE 8192 /* that rank the centres */
#define LONG_TASK 1e6        /* nanoseconds: each such task is a batch of its own */

/* A cell of so many times the usual size gets more centres, up to so many times. */
#define CROWDED 8
#define MOST_ROUNDS 4

int32_t *lof_first_ids(LofEnv *env, int32_t count)
{
    int32_t *ids = LOF_NEW(env, int32_t, count);
    for (int32_t i = 0; ids && i < count; i++)
        ids[i] = i;
    return ids;
}

typedef struct RankJob {
    LofEnv *env;
    LofComparison comparison;
    const int32_t *ids; /* enough for the queries, and for the centres */
} RankJob;

static void rank_for_queries(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const RankJob *job = argument;
    int64_t first = begin * QUERIES_AT_ONCE;
    int64_t count = LOF_MIN(end * QUERIES_AT_ONCE, job->comparison.queries->count) - first;
    lof_compare(job->env, &job->comparison, (LofIds){job->ids + first, (int32_t) count},
                (LofIds){job->ids, job->comparison.points->count});
}

/* Finds the nearest centres for each place in the list. */
static bool rank_centres(LofEnv *env, const LofCells *cells, const LofPoints *queries,
                         LofIds listed, int32_t depth, LofBestFound *nearest)
{
    lof_best_create(env, nearest, listed.count, LOF_MIN(depth, cells->centres.count));
    LofPoints chosen = lof_choose_points(env, queries, listed.ids, listed.count);
    RankJob job = {env,
                   {cells->geometry, &chosen, &cells->centres, nearest, false},
                   lof_first_ids(env, LOF_MAX(listed.count, cells->centres.count))};
    lof_parallel(env, lof_divide_up(listed.count, QUERIES_AT_ONCE), LONG_TASK, rank_for_queries,
                 &job);
    lof_free(env, (void *) chosen.slots);
    lof_free(env, (void *) job.ids);
    return lof_ok(env);
}

/* Enters each listed query under its centres from rank `first` up to `end`. */
static bool make_roster(LofEnv *env, LofRoster *roster, int32_t cell_count, LofIds listed,
                        const LofBestFound *nearest, int32_t first, int32_t end)
{
    end = LOF_CLAMP(end, first, LOF_MAX(nearest->length, first));
    int64_t *starts = roster->starts = LOF_NEW_ZEROED(env, int64_t, (size_t) cell_count + 1);
    roster->ids = LOF_NEW_SCATTERED(env, int32_t, (size_t) listed.count * (end - first));
    if (!lof_ok(env))
        return false;
    int64_t spent = 0;
    for (int32_t i = 0; i < listed.count && lof_pace(env, &spent, nearest->length); i++) {
        for (int32_t rank = first; rank < end; rank++)
            starts[lof_key_id(lof_best_keys(nearest, i)[rank])]++;
    }
    for (int32_t cell = 0; cell < cell_count; cell++)
        starts[cell + 1] += starts[cell];
    for (int32_t i = listed.count - 1; i >= 0 && lof_ok(env); i--) {
        for (int32_t rank = first; rank < end; rank++)
            roster->ids[--starts[lof_key_id(lof_best_keys(nearest, i)[rank])]] = listed.ids[i];
        lof_pace(env, &spent, 5 * (int64_t) nearest->length);
    }
    return lof_ok(env);
}

static void free_roster(LofEnv *env, const LofRoster *roster)
{
    lof_free(env, roster->starts);
    lof_free(env, roster->ids);
}

static LofIds ids_in(const LofRoster *roster, int64_t cell)
{
    return (LofIds){roster->ids + roster->starts[cell],
                    (int32_t) (roster->starts[cell + 1] - roster->starts[cell])};
}

typedef struct VisitJob {
    LofEnv *env;
    LofComparison comparison;
    const LofRoster *visitors;
    const LofRoster *members;
} VisitJob;

static void visit_cells(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const VisitJob *job = argument;
    for (int64_t cell = begin; cell < end; cell++)
        lof_compare(job->env, &job->comparison, ids_in(job->visitors, cell),
                    ids_in(job->members, cell));
}

static bool pay_visits(LofEnv *env, const LofCells *cells, const LofPoints *queries,
                       const LofRoster *visitors, const LofBestFound *best)
{
    bool is_mutual = queries == &cells->points && visitors != &cells->members;
    VisitJob job = {env,
                    {cells->geometry, queries, &cells->points, best, is_mutual},
                    visitors,
                    &cells->members};
    return lof_parallel(env, cells->centres.count, LONG_TASK, visit_cells, &job);
}

/* Frees `nearest`. The nearest cell comes first and alone, since it narrows the radii most. */
static bool visit_ranked(LofEnv *env, const LofCells *cells, const LofPoints *queries,
                         LofIds listed, const LofBestFound *nearest, int32_t skipped,
                         const LofBestFound *best)
{
    int32_t count = cells->centres.count;
    LofRoster visitors[2];
    make_roster(env, &visitors[0], count, listed, nearest, skipped, 1);
    make_roster(env, &visitors[1], count, listed, nearest, LOF_MAX(skipped, 1), nearest->length);
    lof_best_free(env, nearest);
    for (int turn = 0; turn < 2; turn++) {
        pay_visits(env, cells, queries, &visitors[turn], best);
        free_roster(env, &visitors[turn]);
    }
    return lof_ok(env);
}

bool lof_cells_visit(LofEnv *env, const LofCells *cells, const LofPoints *queries, LofIds listed,
                     int32_t skipped, int32_t depth, const LofBestFound *best)
{
    LofBestFound nearest;
    if (!lof_ok(env) || listed.count == 0 || skipped >= cells->centres.count)
        return lof_ok(env);
    return rank_centres(env, cells, queries, listed, depth, &nearest) &&
           visit_ranked(env, cells, queries, listed, &nearest, skipped, best);
}

static bool add_centres(LofEnv *env, LofCells *cells, LofIds points)
{
    LofPoints *centres = &cells->centres;
    int32_t count = points.count / cells->size;
    size_t width = centres->width;
    double *values =
        lof_resize(env, (void *) centres->values, centres->count + count, width * sizeof *values);
    if (!values)
        return false;
    centres->values = values;
    centres->count += count;
    return lof_find_centres(env, cells->geometry, &cells->points, points, count,
                            values + (centres->count - count) * width);
}

/* Returns whether it added any centres. */
static bool divide_crowded_cells(LofEnv *env, LofCells *cells)
{
    int32_t count = cells->centres.count;
    for (int32_t cell = 0; cell < count && lof_ok(env); cell++) {
        if (ids_in(&cells->members, cell).count / CROWDED > cells->size)
            add_centres(env, cells, ids_in(&cells->members, cell));
    }
    return cells->centres.count > count;
}

bool lof_cells_build(LofEnv *env, LofCells *cells, int32_t depth, const LofBestFound *best)
{
    LofIds all = {lof_first_ids(env, cells->points.count), cells->points.count};
    LofBestFound nearest;
    cells->centres = (LofPoints){.width = cells->points.width};
    if (!all.ids || !add_centres(env, cells, all))
        return false;
    for (int round = 1;; round++) {
        if (!lof_ok(env) || !rank_centres(env, cells, &cells->points, all, depth, &nearest) ||
            !make_roster(env, &cells->members, cells->centres.count, all, &nearest, 0, 1))
            return false;
        if (round == MOST_ROUNDS || !divide_crowded_cells(env, cells))
            break;
        lof_best_free(env, &nearest);
        free_roster(env, &cells->members);
    }
    pay_visits(env, cells, &cells->points, &cells->members, best);
    visit_ranked(env, cells, &cells->points, all, &nearest, 1, best);
    lof_free(env, (void *) all.ids);
    return lof_ok(env);
}

void lof_cells_free(LofEnv *env, LofCells *cells)
{
    if (!cells)
        return;
    lof_free(env, (void *) cells->centres.values);
    free_roster(env, &cells->members);
    lof_free(env, cells);
}
