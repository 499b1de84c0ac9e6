#include "parallel.h"

#include <signal.h>
#include <time.h>

#include "numbers.h"

#define MAX_THREADS 256
#define BATCH_COST 50e3   /* nanoseconds of work between checkpoints */
#define THREAD_COST 120e3 /* the least work that repays starting a thread */
#define POLL_INTERVAL 2000000

typedef struct LofCrew {
    LofEnv *env;
    LofWork work;
    void *job;
    int64_t count;
    int64_t batch;
    pthread_t leader;
    _Atomic bool paused;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int moving; /* helpers that are neither parked nor done */
    _Atomic int done;
    _Alignas(64) _Atomic int64_t next;
} LofCrew;

typedef struct Helper {
    LofCrew *crew;
    int worker;
    pthread_t thread;
} Helper;

static void count_moving(LofCrew *crew, int change)
{
    pthread_mutex_lock(&crew->lock);
    crew->moving += change;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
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

static void take_batches(LofCrew *crew, int worker, bool reports_progress)
{
    while (lof_checkpoint(crew->env)) {
        int64_t begin = atomic_fetch_add(&crew->next, crew->batch);
        if (begin >= crew->count)
            return;
        if (reports_progress)
            crew->env->progress = (double) begin / (double) crew->count;
        crew->work(crew->job, worker, begin, LOF_MIN(begin + crew->batch, crew->count));
    }
}

static void *help(void *argument)
{
    Helper *helper = argument;
    take_batches(helper->crew, helper->worker, false);
    helper->crew->done++;
    count_moving(helper->crew, -1);
    return NULL;
}

/* Returns how many started. They inherit a full signal mask, so no handler runs on them. */
static int start_helpers(LofCrew *crew, Helper *helpers, int wanted)
{
    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int started = 0;
    for (; started < wanted; started++) {
        Helper *helper = &helpers[started];
        *helper = (Helper){.crew = crew, .worker = started + 1};
        count_moving(crew, 1);
        if (pthread_create(&helper->thread, NULL, help, helper) != 0) {
            count_moving(crew, -1);
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return started;
}

static void wait_a_moment(LofCrew *crew, int started)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += POLL_INTERVAL;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&crew->lock);
    if (crew->done < started)
        pthread_cond_timedwait(&crew->changed, &crew->lock, &until);
    pthread_mutex_unlock(&crew->lock);
}

static void lead(LofCrew *crew, int threads)
{
    Helper helpers[MAX_THREADS];
    crew->leader = pthread_self();
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->changed, NULL);
    crew->env->crew = crew;

    int started = start_helpers(crew, helpers, threads - 1);
    take_batches(crew, 0, true);
    /* A helper's last batch may be long, and only this thread can hear a cancel. */
    while (crew->done < started) {
        wait_a_moment(crew, started);
        lof_checkpoint(crew->env);
    }
    for (int i = 0; i < started; i++)
        pthread_join(helpers[i].thread, NULL);

    crew->env->crew = NULL;
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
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
    double batch_cost = LOF_CLAMP(total_cost / 256, BATCH_COST, 10 * BATCH_COST);
    LofCrew crew = {.env = env, .work = work, .job = job, .count = count};
    crew.batch = 1 + (int64_t) (batch_cost / LOF_MAX(item_cost, 1));

    double worth = LOF_MIN(total_cost / THREAD_COST, (double) lof_divide_up(count, crew.batch));
    int threads = (int) LOF_MIN(worth, LOF_MIN(env->host.threads, MAX_THREADS));
    if (threads > 1 && !env->crew)
        lead(&crew, threads);
    else
        take_batches(&crew, 0, !env->crew);
    return lof_ok(env);
}
