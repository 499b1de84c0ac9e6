/* The group of each row, for a detector that scores all groups together. */
#ifndef LOF_PG_GROUPS_H
#define LOF_PG_GROUPS_H

#include "pg/runtime/compat.h"

#include <math.h>

#include "catalog/pg_type.h"

#include "pg/runtime/memory.h"
#include "pg/values/categories.h"

typedef struct Groups {
    const char *name; /* of the columns that form them */
    Categories *labels;
    ByteBuffer codes; /* a double for each row; NaN in the group of NULLs */
} Groups;

/* Freed with the owner. It shares the labels of `other`, unless that is NULL. */
static inline Groups *groups_create(MemoryContext owner, const char *name, const Groups *other)
{
    Groups *groups = MemoryContextAlloc(owner, sizeof(Groups));

    groups->name = name;
    groups->labels = other ? other->labels : categories_create(owner, TEXTOID, false);
    buffer_init(&groups->codes, owner);
    return groups;
}

/* The code of a further group, whose label is in key_format_canonical(). */
static inline double groups_add(Groups *groups, NullableDatum label)
{
    return label.isnull ? NAN : (double) categories_append(groups->labels, label.value);
}

#endif
