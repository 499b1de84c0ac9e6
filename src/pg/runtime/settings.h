/* The lof.* settings. None of them changes a score. */
#ifndef LOF_PG_SETTINGS_H
#define LOF_PG_SETTINGS_H

#include "pg/runtime/compat.h"

typedef struct Settings {
    int max_memory_kb;
    int threads;
    int max_threads;
    bool progress;
    int kernel; /* a LofIsa */
    int search; /* a LofPath */
} Settings;

extern Settings settings;

#endif
