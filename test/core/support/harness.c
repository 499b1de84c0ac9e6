#include "harness.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Far beyond what any case takes, even under an emulator. */
#define HANG_SECONDS 600

typedef struct Allocation {
    struct Allocation *next;
    max_align_t data[];
} Allocation;

static struct {
    const char *name;
    long seed;
    char description[256];
    char step[256];
    bool failed;
    bool undecided;
    Allocation *allocations;
} current;

static bool any_failed;
static struct sigaction earlier_actions[NSIG];

static long setting(const char *name, long fallback)
{
    const char *text = getenv(name);

    return text && *text ? strtol(text, NULL, 10) : fallback;
}

int share_of(int amount)
{
    return (int) ((amount * setting("LOF_TEST_PERCENT", 100) + 99) / 100);
}

static void print_context(void)
{
    printf("#   case: %s\n#   step: %s\n", current.description, current.step);
    printf("#   repeat: LOF_TEST_ONLY=%s LOF_TEST_SEED=%ld LOF_TEST_CASES=1 LOF_TEST_PERCENT=%d "
           "%s\n",
           current.name, current.seed, share_of(100), program_invocation_name);
}

/* The process is lost, so printf() is worth its risk. A sanitizer's handler runs next. */
static void report_signal(int number)
{
    printf("# %s\n", strsignal(number));
    print_context();
    printf("not ok %s\n", current.name);
    sigaction(number, &earlier_actions[number], NULL);
    if (number != SIGSEGV)
        raise(number);
}

static void watch_signals(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM};
    struct sigaction action = {.sa_handler = report_signal};

    for (int i = 0; i < LENGTH(fatal); i++)
        sigaction(fatal[i], &action, &earlier_actions[fatal[i]]);
}

static bool begin_test(const char *name)
{
    const char *only = getenv("LOF_TEST_ONLY");

    if (!current.name) {
        setvbuf(stdout, NULL, _IOLBF, 0);
        watch_signals();
    }
    current.name = name;
    return !only || !*only || strcmp(only, name) == 0;
}

static void end_test(bool passed)
{
    printf("%s %s\n", passed ? "ok" : "not ok", current.name);
    any_failed |= !passed;
}

static void begin_case(long seed)
{
    current.seed = seed;
    current.description[0] = current.step[0] = '\0';
    current.failed = current.undecided = false;
    alarm(HANG_SECONDS);
}

static void end_case(void)
{
    while (current.allocations) {
        Allocation *next = current.allocations->next;

        free(current.allocations);
        current.allocations = next;
    }
}

void run_test(const char *name, void (*body)(void))
{
    if (!begin_test(name))
        return;
    begin_case(0);
    body();
    end_case();
    end_test(!current.failed);
}

void run_property(const char *name, void (*body)(Random *), int cases)
{
    const int enough_failures = 3;
    long first = setting("LOF_TEST_SEED", 0);
    long count = setting("LOF_TEST_CASES", share_of(cases));
    int failures = 0;
    int undecided = 0;

    if (!begin_test(name))
        return;
    for (long seed = first; seed < first + count && failures < enough_failures; seed++) {
        Random random = random_from(seed);

        begin_case(seed);
        body(&random);
        end_case();
        failures += current.failed;
        undecided += current.undecided;
    }
    if (undecided > 0)
        printf("# %d of %ld cases have no single right answer\n", undecided, count);
    end_test(failures == 0 && undecided <= 2 + count / 10);
}

int exit_status(void)
{
    return any_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

#define FORMAT_INTO(buffer, format)                                                                \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(buffer, sizeof(buffer), format, arguments);                                      \
        va_end(arguments);                                                                         \
    } while (0)

bool fail_at(const char *file, int line, const char *format, ...)
{
    char message[512];

    if (current.failed)
        return false;
    current.failed = true;
    FORMAT_INTO(message, format);
    printf("# %s:%d: %s\n", file, line, message);
    print_context();
    return false;
}

bool case_failed(void)
{
    return current.failed;
}

void describe_case(const char *format, ...)
{
    FORMAT_INTO(current.description, format);
}

void describe_step(const char *format, ...)
{
    FORMAT_INTO(current.step, format);
}

void case_undecided(void)
{
    current.undecided = true;
}

void *case_alloc(size_t count, size_t size)
{
    Allocation *allocation = calloc(1, sizeof(Allocation) + count * size);

    if (!allocation)
        abort();
    allocation->next = current.allocations;
    current.allocations = allocation;
    return allocation->data;
}

bool close_to(long double got, long double want, double tolerance)
{
    if (isnan(got) || isnan(want))
        return isnan(got) && isnan(want);
    return got == want || (isfinite(want) && fabsl(got - want) <= tolerance * fabsl(want));
}
