/* The columns that identify a table's rows or others, rather than measure. Lists are of attnums. */
#ifndef LOF_PG_KEY_COLUMNS_H
#define LOF_PG_KEY_COLUMNS_H

#include "pg/runtime/compat.h"

#include "utils/rel.h"

/* The primary key, or else the row's address. It is an error if neither serves. */
List *default_keys(Relation relation);

/* Those of the table and of its ancestors. */
typedef struct TableKeys {
    List *primary;
    List *foreign;
    List *counters; /* serial and identity columns */
    List *partitioning;
} TableKeys;

TableKeys table_keys(Oid relation);

#endif
