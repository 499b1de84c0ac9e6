/*
 * The driver of window functions that score a whole partition: it reads the rows once, forwards,
 * on the first row's call, and leaves a look-up for the other calls.
 *
 * Declare such a function with SUPPORT lof_window_support, which refuses a narrower frame.
 */
#ifndef LOF_PG_WINDOW_H
#define LOF_PG_WINDOW_H

#include "pg/runtime/compat.h"

#include "windowapi.h"

#include "core/base/env.h"
#include "pg/input/collect.h"
#include "pg/options/options.h"

#define MAX_ROW_ARGUMENTS 2

typedef struct Partition {
    MemoryContext context; /* freed at the partition's end */
    LofEnv *env;           /* released with the context */
    CallState *call_state;
    int32 count;
    int32 rows_read;
    const NullableDatum *args; /* at the first row; set only for those after the row arguments */
    WindowObject window;
    struct WindowCall *call;
} Partition;

typedef struct WindowFunction {
    const char *name;

    /* How many leading arguments differ from row to row. The others must not. */
    int row_arguments;

    /* Runs in the partition's context, and returns whatever the look-ups need. */
    void *(*compute)(Partition *partition);

    AutoUse auto_use;
} WindowFunction;

/* The result of compute() for the current partition, and the current row's position in it. */
void *window_result(FunctionCallInfo fcinfo, const WindowFunction *function, int32 *row);

/*
 * Fetches the next row's row arguments, or returns false after the last. From the first call to
 * the one that returns false, the current context is a scratch context that each call resets.
 */
bool partition_next_row(Partition *partition, NullableDatum *row_args);

/*
 * For a function that scores each row as it comes, declared with SUPPORT lof_stream_support. Its
 * compute() only prepares, and gets no `count`.
 */
void *window_stream_state(FunctionCallInfo fcinfo, const WindowFunction *function);

/* Fetches the current row's row arguments, and lets the executor free the rows before it. */
void partition_current_row(Partition *partition, NullableDatum *row_args);
bool partition_is_at_last_row(const Partition *partition);

/* The type of a row argument that holds features, kept for the call site. */
FeatureType *partition_feature_type(Partition *partition, int argument);

/* The options among the function's arguments. */
LofOptions partition_options(const Partition *partition, bool features_are_row);

/* What an argument is written as, for its type and collation. */
const Node *partition_expression(const Partition *partition, int argument);

/* The function's SQL arguments, by name. */
const Signature *partition_signature(const Partition *partition);

/* Reads the whole partition of a function whose one row argument is its features. */
Features *partition_collect(Partition *partition);

/*
 * Raises the core's error, if any, and frees its memory and the features' matrix, which other calls
 * in the query may need before this partition ends.
 */
void partition_release(Partition *partition, Features *features);

/* Looks up a score in an array that has NaN for NULL. */
Datum window_score(FunctionCallInfo fcinfo, const WindowFunction *function);

/* The current row's result, for a function that returns a named composite type. */
Datum window_record(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

#endif
