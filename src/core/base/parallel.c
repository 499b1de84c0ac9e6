#include "core/base/parallel.h"

#include "core/base/numbers.h"

/* All in nanoseconds of work. */
#define LEAST_BATCH 15e3
#define MOST_BATCH 500e3
#define START_COST 60e3 /* the least that repays starting a thread */
#define WAKE_COST 15e3  /* and waking one */

typedef struct Loop {
    LofEnv *env;
    LofWork work;
    void *job;
    int64_t count;
    int64_t batch;
    bool is_outermost;
    _Alignas(64) _Atomic int64_t next;
} Loop;

static void take_batches(void *argument, int worker)
{
    Loop *loop = argument;
    while (lof_checkpoint(loop->env)) {
        int64_t begin = atomic_fetch_add(&loop->next, loop->batch);
        if (begin >= loop->count)
            return;
        if (worker == 0 && loop->is_outermost)
            loop->env->progress = (double) begin / (double) loop->count;
        loop->work(loop->job, worker, begin, LOF_MIN(begin + loop->batch, loop->count));
    }
}

static int threads_for(const Loop *loop, double total_cost)
{
    const LofEnv *env = loop->env;
    double running = env->pool ? env->pool->started + 1 : 1;
    double worth = LOF_MAX(total_cost / START_COST, LOF_MIN(total_cost / WAKE_COST, running));
    worth = LOF_MIN(worth, (double) lof_divide_up(loop->count, loop->batch));
    return (int) LOF_MIN(worth, LOF_MIN(env->host.threads, LOF_MAX_THREADS));
}

bool lof_parallel(LofEnv *env, int64_t count, double item_cost, LofWork work, void *job)
{
    if (count == 1) {
        if (lof_checkpoint(env))
            work(job, 0, 0, 1);
        return lof_ok(env);
    }
    double total_cost = (double) count * item_cost;
    /* Long loops take longer batches, which keep each thread to its own stretch of memory. */
    double batch_cost = LOF_CLAMP(total_cost / 256, LEAST_BATCH, MOST_BATCH);
    Loop loop = {env,
                 work,
                 job,
                 count,
                 .batch = 1 + (int64_t) (batch_cost / LOF_MAX(item_cost, 1)),
                 .is_outermost = !env->pool || !env->pool->is_busy};
    int threads = loop.is_outermost ? threads_for(&loop, total_cost) : 1;
    if (threads > 1) {
        LofThreadPool own;
        lof_pool_open(env, &own);
        lof_pool_run(env->pool, threads, take_batches, &loop);
        lof_pool_close(env, &own);
    } else {
        take_batches(&loop, 0);
    }
    return lof_ok(env);
}
