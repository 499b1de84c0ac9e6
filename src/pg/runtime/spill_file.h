/*
 * A temporary file of PostgreSQL's that is used as memory. It is made in temp_tablespaces and
 * counts toward temp_file_limit. Only the backend's own thread may call these functions.
 */
#ifndef LOF_PG_SPILL_FILE_H
#define LOF_PG_SPILL_FILE_H

#include "pg/runtime/compat.h"

#include "storage/fd.h"

/*
 * Maps a new file that starts as a copy of `contents`, or as zeros if that is NULL. The file
 * outlives a subtransaction, and must be closed before the transaction releases its resources.
 */
char *spill_file_map(File *file, const char *contents, size_t bytes);

/* Reserves the disk space too, since a write to mapped memory has no way to report an error. */
void spill_file_extend(File file, size_t old_bytes, size_t bytes);

/* Raises no error. A mapping stays valid, and keeps the disk space until it is unmapped. */
void spill_file_close(File file);

#endif
