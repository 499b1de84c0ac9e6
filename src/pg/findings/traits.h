/*
 * A trait is something that flagged rows may turn out to share: their partition, the day of a time,
 * a category or a whole number. All rows are counted by it, to tell when sharing it is no chance.
 */
#ifndef LOF_PG_TRAITS_H
#define LOF_PG_TRAITS_H

#include "pg/runtime/compat.h"

#include "pg/drivers/table.h"

#define PARTITION_FIELD (-1)

typedef struct TraitValue {
    double number; /* that it was read from; NaN for NULL */
    int64 rows;
    int64 label; /* its place among the trait's texts; -1 until a flagged row has it */

    /* Set by traits_close(), for days. */
    int64 rows_before;
} TraitValue;

typedef struct Trait {
    const char *name;
    int32 field;
    Oid type; /* date for any kind of day, and text for a category or partition */
    bool is_dropped;
    Categories *codes;
    ByteBuffer values;  /* a TraitValue for each code */
    ByteBuffer texts;   /* C strings */
    ByteBuffer flagged; /* an int32 code for each flagged row */
} Trait;

typedef struct Traits {
    List *list; /* of those in use */
    int64 rows;
} Traits;

/* Freed with the current context. It takes the first partition. */
Traits *traits_create(const TablePartition *partition);

/* Counts a partition's rows, and notes the values of the flagged ones. */
void traits_add(Traits *traits, const TablePartition *partition, const int32 *flagged, int32 count);

/* Follows the last partition. */
void traits_close(Traits *traits);

static inline int32 trait_value_count(const Trait *trait)
{
    return (int32) (trait->values.size / sizeof(TraitValue));
}

static inline TraitValue *trait_value(const Trait *trait, int32 code)
{
    return (TraitValue *) trait->values.data + code;
}

/* Flagged rows are numbered as they were added. */
static inline int32 trait_code_of(const Trait *trait, int32 flagged)
{
    return ((const int32 *) trait->flagged.data)[flagged];
}

/* For a value that a flagged row has. */
static inline const char *trait_text(const Trait *trait, int32 code)
{
    return trait->texts.data + trait_value(trait, code)->label;
}

#endif
