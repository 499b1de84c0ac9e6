#include "pg/detectors/auto_detector.h"

#include <math.h>

#include "miscadmin.h"

#include "core/base/parallel.h"
#include "core/score/ranking.h"
#include "pg/detectors/auto_cause.h"
#include "pg/detectors/auto_reason.h"
#include "pg/detectors/auto_table.h"
#include "pg/detectors/wide_vector.h"
#include "pg/model/model_value.h"
#include "pg/runtime/host.h"

#define ORDINARY_SCORE 1
#define EXPLAINING_COST_PER_VALUE 1000 /* nanoseconds */

typedef struct AutoScoring {
    Scoring scoring;
    const LofAutoTable *table;
    LofAutoModels models;
    double *scores;   /* of all the table's rows, with NaN for none */
    bool has_own_cut; /* rather than that of its history */
    LofRanking ranking;
} AutoScoring;

static const AutoScoring *as_auto(const Scoring *scoring)
{
    return (const AutoScoring *) scoring;
}

static LofCutRule cut_rule(const LofOptions *options)
{
    return (LofCutRule){options->threshold, options->contamination, ORDINARY_SCORE};
}

static LofCalibration calibration_at(double cut)
{
    return (LofCalibration){ORDINARY_SCORE, cut};
}

static LofCounts count_rows(const double *scores, int32 count, bool has_history)
{
    LofCounts counts = {.usable = count, .too_few = !has_history};

    for (int32 row = 0; has_history && row < count; row++)
        counts.missing += isnan(scores[row]) != 0;
    counts.usable -= counts.missing;
    return counts;
}

/* A gap in a column that is left out is none. */
static bool lacks_a_number(const Features *rows, const LofAutoTable *table,
                           const LofAutoInfo *fitted, int32 row)
{
    for (int32 i = 0; i < table->column_count; i++) {
        const LofAutoColumn *column = &table->columns[i];
        bool counts = column->type != LOF_AUTO_CATEGORY && !rows->left_out[i] &&
                      lof_auto_is_used(fitted->columns[i].use);

        for (int32 j = 0; counts && j < column->width; j++)
            if (isnan(column->numbers[row * column->stride + j]))
                return true;
    }
    return false;
}

static AutoScoring *score_table(LofEnv *env, Features *rows, LofAutoModels models)
{
    LofAutoTable *table = auto_table_of(rows);
    const LofAutoInfo *fitted = lof_auto_info(models.pooled);
    bool has_history = fitted->row_count > 0;
    bool has_columns = table->column_count == fitted->column_count && table->column_count > 0;
    bool skips = rows->options.missing == LOF_MISSING_SKIP;
    double *scores = LOF_NEW(env, double, table->row_count);
    AutoScoring *result = palloc(sizeof(AutoScoring));

    if (scores && has_history && has_columns) {
        auto_table_follow(table, rows->type, fitted);
        lof_auto_score_groups(env, &models, table, scores);
    }
    host_check(env);
    for (int32 row = 0; row < table->row_count; row++) {
        CHECK_FOR_INTERRUPTS();
        if (!has_history || !has_columns || (skips && lacks_a_number(rows, table, fitted, row)))
            scores[row] = NAN;
    }
    *result = (AutoScoring){{&auto_detector, env, rows, .count = table->row_count,
                             .counts = count_rows(scores, table->row_count, has_history)},
                            table,
                            models,
                            .scores = scores};
    return result;
}

static Scoring *warn(AutoScoring *result, CallState *call_state)
{
    Scoring *scoring = &result->scoring;

    if (scoring->counts.missing > 0)
        call_warn_missing(call_state, scoring->counts.missing, scoring->count);
    if (scoring->counts.too_few)
        call_warn_no_history(call_state);
    return scoring;
}

