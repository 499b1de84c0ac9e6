/* A host for the core that keeps accounts, holds it to the contract in env.h, and injects faults.
 */
#ifndef TEST_HOST_H
#define TEST_HOST_H

#include "core/base/env.h"

/* The choices that must change no bit of a result. */
typedef struct Setup {
    LofPath path;
    LofIsa isa;
    int threads;
    bool never_ranks;
} Setup;

#define DEFAULT_SETUP ((Setup){LOF_PATH_AUTO, LOF_ISA_AUTO, 2, false})

extern const LofPath search_paths[5];

typedef enum Fault {
    FAULT_NONE,
    FAULT_ALLOCATION, /* refuse one allocation */
    FAULT_THREAD,     /* refuse to create one thread */
    FAULT_NO_THREADS, /* refuse to create any */
    FAULT_CANCEL,     /* cancel at one check */
    FAULT_PAUSE,      /* at every check, ask for attention and then resume */
    FAULT_KINDS
} Fault;

typedef struct TestHost {
    LofEnv env;
    Fault fault;
    long fault_at; /* which chance to take, from 0 */
    _Atomic bool fault_fired;
    _Atomic long chances[FAULT_KINDS]; /* allocations, thread creations and checks so far */

    size_t live_bytes;
    size_t peak_bytes;
    _Atomic int live_threads;
    _Atomic int peak_threads; /* not counting the caller */

    pthread_t caller;
    pthread_mutex_t lock;
    struct HostBlock *blocks;
    struct TestHost *outer;
} TestHost;

/* Hosts nest: the last one opened answers for new threads, and is the first to close. */
LofEnv *host_open(TestHost *host, Setup setup);

/* Releases the environment, and fails the case if a byte or a thread is left. */
void host_close(TestHost *host);

/* Valid until the next call. */
const char *setup_name(Setup setup);

#endif
