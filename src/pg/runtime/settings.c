/* The library's entry point, which defines the settings. */
#include "pg/runtime/settings.h"

#include <limits.h>

#include "utils/guc.h"

#include "core/base/env.h"
#include "pg/runtime/memory.h"

#define DEFAULT_MAX_MEMORY_KB (2 * 1024 * 1024)
#define MIN_MAX_MEMORY_KB 1024
#define MAX_THREADS 1024

PG_MODULE_MAGIC;

Settings settings = {
    .max_memory_kb = DEFAULT_MAX_MEMORY_KB, .max_threads = MAX_THREADS, .progress = true};

static const struct config_enum_entry kernels[] = {{"auto", LOF_ISA_AUTO, false},
                                                   {"avx512", LOF_ISA_AVX512, false},
                                                   {"avx2", LOF_ISA_AVX2, false},
                                                   {"baseline", LOF_ISA_BASELINE, false},
                                                   {NULL, 0, false}};

static const struct config_enum_entry searches[] = {
    {"auto", LOF_PATH_AUTO, false},     {"tree", LOF_PATH_TREE, false},
    {"dense", LOF_PATH_DENSE, false},   {"dense16", LOF_PATH_DENSE16, false},
    {"dense8", LOF_PATH_DENSE8, false}, {NULL, 0, false}};

void _PG_init(void)
{
    DefineCustomIntVariable(
        "lof.max_memory", "Sets the most memory that lof may hold in one backend.",
        "Beyond it, lof uses temporary files.", &settings.max_memory_kb, DEFAULT_MAX_MEMORY_KB,
        MIN_MAX_MEMORY_KB, MAX_KILOBYTES, PGC_SUSET, GUC_UNIT_KB, NULL, NULL, NULL);
    DefineCustomIntVariable("lof.threads", "Sets the most threads that one call may use.",
                            "Zero means max_parallel_workers_per_gather + 1.", &settings.threads, 0,
                            0, MAX_THREADS, PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomIntVariable("lof.max_threads", "Caps the threads of a call, whatever a user sets.",
                            NULL, &settings.max_threads, MAX_THREADS, 1, MAX_THREADS, PGC_SUSET, 0,
                            NULL, NULL, NULL);
    DefineCustomBoolVariable("lof.progress", "Reports the progress of long calls as notices.", NULL,
                             &settings.progress, true, PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomEnumVariable("lof.kernel", "Sets the most capable instruction set to use.", NULL,
                             &settings.kernel, LOF_ISA_AUTO, kernels, PGC_USERSET, 0, NULL, NULL,
                             NULL);
    DefineCustomEnumVariable("lof.search", "Forces a way of finding neighbours.", NULL,
                             &settings.search, LOF_PATH_AUTO, searches, PGC_USERSET, 0, NULL, NULL,
                             NULL);
    MarkGUCPrefixReserved("lof");
    memory_init();
}
