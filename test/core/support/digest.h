/* Digests, by which results are compared bit for bit. */
#ifndef TEST_DIGEST_H
#define TEST_DIGEST_H

#include "core/analysis/analysis.h"
#include "host.h"

/* Returns whether the core succeeded, and if so leaves a digest of all that it gave. */
typedef bool (*Work)(LofEnv *env, const void *input, uint64_t *digest);

void digest_value(uint64_t *digest, double value);
void digest_detail(uint64_t *digest, LofDetail detail);

/* Adds all that a ranked analysis tells, with a sample of its neighbour lists. */
bool digest_analysis(LofEnv *env, LofAnalysis *analysis, uint64_t *digest);

/* Work that analyses and ranks an Input and its new rows. */
bool digest_input(LofEnv *env, const void *input, uint64_t *digest);

/* Does the work on each search path, on each instruction set of this CPU, on 1 to 4 threads. */
void check_same_bits_everywhere(Work work, const void *input);

#endif
