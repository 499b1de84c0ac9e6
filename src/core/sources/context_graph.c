#include "core/sources/context_graph.h"

#include "core/score/scorer.h"
#include "core/space/copies.h"

static int32_t *first_of_both(LofEnv *env, const LofContextGraph *found)
{
    const LofDataset *context = found->context;
    int32_t count = context->rows.count;
    double *pairs = LOF_NEW(env, double, 2 * (size_t) count);
    for (size_t row = 0; pairs && row < (size_t) count; row++) {
        pairs[2 * row] = context->distinct.point_of_row[row];
        pairs[2 * row + 1] = found->features.point_of_row[row];
    }
    int32_t *firsts =
        lof_first_copies(env, &(LofColumns){{pairs, count, .dims = 2}, context->status});
    lof_free(env, pairs);
    return firsts;
}

/* Members are numbered in the order of the context's points, so neighbours are near in memory. */
static bool number_members(LofEnv *env, LofContextGraph *found)
{
    const LofDataset *context = found->context;
    const LofPoints *points = &found->features.points;
    const int32_t *context_point_of_row = context->distinct.point_of_row;
    int32_t distinct_count = context->distinct.points.count;
    int32_t usable = context->counts.usable;
    int32_t *firsts = found->member_of_row = first_of_both(env, found);
    int32_t *starts = found->starts = LOF_NEW_ZEROED(env, int32_t, (size_t) distinct_count + 1);
    int32_t *weights = LOF_NEW_ZEROED(env, int32_t, usable);
    int32_t *slots = LOF_NEW_SCATTERED(env, int32_t, usable);
    found->point_of_member = LOF_NEW_SCATTERED(env, int32_t, usable);
    if (!lof_ok(env))
        return false;

    int64_t spent = 0;
    for (int32_t row = 0; row < context->rows.count && lof_pace(env, &spent, 10); row++) {
        if (firsts[row] == row)
            starts[context_point_of_row[row]]++;
    }
    for (int32_t place = 0; place < distinct_count; place++)
        starts[place + 1] += starts[place];
    for (int32_t row = 0; row < context->rows.count && lof_ok(env) && lof_pace(env, &spent, 30);
         row++) {
        if (firsts[row] < 0)
            continue;
        int32_t member =
            firsts[row] == row ? --starts[context_point_of_row[row]] : firsts[firsts[row]];
        int32_t point = found->point_of_member[member] = found->features.point_of_row[row];
        slots[member] = points->slots ? points->slots[point] : point;
        weights[member]++;
        firsts[row] = member;
    }
    found->members =
        (LofPoints){points->values, slots, starts[distinct_count], .width = points->width};
    found->weights = found->members.count < usable ? weights : NULL;
    return lof_ok(env);
}

typedef struct Scratch {
    _Alignas(64) LofList around; /* the members at a place, then those at its neighbours */
    LofList entries;
    LofNeighborhood neighborhood;
    int64_t spent;
} Scratch;

typedef struct Visit {
    LofEnv *env;
    const LofContextGraph *found;
    bool with_distances;
    LofVisitor visitor;
    void *context;
    Scratch *scratches; /* one for each worker */
} Visit;

static int32_t members_at(const LofContextGraph *found, int32_t place)
{
    return found->starts[place + 1] - found->starts[place];
}

static void add_members(const LofContextGraph *found, int32_t place, LofList *list)
{
    int32_t count = list->count;
    for (int32_t member = found->starts[place], end = found->starts[place + 1]; member < end;)
        list->ids[count++] = member++;
    list->count = count;
}

static bool gather(const Visit *visit, Scratch *scratch, const LofNeighborhood *chosen)
{
    int64_t most = (int64_t) chosen->rows[chosen->levels - 1] + 1;
    if (!lof_list_reserve(visit->env, &scratch->around, most) ||
        !lof_list_reserve(visit->env, &scratch->entries, most) ||
        (!scratch->neighborhood.ends &&
         !lof_neighborhood_make_room(visit->env, visit->found->options, &scratch->neighborhood)))
        return false;
    scratch->around.count = 0;
    add_members(visit->found, chosen->query, &scratch->around);
    for (int32_t level = 0, i = 0; level < chosen->levels; level++) {
        for (; i < chosen->ends[level]; i++)
            add_members(visit->found, chosen->ids[i], &scratch->around);
        scratch->neighborhood.ends[level] = scratch->around.count - 1;
        scratch->neighborhood.rows[level] = chosen->rows[level];
    }
    return true;
}

/* Among rows that tie in the context, the most alike go first. */
static bool break_ties(const Visit *visit, const LofNeighborhood *chosen, const LofList *entries)
{
    LofList tied = {entries->ids, entries->distances,
                    .count = members_at(visit->found, chosen->query) - 1};
    for (int32_t i = 0; lof_list_sort(visit->env, &tied) && i < chosen->count;) {
        tied = (LofList){tied.ids + tied.count, .distances = tied.distances + tied.count};
        for (double limit = chosen->distances[i] * LOF_TIE;
             i < chosen->count && chosen->distances[i] <= limit; i++)
            tied.count += members_at(visit->found, chosen->ids[i]);
    }
    return lof_ok(visit->env);
}

