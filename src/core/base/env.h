/*
 * What the core takes from its caller (memory, a cancel check, a thread budget), and how it fails.
 *
 * A function that can fail returns false or NULL and leaves the cause in its LofEnv. The first
 * failure sticks: every later allocation and checkpoint fails too, so a run of allocations needs
 * one check. lof_env_release() frees all that was allocated, so error paths clean up nothing.
 */
#ifndef LOF_ENV_H
#define LOF_ENV_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum LofStatus {
    LOF_OK,
    LOF_NO_MEMORY, /* the host refused an allocation */
    LOF_CANCELED   /* the host, or another of the caller's callbacks, asked to stop */
} LofStatus;

/* Instruction sets, from least to most capable. No choice changes a bit of a result. */
typedef enum LofIsa {
    LOF_ISA_AUTO,
    LOF_ISA_BASELINE,
    LOF_ISA_AVX2,
    LOF_ISA_AVX512
} LofIsa;

/* Ways to find neighbours. No choice changes a bit of a result. */
typedef enum LofPath {
    LOF_PATH_AUTO,
    LOF_PATH_TREE,
    LOF_PATH_DENSE,   /* the cheaper of the next two; these serve Euclidean geometry only */
    LOF_PATH_DENSE16, /* 16-bit filter */
    LOF_PATH_DENSE8,  /* 8-bit filter; 16 bits on an instruction set with no 8-bit product */
    LOF_PATH_FALLBACK /* for tests: the same, as if that filter had given every query up */
} LofPath;

typedef struct LofHost {
    /* Called from any thread. allocate() returns NULL to refuse, and aligns as malloc() does. */
    void *(*allocate)(void *self, size_t bytes);
    void (*release)(void *self, void *block, size_t bytes);

    /* Polled often, on the calling thread only, while workers run. It must be cheap. */
    bool (*wants_attention)(void *self);

    /*
     * Follows a true wants_attention(), on the calling thread, once every worker stands still and
     * touches no memory. It returns false to cancel. It may end the process, but must not jump.
     */
    bool (*attend)(void *self, const char *phase, double fraction_done);

    void *self;
    int threads;       /* the most to use, counting the caller; small jobs use one */
    LofIsa isa;        /* the most capable one to use, if the CPU has it */
    LofPath path;      /* forced by tests and benchmarks */
    int32_t cell_size; /* for tests: search approximately however few the points, in such cells */
    bool never_ranks;  /* for tests: keep candidates in lists, as large k and many points do */
} LofHost;

typedef struct LofEnv {
    LofHost host;
    const struct LofKernel *kernel;
    _Atomic LofStatus status;
    const char *phase;          /* what the core is doing, as in "finding neighbours" */
    double progress;            /* how much of that is done */
    struct LofThreadPool *pool; /* the threads at hand, if any */
    struct LofBlock *blocks;
    pthread_mutex_t blocks_lock;
} LofEnv;

void lof_env_init(LofEnv *env, const LofHost *host);

/* Frees every block and clears the status. The environment can be used again. */
void lof_env_release(LofEnv *env);

/* Records a failure, unless there is one already. Returns false. */
bool lof_fail(LofEnv *env, LofStatus status);

static inline bool lof_ok(const LofEnv *env)
{
    return env->status == LOF_OK;
}

/* Blocks are aligned to 64 bytes and may be taken and freed on any thread. */
void *lof_alloc(LofEnv *env, size_t count, size_t size);
void *lof_alloc_zeroed(LofEnv *env, size_t count, size_t size);
void lof_free(LofEnv *env, void *block);

/*
 * For a block that is written in no order. Its first few writes would wait for the system to supply
 * every page, so this touches the pages of a large one, between checkpoints.
 */
void *lof_alloc_scattered(LofEnv *env, size_t count, size_t size);

/* Frees a block (or nothing, for NULL) and every block that was taken after it. */
void lof_free_since(LofEnv *env, void *block);

/* Moves a block (or NULL) to a new one of another size. On failure the old block stays. */
void *lof_resize(LofEnv *env, void *block, size_t count, size_t size);

#define LOF_NEW(env, type, count) ((type *) lof_alloc(env, count, sizeof(type)))
#define LOF_NEW_SCATTERED(env, type, count) ((type *) lof_alloc_scattered(env, count, sizeof(type)))
#define LOF_NEW_ZEROED(env, type, count) ((type *) lof_alloc_zeroed(env, count, sizeof(type)))

/* The most capable instruction set that this CPU runs. */
LofIsa lof_best_isa(void);

#endif
