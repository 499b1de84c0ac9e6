/*
 * A detector learns from some rows, scores those or new ones, says why, and is stored as a model.
 * The SQL functions know no more of one than this.
 */
#ifndef LOF_PG_DETECTOR_H
#define LOF_PG_DETECTOR_H

#include "pg/runtime/compat.h"

#include "core/model/model.h"
#include "pg/input/collect.h"
#include "pg/output/explanation.h"

/* A detector's verdicts on some rows. It lives in the current context and in its environment. */
typedef struct Scoring {
    const struct Detector *detector;
    LofEnv *env;
    Features *features;
    int32 first; /* of the features' rows that it covers. Its own rows count from there. */
    int32 count;
    const LofModel *model;   /* that the rows were scored against, or NULL */
    struct Scoring *history; /* of the reference that they were scored against, or NULL */
    LofCounts counts;
    double cut; /* a higher score is flagged; set by rank() */
} Scoring;

/* Takes the model of a group that stands alone, which its code in the features' groups names. */
typedef struct GroupModels {
    void (*take)(void *arg, int32 group, Datum model);
    void *arg;
} GroupModels;

/* These raise errors, and give the call's warnings. */
typedef struct Detector {
    /* Scores rows among themselves, or against `history` unless that is NULL. */
    Scoring *(*score)(LofEnv *env, Features *rows, Features *history, CallState *call_state);
    Scoring *(*predict)(LofEnv *env, Features *rows, const LofModel *model, CallState *call_state);

    /*
     * Completes a model that has its options and columns, and returns it as a value of type
     * lof_model. If the rows have groups, it is the model for those that get none of their own.
     */
    Datum (*fit)(LofEnv *env, Features *rows, LofModel model, const GroupModels *group_models,
                 CallState *call_state);

    /* Writes each row's score, or NaN where it has none. */
    void (*copy_scores)(const Scoring *scoring, double *scores);

    /* Sets the cut and the ranks, which the last two need. */
    void (*rank)(Scoring *scoring);
    void (*copy_details)(const Scoring *scoring, int32 first, int32 count, LofDetail *details);

    /* For a row that has a score. It allocates in the current context. */
    Explanation (*explain)(const Scoring *scoring, int32 row);

    /* Writes the causes that explain() would give some rows, at less cost. */
    void (*find_causes)(const Scoring *scoring, const int32 *rows, int32 count, Cause *causes);

    /* For a detector that scores all groups together: the rows of one, to be ranked. Else NULL. */
    Scoring *(*part)(const Scoring *whole, int32 first, int32 count);
} Detector;

const Detector *detector_for(const LofOptions *options);

/* Scores rows among themselves, under their own options. */
static inline Scoring *score_rows(LofEnv *env, Features *rows, CallState *call_state)
{
    return detector_for(&rows->options)->score(env, rows, NULL, call_state);
}

static inline LofDetail scoring_detail(const Scoring *scoring, int32 row)
{
    LofDetail detail;

    scoring->detector->copy_details(scoring, row, 1, &detail);
    return detail;
}

/* A new array in the scoring's environment. */
double *scoring_scores(const Scoring *scoring);

/* The columns of a row, under the names that its model gives those that have none. */
FeatureColumn *scoring_columns(const Scoring *scoring, int32 row);

#endif