static bool measure(const Visit *visit, const LofNeighborhood *chosen, int32_t member,
                    LofList *entries)
{
    const LofContextGraph *found = visit->found;
    return lof_measure_list(visit->env, found->features.geometry, &found->members, member,
                            entries) &&
           (!lof_method(found->options->method)->takes_k_rows ||
            break_ties(visit, chosen, entries));
}

static void present_members(void *argument, int worker, const LofNeighborhood *chosen)
{
    const Visit *visit = argument;
    const LofContextGraph *found = visit->found;
    Scratch *scratch = &visit->scratches[worker];
    LofNeighborhood *neighborhood = &scratch->neighborhood;
    if (!gather(visit, scratch, chosen))
        return;
    neighborhood->count = scratch->around.count - 1;
    neighborhood->ids = scratch->entries.ids;
    neighborhood->distances = visit->with_distances ? scratch->entries.distances : NULL;
    neighborhood->weights = found->weights;
    neighborhood->levels = chosen->levels;

    int64_t cost = (int64_t) neighborhood->count * (neighborhood->levels + found->members.width);
    for (int32_t member = found->starts[chosen->query];
         member < found->starts[chosen->query + 1] && lof_pace(visit->env, &scratch->spent, cost);
         member++) {
        lof_list_all_but(&scratch->entries, scratch->around.ids, scratch->around.count, member);
        if (visit->with_distances && !measure(visit, chosen, member, &scratch->entries))
            return;
        neighborhood->query = member;
        neighborhood->own_copies = neighborhood->copies =
            lof_weight(neighborhood->weights, member) - 1;
        neighborhood->piled_levels = found->piled_levels[member];
        neighborhood->k_distances = found->k_distances + (size_t) member * neighborhood->levels;
        visit->visitor(visit->context, worker, neighborhood);
    }
}

static bool visit_members(LofEnv *env, const LofContextGraph *found, bool with_distances,
                          LofVisitor visitor, void *context)
{
    Visit visit = {env,     found,   with_distances,
                   visitor, context, LOF_NEW_ZEROED(env, Scratch, env->host.threads)};
    bool breaks_ties = with_distances && lof_method(found->options->method)->takes_k_rows;
    lof_knn_visit(env, found->chosen, breaks_ties, present_members, &visit);
    for (int worker = 0; visit.scratches && worker < env->host.threads; worker++) {
        lof_list_free(env, &visit.scratches[worker].around);
        lof_list_free(env, &visit.scratches[worker].entries);
        lof_free(env, visit.scratches[worker].neighborhood.ends);
    }
    lof_free(env, visit.scratches);
    return lof_ok(env);
}

static void find_k_distances(void *argument, int worker, const LofNeighborhood *neighborhood)
{
    (void) worker;
    LofContextGraph *found = argument;
    const double *gaps = found->features.gaps;
    double *k_distances = found->k_distances + (size_t) neighborhood->query * neighborhood->levels;
    double farthest = 0;
    for (int32_t level = 0, i = 0; level < neighborhood->levels; level++) {
        for (int32_t end = (int32_t) neighborhood->ends[level]; i < end; i++)
            farthest = LOF_MAX(neighborhood->distances[i], farthest);
        found->piled_levels[neighborhood->query] += farthest == 0;
        k_distances[level] = farthest;
        if (farthest == 0 && gaps)
            k_distances[level] = lof_pile_k_distance(
                found->features.pile_dimensions, gaps[found->point_of_member[neighborhood->query]],
                found->options->k + level, neighborhood->rows[level] + 1);
    }
}

bool lof_context_graph_build(LofEnv *env, LofContextGraph *found)
{
    lof_begin_phase(env, "comparing features");
    if (!number_members(env, found))
        return false;
    size_t count = found->members.count;
    found->piled_levels = LOF_NEW_ZEROED(env, int32_t, count);
    found->k_distances = lof_new_padded(env, count * lof_levels(found->options));
    return visit_members(env, found, true, find_k_distances, found);
}

static bool run_pass(void *found, LofScorer *scorer, const LofPass *const *pass)
{
    return visit_members(scorer->env, found, (*pass)->reads_distances, (*pass)->visit, scorer);
}

bool lof_context_graph_scores(LofEnv *env, LofContextGraph *found, LofScores *scores)
{
    LofScorer scorer = {env,
                        scores,
                        found->options,
                        found->members.count,
                        found->weights,
                        .k_distances = found->k_distances};
    double unit = lof_density_unit(found->k_distances, scorer.count, lof_levels(found->options));
    return lof_run_passes(&scorer, unit, run_pass, found);
}
