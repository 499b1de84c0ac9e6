/*
 * Large stretches of memory, each in RAM or in a temporary file of its own. One that moves to a
 * file keeps its address, so its users need not know.
 */
#ifndef LOF_PG_MAPPING_H
#define LOF_PG_MAPPING_H

#include "pg/runtime/compat.h"

#include "lib/ilist.h"
#include "storage/fd.h"

/* Sizes are multiples of this, since faulting in small pages would take much of a call's time. */
#define HUGE_PAGE ((size_t) 2 * 1024 * 1024)

typedef struct Mapping {
    char *address;
    size_t bytes;
    _Atomic int users; /* starts at 1 */
    bool is_spilled;
    File file; /* negative unless it is open */
    dlist_node node;
} Mapping;

/* These five may be called from any thread. NULL means that the system refused. */
Mapping *mapping_create(size_t bytes);
void mapping_release(Mapping *mapping);
size_t mappings_in_ram(void);
size_t mappings_in_files(void);
bool mappings_left_files(void); /* which a worker released, and so could not close */

/* The rest need the backend's thread, with no worker moving, and may raise errors. */
Mapping *mapping_create_spilled(size_t bytes);

/* The address may change. False means that the system refused. */
bool mapping_grow(Mapping *mapping, size_t bytes);

/* Moves the largest mapping in RAM to a file. False if none has `least` bytes. */
bool mappings_spill_largest(size_t least);

void mappings_close_left_files(void);

/* For the end of a transaction. What is still mapped stays valid. */
void mappings_close_all_files(void);

#endif
