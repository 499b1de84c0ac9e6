/* Disjoint sets as a forest, which any threads may search and join at once. */
#ifndef LOF_UNION_FIND_H
#define LOF_UNION_FIND_H

#include "core/base/env.h"
#include "core/base/numbers.h"

/* By member, a lower member of its set, or itself. */
typedef _Atomic int32_t LofParent;

static inline LofParent *lof_singletons(LofEnv *env, int32_t count)
{
    LofParent *parents = LOF_NEW_SCATTERED(env, LofParent, count);
    for (int32_t member = 0; parents && member < count; member++)
        atomic_init(&parents[member], member);
    return parents;
}

/* The lowest member of a set. It shortens the path that it follows. */
static inline int32_t lof_root(LofParent *parents, int32_t member)
{
    for (;;) {
        int32_t parent = parents[member];
        int32_t above = parents[parent];
        if (above == parent)
            return parent;
        atomic_store_explicit(&parents[member], above, memory_order_relaxed);
        member = above;
    }
}

static inline void lof_unite(LofParent *parents, int32_t a, int32_t b)
{
    while ((a = lof_root(parents, a)) != (b = lof_root(parents, b))) {
        int32_t higher = LOF_MAX(a, b);
        if (atomic_compare_exchange_weak(&parents[higher], &higher, LOF_MIN(a, b)))
            return;
    }
}

#endif
