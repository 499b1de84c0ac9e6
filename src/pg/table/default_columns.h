/* The keys and features of a table whose caller names none. Lists of columns are of attnums. */
#ifndef LOF_PG_DEFAULT_COLUMNS_H
#define LOF_PG_DEFAULT_COLUMNS_H

#include "pg/runtime/compat.h"

#include "utils/rel.h"

/* The primary key, or else the row's address. Raises an error if there is neither. */
List *default_keys(Relation relation);

/*
 * The readable numbers, money and vectors that identify nothing and are not among `excluded`.
 * Sends a notice that lists them, or raises an error if there are none. `reference` may be NULL.
 */
List *default_features(const char *function, Relation source, Relation reference,
                       const List *excluded);

#endif
