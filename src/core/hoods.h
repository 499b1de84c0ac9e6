/*
 * Every query's neighbourhood, from one search of a source. Ties can make neighbourhoods as large
 * as the data; past a budget, such a one is searched again whenever it is needed.
 */
#ifndef LOF_HOODS_H
#define LOF_HOODS_H

#include "hood.h"

/* Different workers call it at once. The neighbourhood is valid during the call only. */
typedef void (*LofHoodVisitor)(void *context, int worker, const LofHood *hood);

typedef struct LofHoods {
    LofSource *source;
    LofOptions options;
    double *k_distances; /* for each query and level; padded */
    int32_t *copies;

    struct LofStoredHood **stored; /* NULL for those to search again, or itself for all */
    struct LofHoodChunk *chunks;
    _Atomic int32_t unstored;

    /* Does the work of lof_hoods_visit(), for neighbourhoods that are derived from others. */
    bool (*visit)(LofEnv *env, const struct LofHoods *hoods, bool with_distances,
                  LofHoodVisitor visitor, void *context);
} LofHoods;

bool lof_hoods_find(LofEnv *env, LofHoods *hoods, LofSource *source, const LofOptions *options);

/*
 * The same in two steps. A visitor, if any, sees each neighbourhood as it is found. A search that
 * stores nothing may be followed by another.
 */
bool lof_hoods_prepare(LofEnv *env, LofHoods *hoods, LofSource *source, const LofOptions *options);
bool lof_hoods_search(LofEnv *env, LofHoods *hoods, bool stores, LofHoodVisitor visitor,
                      void *context);

void lof_hoods_free(LofEnv *env, LofHoods *hoods);

/* Puts a query's candidates in order, and may drop those that cannot be neighbours. */
bool lof_hoods_sort(LofEnv *env, const LofHoods *hoods, LofList *candidates);

#endif
