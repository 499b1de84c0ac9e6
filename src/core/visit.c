#include "visit.h"

static void present_stored(void *argument, int worker, int64_t begin, int64_t end)
{
    const LofVisit *visit = argument;
    lof_present_stored(visit, worker, begin, end, lof_levels(&visit->hoods->options),
                       visit->visitor);
}

static void present_searched(LofSink *sink, int worker, int32_t query, LofList *candidates)
{
    const LofVisit *visit = (const LofVisit *) sink;
    const LofHoods *hoods = visit->hoods;
    if (!lof_prepare_desk(visit, worker) || !lof_hoods_sort(visit->env, hoods, candidates))
        return;
    LofList entries = *candidates;
    double *unused = visit->desks[worker].room.ends;
    entries.count =
        lof_hood_settle(hoods->source, &hoods->options, query, candidates, unused).count;
    lof_present(visit, worker, query, entries, lof_levels(&hoods->options), visit->visitor);
}

bool lof_visit_begin(LofVisit *visit)
{
    visit->sink.take = present_searched;
    visit->desks = LOF_NEW_ZEROED(visit->env, LofDesk, visit->env->host.threads);
    return lof_ok(visit->env);
}

void lof_visit_end(const LofVisit *visit)
{
    for (int worker = 0; worker < visit->env->host.threads && visit->desks; worker++) {
        lof_list_free(visit->env, &visit->desks[worker].measured);
        lof_free(visit->env, visit->desks[worker].room.ends);
    }
    lof_free(visit->env, visit->desks);
}

static void search_unstored(LofVisit *visit, int32_t begin, int32_t end)
{
    const LofHoods *hoods = visit->hoods;
    int32_t most = LOF_MIN(hoods->unstored, end - begin);
    int32_t *unstored = most > 0 ? LOF_NEW(visit->env, int32_t, most) : NULL;
    int32_t count = 0;
    for (int32_t query = begin; unstored && query < end; query++) {
        if (!hoods->stored || !hoods->stored[query])
            unstored[count++] = query;
    }
    if (count > 0)
        hoods->source->search(hoods->source, visit->env, unstored, count, &visit->sink);
    lof_free(visit->env, unstored);
}

bool lof_hoods_visit_by(LofWork loop, LofEnv *env, const LofHoods *hoods, bool with_distances,
                        LofHoodVisitor visitor, void *context)
{
    if (hoods->visit)
        return hoods->visit(env, hoods, with_distances, visitor, context);
    int32_t levels = lof_levels(&hoods->options);
    LofVisit visit = {.env = env,
                      .hoods = hoods,
                      .with_distances = with_distances || levels > 1,
                      visitor,
                      context};
    if (!lof_visit_begin(&visit))
        return false;
    double query_cost = 10 + hoods->options.k_max * (1 + 0.1 * levels);
    lof_parallel(env, hoods->source->query_count, query_cost, levels == 1 ? loop : present_stored,
                 &visit);
    search_unstored(&visit, 0, hoods->source->query_count);
    lof_visit_end(&visit);
    return lof_ok(env);
}

bool lof_hoods_visit(LofEnv *env, const LofHoods *hoods, bool with_distances,
                     LofHoodVisitor visitor, void *context)
{
    return lof_hoods_visit_by(present_stored, env, hoods, with_distances, visitor, context);
}

bool lof_hoods_visit_one(LofEnv *env, const LofHoods *hoods, int32_t query, LofHoodVisitor visitor,
                         void *context)
{
    LofVisit visit = {.env = env, .hoods = hoods, .with_distances = true, visitor, context};
    if (!lof_visit_begin(&visit))
        return false;
    present_stored(&visit, 0, query, query + 1);
    search_unstored(&visit, query, query + 1);
    lof_visit_end(&visit);
    return lof_ok(env);
}