/* Rows without a score are left out, and get no rank. */
static void rank(Scoring *scoring)
{
    AutoScoring *self = (AutoScoring *) scoring;
    LofEnv *env = scoring->env;
    const double *scores = self->scores + scoring->first;
    LofCutRule rule = cut_rule(&scoring->features->options);
    int32 *weights = NULL;

    if (self->has_own_cut)
        self->ranking.calibration = calibration_at(rule.threshold);
    if (scoring->counts.missing > 0) {
        double *zeroed = LOF_NEW(env, double, scoring->count);

        weights = LOF_NEW(env, int32, scoring->count);
        host_check(env);
        for (int32 row = 0; row < scoring->count; row++) {
            weights[row] = !isnan(scores[row]);
            zeroed[row] = weights[row] ? scores[row] : 0;
        }
        scores = zeroed;
    }
    if (scoring->counts.usable > 0 && !scoring->counts.too_few)
        lof_ranking_compute(env, &self->ranking, scores, weights, scoring->count,
                            self->has_own_cut ? &rule : NULL);
    host_check(env);
    scoring->cut = self->ranking.calibration.cut;
}

static LofAutoModels fit_models(LofEnv *env, Features *rows, LofAutoPurpose purpose)
{
    static const char *const reasons[] = {[LOF_AUTO_CONSTANT] = "constant",
                                          [LOF_AUTO_COUNTER] = "a counter",
                                          [LOF_AUTO_NEARLY_UNIQUE] = "nearly unique"};
    const LofAutoTable *table = auto_table_of(rows);
    const LofAutoModels *models = lof_auto_fit_groups(env, table, purpose);

    host_check(env);
    for (int32 i = 0; i < table->column_count; i++)
        if (!rows->left_out[i])
            rows->left_out[i] = reasons[lof_auto_info(models->pooled)->columns[i].use];
    return *models;
}

static AutoScoring *score_own_rows(LofEnv *env, Features *rows)
{
    AutoScoring *result = score_table(env, rows, fit_models(env, rows, LOF_AUTO_OWN_ROWS));

    result->has_own_cut = true;
    return result;
}

/* A share to flag is taken of the history's own scores, over all its groups. */
static double cut_for_new_rows(LofEnv *env, Features *history)
{
    if (history->options.contamination == 0)
        return history->options.threshold * LOF_TIE;

    Features rows = *history; /* with its own list of what is left out */

    rows.left_out = palloc0(history->type->count * sizeof(char *));

    Scoring *own = &score_own_rows(env, &rows)->scoring;

    rank(own);
    return own->cut;
}

static Scoring *score(LofEnv *env, Features *rows, Features *history, CallState *call_state)
{
    if (!history)
        return warn(score_own_rows(env, rows), call_state);

    LofAutoModels models = fit_models(env, history, LOF_AUTO_NEW_ROWS);
    AutoScoring *result = score_table(env, rows, models);

    result->ranking.calibration = calibration_at(cut_for_new_rows(env, history));
    return warn(result, call_state);
}

static Scoring *predict(LofEnv *env, Features *rows, const LofModel *model, CallState *call_state)
{
    AutoScoring *result = score_table(env, rows, (LofAutoModels){.pooled = model->auto_model});

    result->scoring.model = model;
    result->ranking.calibration = calibration_at(model->cut);
    return warn(result, call_state);
}

static Datum store(LofEnv *env, LofModel model, const LofAutoModel *fitted)
{
    model.auto_model = fitted;
    model.rows = lof_auto_info(fitted)->row_count;
    return model_value_create(env, &model);
}

static int by_code(const void *a, const void *b)
{
    return ((const LofAutoGroup *) a)->code - ((const LofAutoGroup *) b)->code;
}

static Datum fit(LofEnv *env, Features *rows, LofModel model, const GroupModels *group_models,
                 CallState *call_state pg_attribute_unused())
{
    LofAutoModels models = fit_models(env, rows, LOF_AUTO_NEW_ROWS);
    LofModel of_group;

    model.cut = cut_for_new_rows(env, rows);
    of_group = model;
    of_group.group_columns.count = 0;
    if (models.group_count > 0)
        qsort(models.groups, models.group_count, sizeof(LofAutoGroup), by_code);
    for (int32 i = 0; i < models.group_count; i++)
        group_models->take(group_models->arg, models.groups[i].code,
                           store(env, of_group, models.groups[i].model));
    return store(env, model, models.pooled);
}

static Scoring *part(const Scoring *whole, int32 first, int32 count)
{
    AutoScoring *result = LOF_NEW(whole->env, AutoScoring, 1);

    host_check(whole->env);
    *result = *as_auto(whole);
    result->scoring.first = first;
    result->scoring.count = count;
    result->scoring.counts = count_rows(result->scores + first, count, !whole->counts.too_few);
    return &result->scoring;
}

