/*
 * A score depends on a point's own list, on its neighbours' lists and on theirs. Among wide points
 * a few hubs are the neighbours of most outliers, and a hub is nearly as near to many cells as to
 * its own. So hubs are searched first, and then, as the scores settle, fewer and fewer likely
 * outliers.
 */
#include "core/approximate/refine.h"

#include "core/base/order.h"
#include "core/base/parallel.h"

#define GROWTH 4          /* of the cells visited, with each step */
#define SETTLED UINT8_MAX /* steps of a point whose last step brought nothing */

typedef struct Round {
    double suspects;   /* the share of the points, from the highest score down, that counts */
    double own_weight; /* of a suspect's list; that of each of its neighbours is 1 */
    double searched;   /* the share of the points, from the most weight down, that looks further */
    int steps;         /* up to this many in all */
} Round;

static const Round rounds[] = {
    {0.1, 0, 0.01, 3}, {0.1, 2, 0.2, 1}, {0.04, 5, 0.1, 2}, {0.02, 20, 0.025, 3}};

typedef struct Refiner {
    LofEnv *env;
    const LofCells *cells;
    const LofBestFound *best;
    int32_t count;
    uint8_t *steps; /* that each point has taken */
    double *from;   /* a value for each point, that a pass over the lists reads */
    double *to;     /* and one that it writes */
} Refiner;

static void find_sizes(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Refiner *refiner = argument;
    int32_t length = refiner->best->length;
    for (int32_t point = (int32_t) begin; point < end; point++) {
        const LofKey *keys = lof_best_keys(refiner->best, point);
        double size = 0;
        for (int32_t i = 0; i < length; i++)
            size += LOF_MAX(lof_key_ceiling(keys[i]), refiner->from[lof_key_id(keys[i])]) / length;
        refiner->to[point] = lof_saturate(size);
    }
}

static void compare_sizes(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Refiner *refiner = argument;
    for (int32_t point = (int32_t) begin; point < end; point++) {
        const LofKey *keys = lof_best_keys(refiner->best, point);
        refiner->to[point] = 0;
        for (int32_t i = 0; i < refiner->best->length; i++)
            refiner->to[point] += refiner->from[point] / refiner->from[lof_key_id(keys[i])];
    }
}

static void turn_over(Refiner *refiner)
{
    double *written = refiner->to;
    refiner->to = refiner->from;
    refiner->from = written;
}

/* A new array of the points, highest LOF first, by their lists as they stand. Copies count once. */
static int32_t *order_by_score(Refiner *refiner)
{
    LofEnv *env = refiner->env;
    int64_t spent = 0;
    for (int32_t point = 0; point < refiner->count && lof_pace(env, &spent, 5); point++)
        refiner->from[point] = lof_key_ceiling(lof_best_last(refiner->best, point));
    lof_parallel(env, refiner->count, 3.0 * refiner->best->length, find_sizes, refiner);
    turn_over(refiner);
    lof_parallel(env, refiner->count, 3.0 * refiner->best->length, compare_sizes, refiner);
    return lof_ok(env) ? lof_order_descending(env, refiner->to, refiner->count) : NULL;
}

static void add_to_neighbors(const LofBestFound *best, int32_t point, double amount,
                             double *weights)
{
    for (int32_t i = 0; i < best->length && amount > 0; i++)
        weights[lof_key_id(lof_best_keys(best, point)[i])] += amount;
}

/* A new array of the points, those whose lists weigh most in the suspects' scores first. */
static int32_t *order_by_weight(Refiner *refiner, Round round)
{
    LofEnv *env = refiner->env;
    const LofBestFound *best = refiner->best;
    int32_t *suspects = order_by_score(refiner);
    double *as_neighbor = memset(refiner->from, 0, refiner->count * sizeof(double));
    double *weights = memset(refiner->to, 0, refiner->count * sizeof(double));
    int64_t spent = 0;
    for (int32_t i = 0;
         suspects && i < round.suspects * refiner->count && lof_pace(env, &spent, best->length);
         i++) {
        weights[suspects[i]] = round.own_weight;
        add_to_neighbors(best, suspects[i], 1, as_neighbor);
    }
    for (int32_t point = 0; point < refiner->count && lof_pace(env, &spent, best->length);
         point++) {
        weights[point] += as_neighbor[point];
        add_to_neighbors(best, point, as_neighbor[point] / 2 / best->length, weights);
    }
    lof_free(env, suspects);
    return lof_ok(env) ? lof_order_descending(env, weights, refiner->count) : NULL;
}

/* Those of the points that have taken `step` steps take one more, from `depth` cells on. */
static void take_step(const Refiner *refiner, LofIds points, int step, int32_t depth)
{
    LofEnv *env = refiner->env;
    int32_t *due = LOF_NEW(env, int32_t, points.count);
    LofKey *before = LOF_NEW(env, LofKey, points.count);
    int32_t count = 0;
    int64_t spent = 0;
    for (int32_t i = 0; lof_ok(env) && i < points.count && lof_pace(env, &spent, 20); i++) {
        due[count] = points.ids[i];
        before[count] = lof_best_last(refiner->best, due[count]);
        count += refiner->steps[due[count]] == step;
    }
    lof_cells_visit(env, refiner->cells, &refiner->cells->points, (LofIds){due, count}, depth,
                    depth * GROWTH, refiner->best);
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 20); i++)
        refiner->steps[due[i]] =
            lof_best_last(refiner->best, due[i]) < before[i] ? step + 1 : SETTLED;
    lof_free(env, due);
    lof_free(env, before);
}

bool lof_refine(LofEnv *env, const LofCells *cells, const LofBestFound *best)
{
    lof_begin_phase(env, "checking likely outliers");
    int32_t count = cells->points.count;
    Refiner refiner = {env,
                       cells,
                       best,
                       count,
                       LOF_NEW_ZEROED(env, uint8_t, count),
                       LOF_NEW(env, double, count),
                       LOF_NEW(env, double, count)};
    for (size_t i = 0; i < sizeof rounds / sizeof *rounds && lof_ok(env); i++) {
        Round round = rounds[i];
        LofIds searched = {order_by_weight(&refiner, round), (int32_t) (round.searched * count)};
        for (int step = 0, depth = LOF_FIRST_DEPTH; searched.ids && step < round.steps;
             step++, depth *= GROWTH)
            take_step(&refiner, searched, step, depth);
        lof_free(env, (void *) searched.ids);
    }
    lof_free(env, refiner.steps);
    lof_free(env, refiner.from);
    lof_free(env, refiner.to);
    return lof_ok(env);
}
