/* A query's rows, set aside to be read a few at a time. Beyond work_mem they go to a file. */
#ifndef LOF_PG_SPOOL_H
#define LOF_PG_SPOOL_H

#include "pg/runtime/compat.h"

#include "access/tupdesc.h"

typedef struct Spool Spool;

/* Lives in the current context. Unless an error comes first, close it to close its file. */
Spool *spool_create(TupleDesc descriptor);
void spool_close(Spool *spool);

void spool_add(Spool *spool, const Datum *values, const bool *nulls);
void spool_rewind(Spool *spool);

/*
 * Offers rows until `take` declines one, which the next call offers again. `take` runs in a scratch
 * context that is reset after each row.
 */
void spool_offer(Spool *spool, bool (*take)(void *arg, const Datum *values, const bool *nulls),
                 void *arg);

#endif
