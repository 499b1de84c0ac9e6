#include "context_hoods.h"

#include "copies.h"
#include "parallel.h"
#include "visit.h"

static int32_t *first_of_both(LofEnv *env, const LofContextHoods *found)
{
    const LofAnalysis *context = found->context;
    int32_t count = context->rows.count;
    double *pairs = LOF_NEW(env, double, 2 * (size_t) count);
    for (size_t row = 0; pairs && row < (size_t) count; row++) {
        pairs[2 * row] = context->places.point_of_row[row];
        pairs[2 * row + 1] = found->features.point_of_row[row];
    }
    int32_t *firsts = lof_first_copies(env, &(LofColumns){{pairs, count, 2}, context->status});
    lof_free(env, pairs);
    return firsts;
}

/* Members are numbered in the order of the context's points, so neighbours are near in memory. */
static bool number_members(LofEnv *env, LofContextHoods *found)
{
    const LofAnalysis *context = found->context;
    const LofPoints *points = &found->features.points;
    const int32_t *place_of_row = context->places.point_of_row;
    int32_t place_count = context->places.tree.points.count;
    int32_t usable = context->counts.usable;
    int32_t *firsts = found->member_of_row = first_of_both(env, found);
    int32_t *starts = found->starts = LOF_NEW_ZEROED(env, int32_t, (size_t) place_count + 1);
    int32_t *weights = LOF_NEW_ZEROED(env, int32_t, usable);
    int32_t *slots = LOF_NEW_SCATTERED(env, int32_t, usable);
    found->point_of_member = LOF_NEW_SCATTERED(env, int32_t, usable);
    if (!lof_ok(env))
        return false;

    int64_t spent = 0;
    for (int32_t row = 0; row < context->rows.count && lof_pace(env, &spent, 10); row++) {
        if (firsts[row] == row)
            starts[place_of_row[row]]++;
    }
    for (int32_t place = 0; place < place_count; place++)
        starts[place + 1] += starts[place];
    for (int32_t row = 0; row < context->rows.count && lof_ok(env) && lof_pace(env, &spent, 30);
         row++) {
        if (firsts[row] < 0)
            continue;
        int32_t member = firsts[row] == row ? --starts[place_of_row[row]] : firsts[firsts[row]];
        int32_t point = found->point_of_member[member] = found->features.point_of_row[row];
        slots[member] = points->slots ? points->slots[point] : point;
        weights[member]++;
        firsts[row] = member;
    }
    found->members = (LofPoints){points->values, slots, starts[place_count], points->width};
    found->source = (LofSource){.query_count = found->members.count,
                                .queries_are_points = true,
                                .weights = found->members.count < usable ? weights : NULL,
                                .pile_dimensions = found->features.pile_dimensions};
    return lof_ok(env);
}

typedef struct Desk {
    _Alignas(64) LofList around; /* the members at a place, then those at its neighbours */
    LofList entries;
    LofHood hood;
    int64_t spent;
} Desk;

typedef struct Visit {
    LofEnv *env;
    const LofContextHoods *found;
    bool with_distances;
    LofHoodVisitor visitor;
    void *context;
    Desk *desks; /* one for each worker */
} Visit;

static int32_t members_at(const LofContextHoods *found, int32_t place)
{
    return found->starts[place + 1] - found->starts[place];
}

static void add_members(const LofContextHoods *found, int32_t place, LofList *list)
{
    int32_t count = list->count;
    for (int32_t member = found->starts[place], end = found->starts[place + 1]; member < end;)
        list->ids[count++] = member++;
    list->count = count;
}

static bool gather(const Visit *visit, Desk *desk, const LofHood *chosen)
{
    int64_t most = (int64_t) chosen->rows[chosen->levels - 1] + 1;
    if (!lof_list_reserve(visit->env, &desk->around, most) ||
        !lof_list_reserve(visit->env, &desk->entries, most) ||
        (!desk->hood.ends &&
         !lof_hood_make_room(visit->env, &visit->found->hoods.options, &desk->hood)))
        return false;
    desk->around.count = 0;
    add_members(visit->found, chosen->query, &desk->around);
    for (int32_t level = 0, i = 0; level < chosen->levels; level++) {
        for (; i < chosen->ends[level]; i++)
            add_members(visit->found, chosen->ids[i], &desk->around);
        desk->hood.ends[level] = desk->around.count - 1;
        desk->hood.rows[level] = chosen->rows[level];
    }
    return true;
}

