/*
 * A fitted detector as bytes, and back: all that scoring new rows against it needs.
 *
 * The bytes carry no version or checksum: the caller wraps them. The reader trusts none of them.
 */
#ifndef LOF_MODEL_H
#define LOF_MODEL_H

#include "core/analysis/analysis.h"
#include "core/auto/auto.h"

#define LOF_MODEL_LATEST_VERSION 2
#define LOF_MODEL_LONGEST_NAME 255

/* A field is a run of columns that the user gave as one value. */
typedef struct LofModelFields {
    int32_t count;      /* 0 if every row was NULL */
    int32_t *widths;    /* 0 for an array that was always NULL, which takes one column */
    const char **names; /* UTF-8; empty for a field without one */

    /* Only method auto stores these. To write, NULL means false for every field. */
    bool *ignores_case;
} LofModelFields;

typedef struct LofModel {
    LofOptions options;
    int32_t rows;   /* usable ones */
    int32_t points; /* different ones; 0 if the rows were too few */
    int32_t dims;
    double cut;
    LofModelFields fields;
    bool takes_columns_by_name;
    LofModelFields group_columns; /* whose values name a row's group; their widths are 0 */

    /* One of these. An analysis that was read serves lof_analyse_against(), and nothing else. */
    const LofAnalysis *analysis;
    const LofAutoModel *auto_model;
} LofModel;

/*
 * The size that a model of these rows will have, found without a search. A size up to `limit` may
 * be an overestimate, and rows that differ by rounding noise alone can move it. It leaves blocks in
 * the environment.
 */
size_t lof_model_forecast(LofEnv *env, const LofRows *rows, const LofOptions *options,
                          LofModelFields fields, size_t limit);

/* The oldest that can hold the model. */
static inline int lof_model_version(const LofModel *model)
{
    return model->options.detector == LOF_DETECTOR_AUTO || model->takes_columns_by_name ? 2 : 1;
}

/* To be written, a model with a ranked analysis need not set what the analysis knows. */
size_t lof_model_size(LofEnv *env, const LofModel *model);

/*
 * The next three return NULL if they succeed or the environment fails. Otherwise they name the part
 * of the model that is absent or invalid.
 */
const char *lof_model_write(LofEnv *env, const LofModel *model, void *bytes, size_t size);

/* Checks every value, and sets all but the analysis. */
const char *lof_model_check(LofEnv *env, int version, const void *bytes, size_t size,
                            LofModel *model);

/* Also builds the analysis. The model lives in the environment and borrows nothing. */
const char *lof_model_open(LofEnv *env, int version, const void *bytes, size_t size,
                           LofModel *model);

#endif
