/* Loops spread over threads, and the checkpoints at which any loop can be paused or stopped. */
#ifndef LOF_PARALLEL_H
#define LOF_PARALLEL_H

#include "core/base/thread_pool.h"

/* Handles items [begin, end). `worker` is below host.threads, and one thread's at a time. */
typedef void (*LofWork)(void *job, int worker, int64_t begin, int64_t end);

/*
 * Runs `work` over `count` items, with a checkpoint between batches. A rough cost for one item, in
 * nanoseconds, sets the size of a batch and whether threads are worth starting. A loop within
 * another runs on the thread that calls it.
 */
bool lof_parallel(LofEnv *env, int64_t count, double item_cost, LofWork work, void *job);

/* A checkpoint for hot loops: it adds `cost` to `*spent`, and checks every 100 microseconds. */
static inline bool lof_pace(LofEnv *env, int64_t *spent, int64_t cost)
{
    *spent += cost;
    if (__builtin_expect(*spent < 100000, true))
        return true;
    *spent = 0;
    return lof_checkpoint(env);
}

static inline void lof_begin_phase(LofEnv *env, const char *phase)
{
    env->phase = phase;
    env->progress = 0;
}

#endif
