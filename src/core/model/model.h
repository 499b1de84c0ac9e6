/*
 * A ranked analysis as bytes, and back: all that scoring new rows against it needs.
 *
 * The bytes carry no version or checksum: the caller wraps them. The reader trusts none of them.
 */
#ifndef LOF_MODEL_H
#define LOF_MODEL_H

#include "core/analysis/analysis.h"

#define LOF_MODEL_VERSION 1
#define LOF_MODEL_LONGEST_NAME 255

/* A field is a run of columns that the user gave as one value. */
typedef struct LofModelFields {
    int32_t count;      /* 0 if every row was NULL */
    int32_t *widths;    /* 0 for an array that was always NULL, which takes one column */
    const char **names; /* UTF-8; empty for a field without one */
} LofModelFields;

typedef struct LofModel {
    LofOptions options;
    int32_t rows;   /* usable ones */
    int32_t points; /* different ones; 0 if the rows were too few */
    int32_t dims;
    double cut;
    LofModelFields fields;

    /* A reference for lof_analyse_against(), and for nothing else. It has one row for each point.
     */
    const LofAnalysis *analysis;
} LofModel;

/*
 * The size that a model of these rows will have, found without a search. A size up to `limit` may
 * be an overestimate, and rows that differ by rounding noise alone can move it. It leaves blocks in
 * the environment.
 */
size_t lof_model_forecast(LofEnv *env, const LofRows *rows, const LofOptions *options,
                          LofModelFields fields, size_t limit);

size_t lof_model_size(LofEnv *env, const LofAnalysis *analysis, LofModelFields fields);

/*
 * The next three return NULL if they succeed or the environment fails. Otherwise they name the part
 * of the model that is absent or invalid.
 */
const char *lof_model_write(LofEnv *env, const LofAnalysis *analysis, LofModelFields fields,
                            void *bytes, size_t size);

/* Checks every value, and sets all but the analysis. It takes memory for the fields alone. */
const char *lof_model_check(LofEnv *env, const void *bytes, size_t size, LofModel *model);

/* Also builds the analysis, which lives in the environment and borrows nothing. */
const char *lof_model_open(LofEnv *env, const void *bytes, size_t size, LofModel *model);

#endif
