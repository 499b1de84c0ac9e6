#include "host.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

typedef struct HostBlock {
    struct HostBlock *next;
    struct HostBlock **link;
    size_t bytes;
    _Alignas(max_align_t) unsigned char data[];
} HostBlock;

const LofPath search_paths[] = {LOF_PATH_TREE, LOF_PATH_DENSE16, LOF_PATH_DENSE8, LOF_PATH_FALLBACK,
                                LOF_PATH_AUTO};

static TestHost *innermost;

static bool fires(TestHost *host, Fault fault)
{
    long chance = host->chances[fault]++;
    bool always = fault == FAULT_PAUSE || fault == FAULT_NO_THREADS;

    if (host->fault != fault || (!always && chance != host->fault_at))
        return false;
    host->fault_fired = true;
    return true;
}

static void *allocate(void *self, size_t bytes)
{
    TestHost *host = self;
    HostBlock *block;

    if (fires(host, FAULT_ALLOCATION) || bytes > SIZE_MAX / 8)
        return NULL;
    /* At this offset the core pads no block's end, so AddressSanitizer sees every overrun. */
    if (posix_memalign((void **) &block, 64, sizeof(HostBlock) + bytes) != 0)
        return NULL;

    pthread_mutex_lock(&host->lock);
    *block = (HostBlock){.next = host->blocks, .link = &host->blocks, .bytes = bytes};
    if (block->next)
        block->next->link = &block->next;
    host->blocks = block;
    host->live_bytes += bytes;
    if (host->live_bytes > host->peak_bytes)
        host->peak_bytes = host->live_bytes;
    pthread_mutex_unlock(&host->lock);

    /* Read before it is written, this is a NaN or a negative index. */
    return memset(block->data, 0xff, bytes);
}

static void release(void *self, void *data, size_t bytes)
{
    TestHost *host = self;
    HostBlock *block = (HostBlock *) ((unsigned char *) data - offsetof(HostBlock, data));

    CHECK(bytes == block->bytes, "%zu bytes were released as %zu", block->bytes, bytes);
    pthread_mutex_lock(&host->lock);
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    host->live_bytes -= block->bytes;
    pthread_mutex_unlock(&host->lock);
    free(block);
}

static bool wants_attention(void *self)
{
    TestHost *host = self;

    CHECK(pthread_equal(pthread_self(), host->caller), "a worker polled the host");
    return fires(host, FAULT_CANCEL) || fires(host, FAULT_PAUSE);
}

static void invert_memory(const TestHost *host)
{
    for (HostBlock *block = host->blocks; block; block = block->next) {
        unsigned char *data = block->data;
        size_t bytes = block->bytes;
        size_t i = 0;

        for (; i + sizeof(uint64_t) <= bytes; i += sizeof(uint64_t))
            *(uint64_t *) (data + i) ^= UINT64_MAX;
        for (; i < bytes; i++)
            data[i] ^= UINT8_MAX;
    }
}

static bool attend(void *self, const char *phase, double fraction_done)
{
    TestHost *host = self;

    CHECK(pthread_equal(pthread_self(), host->caller), "a worker attended to the host");
    CHECK(host->fault_fired, "the host got attention that it did not ask for");
    CHECK(phase && *phase, "the phase has no name");
    CHECK(fraction_done >= 0 && fraction_done <= 1, "%g of the phase is done", fraction_done);

    /* A worker that has not stopped now reads or writes garbage. */
    if (host->live_threads > 0) {
        invert_memory(host);
        sched_yield();
        invert_memory(host);
    }
    return host->fault != FAULT_CANCEL;
}

/* The linker's --wrap gives these four their names. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
__typeof__(pthread_join) __real_pthread_join, __wrap_pthread_join;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*body)(void *), void *argument)
{
    TestHost *host = innermost;
    int error;

    if (fires(host, FAULT_THREAD) || fires(host, FAULT_NO_THREADS))
        return EAGAIN;
    error = __real_pthread_create(thread, attributes, body, argument);
    if (error == 0 && ++host->live_threads > host->peak_threads)
        host->peak_threads = host->live_threads;
    return error;
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    int error = __real_pthread_join(thread, result);

    if (error == 0)
        innermost->live_threads--;
    return error;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

LofEnv *host_open(TestHost *host, Setup setup)
{
    LofHost callbacks = {.allocate = allocate,
                         .release = release,
                         .wants_attention = wants_attention,
                         .attend = attend,
                         .self = host,
                         .threads = setup.threads,
                         .isa = setup.isa,
                         .path = setup.path,
                         .never_ranks = setup.never_ranks};

    *host = (TestHost){.caller = pthread_self(), .outer = innermost};
    pthread_mutex_init(&host->lock, NULL);
    lof_env_init(&host->env, &callbacks);
    innermost = host;
    return &host->env;
}

void host_close(TestHost *host)
{
    CHECK(host->live_threads == 0, "%d threads were not joined", host->live_threads);
    CHECK(host->peak_threads < host->env.host.threads, "%d workers ran at once",
          host->peak_threads);
    lof_env_release(&host->env);
    CHECK(!host->blocks, "%zu bytes leaked", host->live_bytes);
    CHECK(lof_ok(&host->env), "the status outlived the release");
    pthread_mutex_destroy(&host->lock);
    innermost = host->outer;
}

const char *setup_name(Setup setup)
{
    static const char *const paths[] = {"auto", "tree", "dense", "dense16", "dense8", "scan"};
    static const char *const isas[] = {"auto", "baseline", "avx2", "avx512"};
    static char name[64];

    snprintf(name, sizeof(name), "path %s, isa %s, %d threads%s", paths[setup.path],
             isas[setup.isa], setup.threads, setup.never_ranks ? ", no ranking" : "");
    return name;
}
