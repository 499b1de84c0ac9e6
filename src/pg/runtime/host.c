#include "pg/runtime/host.h"

#include <sched.h>
#include <unistd.h>

#include "access/parallel.h"
#include "miscadmin.h"
#include "optimizer/cost.h"

#include "core/base/quota.h"
#include "core/base/thread_pool.h"
#include "pg/runtime/memory.h"
#include "pg/runtime/settings.h"

#define ARENA_BYTES ((size_t) 32 * 1024)

typedef struct Host {
    LofEnv env;
    MemoryContext owner;
    MemoryContextCallback on_reset;
    CallState *call_state;
    ErrorData *error; /* raised while the core was running */
    const char *phase;
    double fraction_done;
    char *arena; /* for one row's small blocks; NULL otherwise */
    size_t arena_used;
} Host;

typedef struct Request {
    size_t bytes;
    void *block;
} Request;

static void take_memory(void *arg)
{
    Request *request = arg;

    request->block = memory_take(request->bytes);
}

/* While workers run nothing can move to a file, so that waits for the next checkpoint. */
static void *allocate(void *self, size_t bytes)
{
    LofEnv *env = &((Host *) self)->env;
    Request request = {.bytes = bytes};

    if (likely(memory_has_room(bytes)) || (env->pool && env->pool->is_busy))
        return memory_borrow(bytes);
    host_try(env, take_memory, &request);
    return request.block;
}

static void release(void *self pg_attribute_unused(), void *block, size_t bytes)
{
    memory_give_back(block, bytes);
}

static bool wants_attention(void *self)
{
    const Host *host = self;

    return (INTERRUPTS_PENDING_CONDITION() && INTERRUPTS_CAN_BE_PROCESSED()) ||
           memory_is_unsettled() || (host->call_state && call_progress_is_due(host->call_state));
}

static void name_phase(void *self)
{
    errcontext("lof, while %s", ((const Host *) self)->phase);
}

static void serve_backend(void *self)
{
    const Host *host = self;
    ErrorContextCallback context = {error_context_stack, name_phase, self};

    error_context_stack = &context;
    CHECK_FOR_INTERRUPTS();
    memory_settle();
    error_context_stack = context.previous;
    if (host->call_state)
        call_report_progress(host->call_state, host->phase, host->fraction_done);
}

static bool attend(void *self, const char *phase, double fraction_done)
{
    Host *host = self;

    host->phase = phase ? phase : "scoring";
    host->fraction_done = fraction_done;
    return host_try(&host->env, serve_backend, host);
}

bool host_try(LofEnv *env, void (*action)(void *arg), void *arg)
{
    Host *host = env->host.self;
    MemoryContext caller = CurrentMemoryContext;

    /* After an error, no backend code may run until that error has been raised again. */
    if (host->error)
        return false;
    PG_TRY();
    {
        action(arg);
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(host->owner);
        host->error = CopyErrorData();
        FlushErrorState();
        MemoryContextSwitchTo(caller);
        lof_fail(env, LOF_CANCELED);
    }
    PG_END_TRY();
    return !host->error;
}

void host_check(LofEnv *env)
{
    Host *host = env->host.self;
    ErrorData *error = host->error;

    host->error = NULL;
    if (error)
        ReThrowError(error);
    if (env->status == LOF_NO_MEMORY)
        memory_raise_refusal();
    if (!lof_ok(env))
        elog(ERROR, "lof stopped with status %d", (int) env->status);
    memory_settle();
}

static int count_cpus(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return (int) Max(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

static int thread_budget(void)
{
    static int cpus;
    int wanted = settings.threads > 0 ? settings.threads : max_parallel_workers_per_gather + 1;

    if (IsParallelWorker())
        return 1;
    if (cpus == 0) {
        int visible = count_cpus();
        int quota = lof_cpu_quota("");

        cpus = Min(visible, quota);
    }
    return Min(Min(wanted, settings.max_threads), cpus);
}

static void release_on_reset(void *env)
{
    lof_env_release(env);
}

LofEnv *host_create_env(MemoryContext owner, CallState *call_state)
{
    Host *host = MemoryContextAllocZero(owner, sizeof(Host));
    LofHost services = {.allocate = allocate,
                        .release = release,
                        .wants_attention = wants_attention,
                        .attend = attend,
                        .self = host,
                        .threads = thread_budget(),
                        .isa = (LofIsa) settings.kernel,
                        .path = (LofPath) settings.search};

    lof_env_init(&host->env, &services);
    host->owner = owner;
    host->call_state = call_state;
    host->on_reset = (MemoryContextCallback){.func = release_on_reset, .arg = &host->env};
    MemoryContextRegisterResetCallback(owner, &host->on_reset);
    return &host->env;
}

static void *allocate_in_arena(void *self, size_t bytes)
{
    Host *host = self;

    if (bytes > ARENA_BYTES - host->arena_used)
        return allocate(self, bytes);
    host->arena_used += MAXALIGN(bytes);
    return host->arena + host->arena_used - MAXALIGN(bytes);
}

static void release_in_arena(void *self, void *block, size_t bytes)
{
    const Host *host = self;

    if ((uintptr_t) block - (uintptr_t) host->arena >= ARENA_BYTES)
        memory_give_back(block, bytes);
}

LofEnv *host_create_row_env(MemoryContext owner)
{
    LofEnv *env = host_create_env(owner, NULL);
    Host *host = env->host.self;

    host->arena = MemoryContextAlloc(owner, ARENA_BYTES);
    env->host.allocate = allocate_in_arena;
    env->host.release = release_in_arena;
    env->host.threads = 1;
    return env;
}
