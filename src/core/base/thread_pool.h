/*
 * Helper threads that stay from one loop to the next, since waking one is quicker than starting it.
 */
#ifndef LOF_THREAD_POOL_H
#define LOF_THREAD_POOL_H

#include "core/base/env.h"

#define LOF_MAX_THREADS 256

/* One thread's share of a loop. The leader is worker 0. */
typedef void (*LofTask)(void *loop, int worker);

typedef struct LofThreadPool {
    LofEnv *env;
    pthread_t leader;
    bool is_busy; /* within lof_pool_run() */
    int started;
    _Atomic bool paused;
    _Atomic unsigned round; /* counts the loops, and the end */
    _Atomic int working;    /* helpers within the loop */

    pthread_mutex_t lock; /* for the rest, and for changes to the atomic fields */
    pthread_cond_t changed;
    LofTask task;
    void *loop;
    int seats;  /* workers below this may join the loop */
    int moving; /* working, and not parked */
    int numbered;
    bool is_closing;
    pthread_t threads[LOF_MAX_THREADS];
} LofThreadPool;

/*
 * The environment's loops share one pool between these two calls, which nothing may jump out of.
 * No thread starts until a loop needs it. Both do nothing if there is a pool already.
 */
void lof_pool_open(LofEnv *env, LofThreadPool *pool);
void lof_pool_close(LofEnv *env, LofThreadPool *pool);

/* Runs `task` here, and on up to threads - 1 helpers that come before it has ended here. */
void lof_pool_run(LofThreadPool *pool, int threads, LofTask task, void *loop);

/* Lets the host attend to interrupts. Call it on any thread, holding no lock. False means stop. */
bool lof_checkpoint(LofEnv *env);

#endif
