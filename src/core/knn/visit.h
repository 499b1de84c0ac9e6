/*
 * Passes over the neighbourhoods that a search has found. With a small k, handing one over costs
 * more than the work on it, so the loop is here, where it can be compiled along with its visitor.
 */
#ifndef LOF_VISIT_H
#define LOF_VISIT_H

#include "core/base/parallel.h"
#include "core/knn/knn_graph.h"
#include "core/knn/stored_neighborhood.h"
#include "core/knn/ties.h"

typedef struct LofVisitScratch {
    _Alignas(64) LofList measured;
    LofNeighborhood room; /* for `ends` and `rows` */
    LofTies *ties;        /* once a neighbourhood has had runs */
    int64_t spent;
} LofVisitScratch;

typedef struct LofVisit {
    LofSink sink; /* for neighbourhoods that are searched again */
    LofEnv *env;
    const LofKnnGraph *knn;
    bool with_distances;
    bool takes_runs; /* otherwise their points are listed with the others */
    LofVisitor visitor;
    void *context;
    LofVisitScratch *scratches; /* one for each worker */
} LofVisit;

bool lof_knn_visit(LofEnv *env, const LofKnnGraph *knn, bool with_distances, LofVisitor visitor,
                   void *context);

/*
 * The same, through a loop that calls lof_present_stored() for one level and this visitor, which
 * gets ties as runs.
 */
bool lof_knn_visit_by(LofWork loop, LofEnv *env, const LofKnnGraph *knn, bool with_distances,
                      LofVisitor visitor, void *context);

/* Visits one neighbourhood, with distances, on the calling thread. */
bool lof_knn_visit_one(LofEnv *env, const LofKnnGraph *knn, int32_t query, LofVisitor visitor,
                       void *context);

/* For a search that presents each neighbourhood as it is found. */
bool lof_visit_begin(LofVisit *visit);
void lof_visit_end(const LofVisit *visit);

static inline bool lof_prepare_scratch(const LofVisit *visit, int worker)
{
    LofNeighborhood *room = &visit->scratches[worker].room;
    return room->ends || lof_neighborhood_make_room(visit->env, &visit->knn->options, room);
}

/* For these two, the worker's scratch must be prepared. */
bool lof_present_tied(const LofVisit *visit, int worker, int32_t query, LofList entries,
                      LofTiedRuns runs);

LOF_INLINE bool lof_present(const LofVisit *visit, int worker, int32_t query, LofList entries,
                            LofTies *ties, int32_t levels, LofVisitor visitor)
{
    const LofKnnGraph *knn = visit->knn;
    LofVisitScratch *scratch = &visit->scratches[worker];
    LofNeighborhood neighborhood = {.query = query,
                                    .copies = knn->copies[query],
                                    .count = entries.count,
                                    .ids = entries.ids,
                                    .distances = entries.distances,
                                    .ties = ties,
                                    .levels = levels,
                                    .k_distances = knn->k_distances + (size_t) query * levels,
                                    .ends = scratch->room.ends,
                                    .rows = scratch->room.rows};
    lof_neighborhood_describe(knn->source, &knn->options, &neighborhood);
    if (ties)
        lof_count_tied_rows(&neighborhood);
    visitor(visit->context, worker, &neighborhood);
    return lof_pace(visit->env, &scratch->spent, (int64_t) entries.count * levels);
}

LOF_INLINE void lof_present_stored(const LofVisit *visit, int worker, int64_t begin, int64_t end,
                                   int32_t levels, LofVisitor visitor)
{
    const LofSource *source = visit->knn->source;
    LofStoredNeighborhood **all = visit->knn->stored;
    LofList *measured = &visit->scratches[worker].measured;
    if (!all || !lof_prepare_scratch(visit, worker))
        return;
    for (int32_t query = (int32_t) begin; query < end; query++) {
        LofStoredNeighborhood *stored = all[query];
        if (!stored)
            continue;
        int32_t count = stored->count;
        if (count >= measured->capacity && !lof_list_reserve(visit->env, measured, count))
            return;
        LofList entries = {lof_stored_ids(stored, measured->ids), lof_stored_distances(stored),
                           .count = count};
        if (!entries.distances && visit->with_distances) {
            entries.distances = measured->distances;
            source->measure(source, visit->env, query, entries.ids, count, entries.distances);
        }
        if (stored->base == LOF_WHOLE_IDS_AND_RUNS
                ? !lof_present_tied(visit, worker, query, entries, *lof_stored_runs(stored))
                : !lof_present(visit, worker, query, entries, NULL, levels, visitor))
            return;
    }
}

#endif
