#include "crew.h"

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

static void park(LofCrew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->moving--;
    pthread_cond_broadcast(&crew->changed);
    while (crew->paused)
        pthread_cond_wait(&crew->changed, &crew->lock);
    crew->moving++;
    pthread_mutex_unlock(&crew->lock);
}

static void set_paused(LofCrew *crew, bool paused)
{
    pthread_mutex_lock(&crew->lock);
    crew->paused = paused;
    pthread_cond_broadcast(&crew->changed);
    while (paused && crew->moving > 0)
        pthread_cond_wait(&crew->changed, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

bool lof_checkpoint(LofEnv *env)
{
    LofCrew *crew = env->crew;
    if (crew && !pthread_equal(pthread_self(), crew->leader)) {
        if (crew->paused)
            park(crew);
    } else if (lof_ok(env) && env->host.wants_attention(env->host.self)) {
        if (crew)
            set_paused(crew, true);
        if (!env->host.attend(env->host.self, env->phase, env->progress))
            lof_fail(env, LOF_CANCELED);
        if (crew)
            set_paused(crew, false);
    }
    return lof_ok(env);
}

/* This and the next are entered and left with the lock held. */
static void await_round(LofCrew *crew, unsigned seen)
{
    pthread_mutex_unlock(&crew->lock);
    for (int64_t since = now(CLOCK_MONOTONIC); crew->round == seen && linger(since);)
        continue;
    pthread_mutex_lock(&crew->lock);
    while (crew->round == seen || crew->paused)
        pthread_cond_wait(&crew->changed, &crew->lock);
}

static void work_shift(LofCrew *crew, int worker)
{
    crew->working++;
    crew->moving++;
    pthread_mutex_unlock(&crew->lock);
    crew->shift(crew->loop, worker);
    pthread_mutex_lock(&crew->lock);
    crew->moving--;
    crew->working--;
    pthread_cond_broadcast(&crew->changed);
}

static void *help(void *argument)
{
    LofCrew *crew = argument;
    pthread_mutex_lock(&crew->lock);
    int worker = ++crew->numbered;
    for (unsigned seen = 0; !crew->is_closing;) {
        await_round(crew, seen);
        seen = crew->round;
        if (worker < crew->seats)
            work_shift(crew, worker);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

/* They inherit a full signal mask, so no handler runs on them. A loop goes on without any that
 * fail. */
static void start_helpers(LofCrew *crew, int wanted)
{
    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    while (crew->started < wanted &&
           pthread_create(&crew->threads[crew->started], NULL, help, crew) == 0)
        crew->started++;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

static void begin_round(LofCrew *crew, int seats, LofShift shift, void *loop)
{
    pthread_mutex_lock(&crew->lock);
    crew->shift = shift;
    crew->loop = loop;
    crew->seats = seats;
    crew->is_closing = !shift;
    crew->round++;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->changed);
}

static void wait_a_moment(LofCrew *crew)
{
    int64_t then = now(CLOCK_REALTIME) + POLL_INTERVAL;
    struct timespec until = {.tv_sec = then / BILLION, .tv_nsec = then % BILLION};
    pthread_mutex_lock(&crew->lock);
    if (crew->working > 0)
        pthread_cond_timedwait(&crew->changed, &crew->lock, &until);
    pthread_mutex_unlock(&crew->lock);
}

void lof_crew_run(LofCrew *crew, int threads, LofShift shift, void *loop)
{
    crew->is_busy = true;
    begin_round(crew, threads, shift, loop);
    if (crew->started < threads - 1)
        start_helpers(crew, threads - 1);
    shift(loop, 0);

    pthread_mutex_lock(&crew->lock);
    crew->seats = 0;
    pthread_mutex_unlock(&crew->lock);
    /* A helper's last batch may be long, and only this thread can hear a cancel. */
    for (int64_t since = now(CLOCK_MONOTONIC); crew->working > 0;) {
        if (!linger(since)) {
            wait_a_moment(crew);
            lof_checkpoint(crew->env);
        }
    }
    crew->is_busy = false;
}

void lof_crew_open(LofEnv *env, LofCrew *crew)
{
    if (env->crew || env->host.threads == 1)
        return;
    memset(crew, 0, offsetof(LofCrew, threads));
    crew->env = env;
    crew->leader = pthread_self();
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->changed, NULL);
    env->crew = crew;
}

void lof_crew_close(LofEnv *env, LofCrew *crew)
{
    if (env->crew != crew)
        return;
    begin_round(crew, 0, NULL, NULL);
    for (int i = 0; i < crew->started; i++)
        pthread_join(crew->threads[i], NULL);
    env->crew = NULL;
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
}
