#include "core/knn/ties.h"

#include "core/base/parallel.h"

/* How many of the runs go with the first `end` entries of a list. */
static int32_t runs_within(LofTiedRuns runs, const double *distances, int32_t end)
{
    int32_t count = 0;
    while (end > 0 && count < runs.count && runs.items[count].distance <= distances[end - 1])
        count++;
    return count;
}

/* The runs can be nearly all the points, so they are merged in from the end. */
bool lof_list_add_runs(LofEnv *env, LofList *list, LofTiedRuns runs)
{
    int32_t wanted = runs_within(runs, list->distances, list->count);
    int32_t end = list->count;
    for (int32_t i = 0; i < wanted; i++)
        end += runs.items[i].end - runs.items[i].begin;
    if (!lof_list_reserve(env, list, end))
        return false;

    int32_t left = list->count;
    int32_t *ids = list->ids;
    double *distances = list->distances;
    list->count = end;
    int64_t spent = 0;
    for (int32_t i = wanted - 1; i >= 0; i--) {
        LofTiedRun run = runs.items[i];
        while (lof_comes_before(run.distance, run.begin, distances[left - 1], ids[left - 1])) {
            ids[--end] = ids[--left];
            distances[end] = distances[left];
        }
        for (int32_t id = run.end - 1; id >= run.begin && lof_pace(env, &spent, 1); id--) {
            ids[--end] = id;
            distances[end] = run.distance;
        }
    }
    return lof_ok(env);
}

static int32_t runs_at(const LofNeighborhood *neighborhood, int32_t level)
{
    return runs_within(neighborhood->ties->runs, neighborhood->distances,
                       (int32_t) neighborhood->ends[level]);
}

/* `values` points at the first point's value for some level. */
static double run_sum(const LofNeighborhood *neighborhood, LofTiedRun run, const double *values,
                      double scale)
{
    if (!values && !neighborhood->weights)
        return scale * (run.end - run.begin);
    LofTies *ties = neighborhood->ties;
    LofRunSum *known = &ties->known[((uintptr_t) values + run.begin) % LOF_KNOWN_SUMS];
    if (known->values == values && known->scale == scale && known->begin == run.begin &&
        known->end == run.end)
        return known->sum;
    double sum = 0;
    int64_t spent = 0;
    for (size_t id = run.begin; id < (size_t) run.end && lof_pace(ties->env, &spent, 1); id++)
        sum += lof_weight(neighborhood->weights, (int32_t) id) * scale *
               (values ? values[id * neighborhood->levels] : 1);
    *known = (LofRunSum){values, scale, run.begin, run.end, sum};
    return sum;
}

void lof_count_tied_rows(const LofNeighborhood *neighborhood)
{
    const LofTiedRun *runs = neighborhood->ties->runs.items;
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        for (int32_t i = runs_at(neighborhood, level) - 1; i >= 0; i--)
            neighborhood->rows[level] += run_sum(neighborhood, runs[i], NULL, 1);
    }
}

void lof_add_tied_sums(const LofNeighborhood *neighborhood, const double *values, bool reach,
                       double scale, double *sums)
{
    const LofTiedRun *runs = neighborhood->ties->runs.items;
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        for (int32_t i = runs_at(neighborhood, level) - 1; i >= 0; i--)
            sums[level] += reach ? run_sum(neighborhood, runs[i], NULL, scale) * runs[i].distance
                                 : run_sum(neighborhood, runs[i], values + level, scale);
    }
}

double lof_tied_distances(const LofNeighborhood *neighborhood, int32_t level, double unit,
                          bool squares)
{
    const LofTiedRun *runs = neighborhood->ties->runs.items;
    double sum = 0;
    for (int32_t i = runs_at(neighborhood, level) - 1; i >= 0; i--) {
        double share = runs[i].distance / unit;
        sum += run_sum(neighborhood, runs[i], NULL, 1) * (squares ? share * share : share);
    }
    return sum;
}
