/*
 * Whose code a cast runs. It runs with the caller's rights, so a column that the caller did not
 * name goes only through casts that are trusted: those that superusers alone can have written.
 */
#ifndef LOF_PG_CASTS_H
#define LOF_PG_CASTS_H

#include "pg/runtime/compat.h"

/* True if there is no such cast. */
bool cast_is_trusted(Oid source, Oid target);

/* Whether reading a value of this type as features runs trusted casts alone. */
bool casts_to_numbers_are_trusted(Oid type);

/* Whether the type's base type passes the test, or that of any element or field inside it. */
bool type_contains(Oid type, bool (*test)(Oid base_type));

#endif