/* kNN weight takes exactly k rows. Among those that tie in the context, the most alike go first. */
static bool break_ties(const Visit *visit, const LofHood *chosen, const LofList *entries)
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

static bool measure(const Visit *visit, const LofHood *chosen, int32_t member, LofList *entries)
{
    const LofContextHoods *found = visit->found;
    return lof_measure_list(visit->env, found->features.geometry, &found->members, member,
                            entries) &&
           (found->hoods.options.method != LOF_METHOD_KNN_WEIGHT ||
            break_ties(visit, chosen, entries));
}

static void present_members(void *argument, int worker, const LofHood *chosen)
{
    const Visit *visit = argument;
    const LofContextHoods *found = visit->found;
    Desk *desk = &visit->desks[worker];
    LofHood *hood = &desk->hood;
    if (!gather(visit, desk, chosen))
        return;
    hood->count = desk->around.count - 1;
    hood->ids = desk->entries.ids;
    hood->distances = visit->with_distances ? desk->entries.distances : NULL;
    hood->weights = found->source.weights;
    hood->levels = chosen->levels;

    int64_t cost = (int64_t) hood->count * (hood->levels + found->members.width);
    for (int32_t member = found->starts[chosen->query];
         member < found->starts[chosen->query + 1] && lof_pace(visit->env, &desk->spent, cost);
         member++) {
        lof_list_all_but(&desk->entries, desk->around.ids, desk->around.count, member);
        if (visit->with_distances && !measure(visit, chosen, member, &desk->entries))
            return;
        hood->query = member;
        hood->own_copies = hood->copies = lof_weight(hood->weights, member) - 1;
        hood->piled_levels = found->piled_levels[member];
        hood->k_distances = found->hoods.k_distances + (size_t) member * hood->levels;
        visit->visitor(visit->context, worker, hood);
    }
}

static bool visit_members(LofEnv *env, const LofHoods *hoods, bool with_distances,
                          LofHoodVisitor visitor, void *context)
{
    const LofContextHoods *found = (const LofContextHoods *) hoods;
    Visit visit = {env,     found,   with_distances,
                   visitor, context, LOF_NEW_ZEROED(env, Desk, env->host.threads)};
    bool breaks_ties = with_distances && hoods->options.method == LOF_METHOD_KNN_WEIGHT;
    lof_hoods_visit(env, &found->context->hoods, breaks_ties, present_members, &visit);
    for (int worker = 0; visit.desks && worker < env->host.threads; worker++) {
        lof_list_free(env, &visit.desks[worker].around);
        lof_list_free(env, &visit.desks[worker].entries);
        lof_free(env, visit.desks[worker].hood.ends);
    }
    lof_free(env, visit.desks);
    return lof_ok(env);
}

static void settle(void *argument, int worker, const LofHood *hood)
{
    (void) worker;
    LofContextHoods *found = argument;
    const double *gaps = found->features.gaps;
    double *k_distances = found->hoods.k_distances + (size_t) hood->query * hood->levels;
    double farthest = 0;
    for (int32_t level = 0, i = 0; level < hood->levels; level++) {
        for (int32_t end = (int32_t) hood->ends[level]; i < end; i++)
            farthest = LOF_MAX(hood->distances[i], farthest);
        found->piled_levels[hood->query] += farthest == 0;
        k_distances[level] = farthest;
        if (farthest == 0 && gaps)
            k_distances[level] =
                lof_pile_k_distance(&found->source, gaps[found->point_of_member[hood->query]],
                                    found->hoods.options.k + level, hood->rows[level] + 1);
    }
}

bool lof_context_hoods_find(LofEnv *env, LofContextHoods *found, const LofAnalysis *context,
                            const LofFeatures *features, const LofOptions *options)
{
    *found = (LofContextHoods){.context = context, .features = *features};
    lof_begin_phase(env, "comparing features");
    if (!number_members(env, found))
        return false;
    size_t count = found->members.count;
    found->piled_levels = LOF_NEW_ZEROED(env, int32_t, count);
    found->hoods = (LofHoods){
        .source = &found->source,
        .options = *options,
        .k_distances = LOF_NEW_ZEROED(env, double, (count * lof_levels(options)) + LOF_PADDING),
        .visit = visit_members};
    return visit_members(env, &found->hoods, true, settle, found);
}
