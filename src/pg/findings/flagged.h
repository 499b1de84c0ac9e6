/* The flagged rows of all partitions, each with its cause. */
#ifndef LOF_PG_FLAGGED_H
#define LOF_PG_FLAGGED_H

#include "pg/runtime/compat.h"

#include "utils/hsearch.h"

#include "pg/findings/focus.h"

#define NO_TEXT (-1)

/* The rows that have one cause. */
typedef struct CauseClass {
    CauseKey key;
    CauseWords words; /* of the first of them */
    int32 rows;

    /* While they are grouped: those that may be in no finding yet. */
    int32 *members;
    int32 loose;
    Focus focus; /* of most of its rows */

    /* How many of them have been given a reason in one partition. */
    int64 worded_partition;
    int32 worded;
} CauseClass;

typedef struct FlaggedRow {
    Cause cause;
    CauseClass *cause_class;
    double score;
    double excess; /* its score over its partition's cut */
    int64 key;     /* this and the next two are places among the texts, or NO_TEXT */
    int64 label;   /* of its partition */
    int64 reason;
    Scoring *scoring; /* NULL if its partition is no longer there when the table is finished */
    int32 row;
    bool is_grouped;
} FlaggedRow;

typedef struct Flagged {
    MemoryContext context;
    MemoryContext scratch;
    LofEnv *env;
    int examples; /* how many rows of each cause in a partition should have a reason */
    int64 partitions;
    TablePartition *partition; /* the driver's */
    List *field_names;
    const char *key_columns;
    const char *partition_by; /* NULL if there is none */
    bool is_by_neighbors;
    Traits *traits; /* NULL before the first partition */
    HTAB *classes;
    ByteBuffer rows;
    ByteBuffer texts;
} Flagged;

/* Freed with the current context. The table function must want ranks and features, and explain. */
Flagged *flagged_create(int examples);

void flagged_add_partition(Flagged *flagged, TablePartition *partition, const double *scores);

static inline int32 flagged_count(const Flagged *flagged)
{
    return (int32) (flagged->rows.size / sizeof(FlaggedRow));
}

static inline FlaggedRow *flagged_row(const Flagged *flagged, int32 number)
{
    return (FlaggedRow *) flagged->rows.data + number;
}

static inline const char *flagged_text(const Flagged *flagged, int64 place)
{
    return place == NO_TEXT ? NULL : flagged->texts.data + place;
}

/* For showing to people. */
static inline const char *flagged_key(const Flagged *flagged, int32 number)
{
    int64 key = flagged_row(flagged, number)->key;

    return key == NO_TEXT ? "NULL" : flagged_text(flagged, key);
}

/*
 * For a table function's finish(), in the current context. Only the cause, words and reason are
 * set. If the row's partition is gone, the words are those of its class, and the reason may be
 * NULL.
 */
Explanation flagged_explain(const Flagged *flagged, int32 number);

#endif
