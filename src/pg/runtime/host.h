/* The backend as the core's host: counted memory, interrupts, progress and threads. */
#ifndef LOF_PG_HOST_H
#define LOF_PG_HOST_H

#include "pg/runtime/compat.h"

#include "core/base/env.h"
#include "pg/runtime/call_state.h"

/* An environment that is released with its owner. Without a site it reports no progress. */
LofEnv *host_create_env(MemoryContext owner, CallState *call_state);

/* For work on a single row, whose few dozen small blocks would cost as much as its search. */
LofEnv *host_create_row_env(MemoryContext owner);

/* Raises the error that stopped the core, if any. Call it after each call to the core. */
void host_check(LofEnv *env);

/*
 * Runs backend code from inside a callback of the core, on the calling thread. If that raises an
 * error, the environment fails as canceled, and host_check() raises the error again.
 */
bool host_try(LofEnv *env, void (*action)(void *arg), void *arg);

#endif
