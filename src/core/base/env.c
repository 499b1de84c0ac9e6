#include "core/base/env.h"

#include <string.h>

#include "core/base/kernel.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"

#define ALIGNMENT 64
#define SMALLEST_PAGE 4096
#define STRETCH ((size_t) 2 << 20) /* bytes between checkpoints */

/* Sits just before each block. */
typedef struct LofBlock {
    struct LofBlock *previous;
    struct LofBlock *next;
    void *start;
    size_t bytes; /* as asked for */
} LofBlock;

#define OVERHEAD (sizeof(LofBlock) + ALIGNMENT)

void lof_env_init(LofEnv *env, const LofHost *host)
{
    *env = (LofEnv){.host = *host, .status = LOF_OK, .phase = "starting"};
    env->kernel = lof_choose_kernel(host->isa);
    if (env->host.threads < 1)
        env->host.threads = 1;
    pthread_mutex_init(&env->blocks_lock, NULL);
}

void lof_env_release(LofEnv *env)
{
    while (env->blocks)
        lof_free(env, env->blocks + 1);
    env->status = LOF_OK;
}

bool lof_fail(LofEnv *env, LofStatus status)
{
    LofStatus expected = LOF_OK;
    atomic_compare_exchange_strong(&env->status, &expected, status);
    return false;
}

void *lof_alloc(LofEnv *env, size_t count, size_t size)
{
    if (!lof_ok(env))
        return NULL;

    /* A size that overflows is still put to the host, which words the refusal. */
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        bytes = SIZE_MAX / 4;
    char *start = env->host.allocate(env->host.self, bytes + OVERHEAD);
    if (!start) {
        lof_fail(env, LOF_NO_MEMORY);
        return NULL;
    }

    char *data = start + OVERHEAD;
    data -= (uintptr_t) data % ALIGNMENT;
    LofBlock *block = (LofBlock *) data - 1;
    pthread_mutex_lock(&env->blocks_lock);
    *block = (LofBlock){.next = env->blocks, .start = start, .bytes = bytes};
    if (block->next)
        block->next->previous = block;
    env->blocks = block;
    pthread_mutex_unlock(&env->blocks_lock);
    return data;
}

/* Copies bytes, or writes zeros if `from` is NULL. */
static bool fill(LofEnv *env, void *to, const void *from, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += STRETCH) {
        if (done > 0 && !lof_checkpoint(env))
            return false;
        if (from)
            memcpy((char *) to + done, (const char *) from + done, LOF_MIN(bytes - done, STRETCH));
        else
            memset((char *) to + done, 0, LOF_MIN(bytes - done, STRETCH));
    }
    return true;
}

void *lof_alloc_zeroed(LofEnv *env, size_t count, size_t size)
{
    void *data = lof_alloc(env, count, size);
    return data && fill(env, data, NULL, count * size) ? data : NULL;
}

void *lof_alloc_scattered(LofEnv *env, size_t count, size_t size)
{
    char *data = lof_alloc(env, count, size);
    if (!data || count * size < 4 * STRETCH)
        return data;
    for (size_t at = 0; at < count * size; at += SMALLEST_PAGE) {
        if (at % STRETCH == 0 && !lof_checkpoint(env))
            return NULL;
        data[at] = 0;
    }
    return data;
}

void lof_free(LofEnv *env, void *block)
{
    if (!block)
        return;
    LofBlock *header = (LofBlock *) block - 1;
    pthread_mutex_lock(&env->blocks_lock);
    if (header->next)
        header->next->previous = header->previous;
    if (header->previous)
        header->previous->next = header->next;
    else
        env->blocks = header->next;
    pthread_mutex_unlock(&env->blocks_lock);
    env->host.release(env->host.self, header->start, header->bytes + OVERHEAD);
}

void lof_free_since(LofEnv *env, void *block)
{
    while (block && env->blocks + 1 != block)
        lof_free(env, env->blocks + 1);
    lof_free(env, block);
}

void *lof_resize(LofEnv *env, void *block, size_t count, size_t size)
{
    void *moved = lof_alloc(env, count, size);
    if (moved && block) {
        size_t old_bytes = ((LofBlock *) block - 1)->bytes;
        if (!fill(env, moved, block, LOF_MIN(old_bytes, count * size)))
            return NULL;
        lof_free(env, block);
    }
    return moved;
}
