/*
 * The driver of functions that score a table. It hands the function one scored partition at a time.
 * Memory follows the largest partition, unless the detector pools its groups.
 *
 * Such a function has arguments named source, columns, key_columns, partition_by and reference,
 * and any of the options.
 */
#ifndef LOF_PG_TABLE_H
#define LOF_PG_TABLE_H

#include "pg/runtime/compat.h"

#include "pg/detectors/detector.h"
#include "pg/drivers/table_call.h"
#include "pg/table/source_rows.h"
#include "pg/values/keys.h"

/* The rows that one relation has in a partition, or in all that are scored together. */
typedef struct TableRows {
    Features *features;
    DatumBuffer *keys;
    KeyFormat *key_format;
    int32 first; /* of the partition at hand */
} TableRows;

typedef struct TablePartition {
    MemoryContext context; /* reset after the rows that are scored together */
    LofEnv *env;
    CallState *call_state;
    const ColumnChoice *choice;
    DatumBuffer *values; /* of partition_by, for each of the partitions that are scored together */
    KeyFormat *label_format;
    NullableDatum label;           /* this one's values as text; NULL without partition_by */
    TableRows *source;             /* never empty */
    TableRows *compared;           /* where the neighbours are: the reference, or else the source */
    const SourceRows *source_rows; /* NULL unless the function wants data */
    DatumBuffer *data;             /* what those keep of each row */
    Scoring *scoring;              /* of the source */
    int32 vector_scans;            /* that table_explain() has made for it */
} TablePartition;

typedef struct TableFunction {
    const char *name;
    AutoUse auto_use;
    bool wants_ranks;          /* for details and explanations */
    bool wants_reference_keys; /* for table_key() of the reference's rows */
    bool wants_features;       /* as they were read, for reasons and plots */
    bool explains;             /* with table_explain() */
    bool wants_data;
    bool fits; /* it takes the rows that would be scored together, with no scoring or label */

    /* Runs in a context that lasts until the next visit, in the order of partition_by. */
    void (*visit)(TablePartition *partition, void *arg);

    /* If set, it follows the last visit, while the rows that were scored last are still there. */
    void (*finish)(void *arg);
} TableFunction;

/* Uses the call's fn_extra. */
void table_score(FunctionCallInfo fcinfo, const TableFunction *function, void *arg);

/*
 * In place of table_score() and a visit, for a function that asks for each partition in turn.
 * table_read() reads the whole table at once. The owner frees the reader after an error.
 */
typedef struct TableReader TableReader;

TableReader *table_read(FunctionCallInfo fcinfo, const TableFunction *function,
                        MemoryContext owner);
void table_rewind(TableReader *reader);
void table_finish(TableReader *reader);

/* Valid until the next call. NULL after the last. */
TablePartition *table_next_partition(TableReader *reader);

/* These two give text in the current context. */
static inline NullableDatum table_label(const TablePartition *partition, int32 number)
{
    return key_text(partition->label_format, partition->values, number);
}

static inline NullableDatum table_key(const TableRows *rows, int32 row)
{
    return key_text(rows->key_format, rows->keys, rows->first + row);
}

#endif
