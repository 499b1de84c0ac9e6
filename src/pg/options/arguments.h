/* A call's arguments by their SQL names, and the check that its options stay the same. */
#ifndef LOF_PG_ARGUMENTS_H
#define LOF_PG_ARGUMENTS_H

#include "pg/runtime/compat.h"

#include "nodes/pg_list.h"

typedef struct Signature {
    int count;
    char **names; /* "" for an argument without one */
    Oid *types;
} Signature;

/* Reads the catalog: do it once for a call site. */
Signature signature_of(Oid function);

/* The argument's position, or -1. */
int signature_find(const Signature *signature, const char *name);

typedef struct Argument {
    int position;
    const char *name;
    Oid type;
    int16 length;
    bool by_value;
} Argument;

Argument *argument_describe(int position, const char *name, Oid type);

/* Lists the Arguments from `first` on whose expressions could change from row to row. */
List *arguments_to_watch(const Signature *signature, List *expressions, int first);

/* A copy, in the current context, that outlives the row. */
NullableDatum argument_keep(const Argument *argument, NullableDatum value);

/* Raises an error if the value at this row (from 0) is not that of the first row. */
void argument_check_unchanged(const Argument *argument, NullableDatum first, NullableDatum value,
                              int64 row);

/* Raises an error if the argument is NULL. */
Datum argument_required(NullableDatum value, const char *name);

#endif
