/*
 * Runs tests and prints "ok NAME" or "not ok NAME" for each. A failure, a crash or a hang prints
 * the command that repeats that case alone. The environment may set:
 *
 *   LOF_TEST_ONLY      the name of the one test to run
 *   LOF_TEST_SEED      the seed of each property's first case (0); later cases count up from it
 *   LOF_TEST_CASES     the number of cases of each property
 *   LOF_TEST_PERCENT   the share of each property's usual number of cases (100)
 */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include <stddef.h>

#include "random.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

#define TEST(body) run_test(#body, body)
#define PROPERTY(body, cases) run_property(#body, body, cases)

/* Fails the case, which goes on; only its first failure is printed. Yields the condition. */
#define CHECK(condition, ...) ((condition) ? true : fail_at(__FILE__, __LINE__, __VA_ARGS__))

/* Zeroed memory that lasts until the case ends. */
#define NEW(type, count) ((type *) case_alloc(count, sizeof(type)))

void run_test(const char *name, void (*body)(void));
void run_property(const char *name, void (*body)(Random *), int cases);

/* What main() returns. */
int exit_status(void);

bool fail_at(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
bool case_failed(void);

/* A failure prints the last description of the case, and of the step within it. */
void describe_case(const char *format, ...) PRINTF_LIKE(1);
void describe_step(const char *format, ...) PRINTF_LIKE(1);

/* The definitions allow several answers to this case. A property fails if many cases say so. */
void case_undecided(void);

/* An amount of work, cut down by LOF_TEST_PERCENT to no less than 1. */
int share_of(int amount);

void *case_alloc(size_t count, size_t size);

/* Whether two values agree within a relative tolerance. NaN agrees with NaN alone. */
bool close_to(long double got, long double want, double tolerance);

#endif
