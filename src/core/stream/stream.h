/*
 * Scores each row of a stream among the rows just before it, as lof_analyse() would score it in
 * that window. Neighbours are kept from one row to the next.
 */
#ifndef LOF_STREAM_H
#define LOF_STREAM_H

#include "core/base/env.h"
#include "core/base/options.h"

typedef struct LofStream {
    LofOptions options;
    int32_t history; /* rows before the newest in a full window; below LOF_MAX_ROWS */

    /* The rest starts zeroed. */
    struct LofIncrementalIndex *index;
    int64_t misses;
} LofStream;

typedef struct LofStreamScore {
    double score; /* NaN if the row has none */
    bool is_missing;
    LofCounts counts; /* of its window */
} LofStreamScore;

/*
 * Scores the last row of a window. Call it for each row in turn, with that row and as many before
 * it as the history allows. The rows may move between calls, and gain columns.
 *
 * The stream lives in the environment, which must serve nothing else meanwhile.
 */
bool lof_stream_score(LofEnv *env, LofStream *stream, const LofRows *window,
                      LofStreamScore *result);

#endif
