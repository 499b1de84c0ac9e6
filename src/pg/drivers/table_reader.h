/*
 * Gathers the rows of a table function's query into batches, which are scored as a whole. A batch
 * is one partition, or all of them for a detector that pools its groups.
 */
#ifndef LOF_PG_TABLE_READER_H
#define LOF_PG_TABLE_READER_H

#include "pg/runtime/compat.h"

#include "pg/drivers/table.h"
#include "pg/table/spool.h"

typedef struct Side {
    TableRows rows;
    FeatureType *type;
    Selection columns;
    bool is_reference;
} Side;

struct TableReader {
    MemoryContext context;
    const TableFunction *function;
    TableCall *call;
    const NullableDatum *arguments; /* only during the scan */
    TableQuery query;
    TupleDesc descriptor;
    LofOptions options;
    int side_count;
    Side sides[SIDE_COUNT];
    FmgrInfo **equality; /* of each partition column */
    FieldRule *rules;    /* of each feature */
    KeyFormat *group_format;
    bool pools;
    bool has_announced; /* its columns */

    TablePartition partition; /* its context holds the batch */
    int32 partition_count;    /* in the batch */
    ByteBuffer *starts;       /* an int32 for each: its first row of the source */
    double group;             /* the code of the last */

    /* For table_score(). */
    void *arg;

    /* For table_next_partition(). */
    Spool *spool;  /* NULL if the rows are all one partition */
    bool is_spent; /* that one has been given */
};

/* Its context is a child of the current one, and becomes the current one. */
TableReader *reader_create(FunctionCallInfo fcinfo, const TableFunction *function);

/* Takes the descriptor of the query's rows, as a ScanVisitor's `begin`. */
void reader_begin(void *arg, TupleDesc descriptor);

/* Adds a row to the batch, or returns false if it must begin the next. */
bool reader_add(TableReader *reader, const Datum *values, const bool *nulls);

void reader_forget_batch(TableReader *reader);

#endif