static void copy_scores(const Scoring *scoring, double *scores)
{
    memcpy(scores, as_auto(scoring)->scores + scoring->first, scoring->count * sizeof(double));
}

static const LofAutoModel *model_of(const AutoScoring *self, int32 row)
{
    return lof_auto_model_of(&self->models, self->table, self->scoring.first + row);
}

/* The rows of a part are all in one group. */
static void copy_details(const Scoring *scoring, int32 first, int32 count, LofDetail *details)
{
    const AutoScoring *self = as_auto(scoring);
    LofCalibration calibration = self->ranking.calibration;
    LofRowStatus status =
        lof_auto_info(model_of(self, first))->is_pooled ? LOF_ROW_POOLED : LOF_ROW_OK;

    for (int32 row = first; row < first + count; row++) {
        double score = self->scores[scoring->first + row];

        if (isnan(score))
            *details++ =
                (LofDetail){.status = scoring->counts.too_few ? LOF_ROW_TOO_FEW : LOF_ROW_MISSING};
        else
            *details++ = (LofDetail){.score = score,
                                     .lrd = NAN,
                                     .probability = lof_outlier_probability(calibration, score),
                                     .rank = self->ranking.ranks[row],
                                     .is_outlier = score > calibration.cut,
                                     .status = status};
    }
}

static Explanation explain(const Scoring *scoring, int32 row)
{
    const AutoScoring *self = as_auto(scoring);
    const LofAutoModel *model = model_of(self, row);
    const LofAutoInfo *fitted = lof_auto_info(model);
    const FeatureColumn *columns = scoring_columns(scoring, row);
    const Groups *groups = scoring->features->groups;
    AutoColumns named = {palloc(fitted->column_count * sizeof(FeatureColumn)),
                         groups ? groups->name : "the group"};
    double *influence = palloc(fitted->column_count * sizeof(double));
    Explanation why = {scoring_detail(scoring, row),
                       .shares = palloc(fitted->column_count * sizeof(Share))};
    LofAutoEvidence evidence;

    lof_auto_explain(scoring->env, model, self->table, scoring->first + row, &evidence, influence);
    host_check(scoring->env);
    for (int32 i = 0; i < fitted->column_count; columns += fitted->columns[i++].width) {
        Share share = {*columns, influence[i]};

        named.firsts[i] = *columns;
        share.column.is_element = false;
        if (lof_auto_is_used(fitted->columns[i].use))
            why.shares[why.share_count++] = share;
    }
    for (int32 i = 0; evidence.kind == LOF_AUTO_NOTHING && i < why.share_count; i++)
        why.shares[i].share = 1.0 / why.share_count;
    why.cause = auto_cause(&evidence, influence, self->table, scoring->first + row);
    why.words = auto_cause_words(&evidence, &why.cause, &named);
    why.reason = why.cause.key.subject.element == WHOLE_VECTOR ? vector_reason(&why)
                                                               : auto_reason(&evidence, &named);
    return why;
}

typedef struct CauseJob {
    const AutoScoring *self;
    const int32 *rows;
    Cause *causes;
} CauseJob;

static void find_some_causes(void *arg, int worker pg_attribute_unused(), int64_t begin,
                             int64_t end)
{
    const CauseJob *job = arg;
    const AutoScoring *self = job->self;
    double *influence = LOF_NEW(self->scoring.env, double, self->table->column_count);
    LofAutoEvidence evidence;

    for (int64 i = begin; influence && i < end; i++) {
        int32 row = self->scoring.first + job->rows[i];

        if (lof_auto_explain(self->scoring.env, model_of(self, job->rows[i]), self->table, row,
                             &evidence, influence))
            job->causes[i] = auto_cause(&evidence, influence, self->table, row);
    }
    lof_free(self->scoring.env, influence);
}

static void find_causes(const Scoring *scoring, const int32 *rows, int32 count, Cause *causes)
{
    lof_parallel(scoring->env, count,
                 (double) EXPLAINING_COST_PER_VALUE * scoring->features->rows.dims,
                 find_some_causes, &(CauseJob){as_auto(scoring), rows, causes});
    host_check(scoring->env);
}

const Detector auto_detector = {score,        predict, fit,         copy_scores, rank,
                                copy_details, explain, find_causes, part};
