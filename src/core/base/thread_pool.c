#include "core/base/thread_pool.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#define BILLION 1000000000
#define POLL_INTERVAL 2000000 /* nanoseconds, as is the next */
#define LINGER 200000         /* a wait this short ends before a sleeping thread could wake */

static int64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t) time.tv_sec * BILLION + time.tv_nsec;
}

/* Gives way to any other thread, and says whether to look again rather than sleep. */
static bool linger(int64_t since)
{
    sched_yield();
    return now(CLOCK_MONOTONIC) - since < LINGER;
}

static void park(LofThreadPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->moving--;
    pthread_cond_broadcast(&pool->changed);
    while (pool->paused)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pool->moving++;
    pthread_mutex_unlock(&pool->lock);
}

static void set_paused(LofThreadPool *pool, bool paused)
{
    pthread_mutex_lock(&pool->lock);
    pool->paused = paused;
    pthread_cond_broadcast(&pool->changed);
    while (paused && pool->moving > 0)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

bool lof_checkpoint(LofEnv *env)
{
    LofThreadPool *pool = env->pool;
    if (pool && !pthread_equal(pthread_self(), pool->leader)) {
        if (pool->paused)
            park(pool);
    } else if (lof_ok(env) && env->host.wants_attention(env->host.self)) {
        if (pool)
            set_paused(pool, true);
        if (!env->host.attend(env->host.self, env->phase, env->progress))
            lof_fail(env, LOF_CANCELED);
        if (pool)
            set_paused(pool, false);
    }
    return lof_ok(env);
}

/* This and the next are entered and left with the lock held. */
static void await_round(LofThreadPool *pool, unsigned seen)
{
    pthread_mutex_unlock(&pool->lock);
    for (int64_t since = now(CLOCK_MONOTONIC); pool->round == seen && linger(since);)
        continue;
    pthread_mutex_lock(&pool->lock);
    while (pool->round == seen || pool->paused)
        pthread_cond_wait(&pool->changed, &pool->lock);
}

static void run_task(LofThreadPool *pool, int worker)
{
    pool->working++;
    pool->moving++;
    pthread_mutex_unlock(&pool->lock);
    pool->task(pool->loop, worker);
    pthread_mutex_lock(&pool->lock);
    pool->moving--;
    pool->working--;
    pthread_cond_broadcast(&pool->changed);
}

static void *help(void *argument)
{
    LofThreadPool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    int worker = ++pool->numbered;
    for (unsigned seen = 0; !pool->is_closing;) {
        await_round(pool, seen);
        seen = pool->round;
        if (worker < pool->seats)
            run_task(pool, worker);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* They inherit a full signal mask, so no handler runs on them. A loop goes on without any that
 * fail. */
static void start_helpers(LofThreadPool *pool, int wanted)
{
    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    while (pool->started < wanted &&
           pthread_create(&pool->threads[pool->started], NULL, help, pool) == 0)
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

static void begin_round(LofThreadPool *pool, int seats, LofTask task, void *loop)
{
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->loop = loop;
    pool->seats = seats;
    pool->is_closing = !task;
    pool->round++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
}

static void wait_a_moment(LofThreadPool *pool)
{
    int64_t then = now(CLOCK_REALTIME) + POLL_INTERVAL;
    struct timespec until = {.tv_sec = then / BILLION, .tv_nsec = then % BILLION};
    pthread_mutex_lock(&pool->lock);
    if (pool->working > 0)
        pthread_cond_timedwait(&pool->changed, &pool->lock, &until);
    pthread_mutex_unlock(&pool->lock);
}

void lof_pool_run(LofThreadPool *pool, int threads, LofTask task, void *loop)
{
    pool->is_busy = true;
    begin_round(pool, threads, task, loop);
    if (pool->started < threads - 1)
        start_helpers(pool, threads - 1);
    task(loop, 0);

    pthread_mutex_lock(&pool->lock);
    pool->seats = 0;
    pthread_mutex_unlock(&pool->lock);
    /* A helper's last batch may be long, and only this thread can hear a cancel. */
    for (int64_t since = now(CLOCK_MONOTONIC); pool->working > 0;) {
        if (!linger(since)) {
            wait_a_moment(pool);
            lof_checkpoint(pool->env);
        }
    }
    pool->is_busy = false;
}

void lof_pool_open(LofEnv *env, LofThreadPool *pool)
{
    if (env->pool || env->host.threads == 1)
        return;
    memset(pool, 0, offsetof(LofThreadPool, threads));
    pool->env = env;
    pool->leader = pthread_self();
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    env->pool = pool;
}

void lof_pool_close(LofEnv *env, LofThreadPool *pool)
{
    if (env->pool != pool)
        return;
    begin_round(pool, 0, NULL, NULL);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    env->pool = NULL;
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
}
