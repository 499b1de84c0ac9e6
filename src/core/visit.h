/*
 * Passes over the neighbourhoods that a search has found. With a small k, handing one over costs
 * more than the work on it, so the loop is here, where it can be compiled along with its visitor.
 */
#ifndef LOF_VISIT_H
#define LOF_VISIT_H

#include "hoods.h"
#include "parallel.h"
#include "stored_hood.h"

typedef struct LofDesk {
    _Alignas(64) LofList measured;
    LofHood room; /* for `ends` and `rows` */
    int64_t spent;
} LofDesk;

typedef struct LofVisit {
    LofSink sink; /* for neighbourhoods that are searched again */
    LofEnv *env;
    const LofHoods *hoods;
    bool with_distances;
    LofHoodVisitor visitor;
    void *context;
    LofDesk *desks; /* one for each worker */
} LofVisit;

bool lof_hoods_visit(LofEnv *env, const LofHoods *hoods, bool with_distances,
                     LofHoodVisitor visitor, void *context);

/* The same, through a loop that LOF_HOOD_LOOP has made for the visitor. */
bool lof_hoods_visit_by(LofWork loop, LofEnv *env, const LofHoods *hoods, bool with_distances,
                        LofHoodVisitor visitor, void *context);

#define LOF_HOOD_LOOP(name, visitor)                                                               \
    static void name(void *visit, int worker, int64_t begin, int64_t end)                          \
    {                                                                                              \
        lof_present_stored(visit, worker, begin, end, 1, visitor);                                 \
    }

/* Visits one neighbourhood, with distances, on the calling thread. */
bool lof_hoods_visit_one(LofEnv *env, const LofHoods *hoods, int32_t query, LofHoodVisitor visitor,
                         void *context);

/* For a search that presents each neighbourhood as it is found. */
bool lof_visit_begin(LofVisit *visit);
void lof_visit_end(const LofVisit *visit);

static inline bool lof_prepare_desk(const LofVisit *visit, int worker)
{
    LofHood *room = &visit->desks[worker].room;
    return room->ends || lof_hood_make_room(visit->env, &visit->hoods->options, room);
}

/* The worker's desk must be prepared. */
LOF_INLINE bool lof_present(const LofVisit *visit, int worker, int32_t query, LofList entries,
                            int32_t levels, LofHoodVisitor visitor)
{
    const LofHoods *hoods = visit->hoods;
    LofDesk *desk = &visit->desks[worker];
    LofHood hood = {.query = query,
                    .copies = hoods->copies[query],
                    .count = entries.count,
                    .ids = entries.ids,
                    .distances = entries.distances,
                    .levels = levels,
                    .k_distances = hoods->k_distances + (size_t) query * levels,
                    .ends = desk->room.ends,
                    .rows = desk->room.rows};
    lof_hood_describe(hoods->source, &hoods->options, &hood);
    visitor(visit->context, worker, &hood);
    return lof_pace(visit->env, &desk->spent, (int64_t) entries.count * levels);
}

LOF_INLINE void lof_present_stored(const LofVisit *visit, int worker, int64_t begin, int64_t end,
                                   int32_t levels, LofHoodVisitor visitor)
{
    const LofSource *source = visit->hoods->source;
    LofStoredHood **all = visit->hoods->stored;
    LofList *measured = &visit->desks[worker].measured;
    if (!all || !lof_prepare_desk(visit, worker))
        return;
    for (int32_t query = (int32_t) begin; query < end; query++) {
        LofStoredHood *stored = all[query];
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
        if (!lof_present(visit, worker, query, entries, levels, visitor))
            return;
    }
}

#endif
