#include "pg/detectors/neighbor_detector.h"

#include "pg/detectors/neighbor_cause.h"
#include "pg/detectors/neighbor_reason.h"
#include "pg/model/model_value.h"
#include "pg/options/options.h"
#include "pg/runtime/host.h"

typedef struct NeighborScoring {
    Scoring scoring;
    LofAnalysis *analysis;
} NeighborScoring;

LofAnalysis *neighbor_analysis(const Scoring *scoring)
{
    return ((const NeighborScoring *) scoring)->analysis;
}

static Scoring *wrap(LofEnv *env, Features *rows, LofAnalysis *analysis)
{
    NeighborScoring *result = palloc(sizeof(NeighborScoring));

    host_check(env);
    *result = (NeighborScoring){
        {&neighbor_detector, env, rows, .count = rows->rows.count, .counts = lof_counts(analysis)},
        analysis};
    return &result->scoring;
}

static Scoring *score_new_rows(LofEnv *env, Features *rows, const LofAnalysis *history,
                               CallState *call_state)
{
    Scoring *scoring =
        wrap(env, rows, lof_analyse_against(env, history, features_rows_as_held(rows)));

    if (scoring->counts.missing > 0)
        call_warn_missing(call_state, scoring->counts.missing, rows->rows.count);
    if (scoring->counts.too_few && scoring->counts.usable > 0)
        call_warn_too_few(call_state, lof_counts(history).usable, &rows->options);
    return scoring;
}

static Scoring *score(LofEnv *env, Features *rows, Features *history, CallState *call_state)
{
    if (history)
        options_check_method_use(&history->options, "for new rows");

    Features *known = history ? history : rows;
    Scoring *own = wrap(env, known,
                        (known->is_expendable ? lof_analyse_in_place : lof_analyse)(
                            env, features_rows_as_held(known), &known->options));

    features_warn(known, own->counts, call_state);
    if (!history)
        return own;

    Scoring *scoring = score_new_rows(env, rows, neighbor_analysis(own), call_state);

    scoring->history = own;
    return scoring;
}

static Scoring *predict(LofEnv *env, Features *rows, const LofModel *model, CallState *call_state)
{
    Scoring *scoring = score_new_rows(env, rows, model->analysis, call_state);

    scoring->model = model;
    return scoring;
}

static void rank(Scoring *scoring)
{
    if (scoring->history)
        rank(scoring->history);
    lof_rank_rows(scoring->env, neighbor_analysis(scoring));
    host_check(scoring->env);
    scoring->cut = lof_cut(neighbor_analysis(scoring));
}

static Datum fit(LofEnv *env, Features *rows, LofModel model,
                 const GroupModels *group_models pg_attribute_unused(), CallState *call_state)
{
    options_check_method_use(&rows->options, "for models");
    model_value_check_forecast(env, features_rows(rows), &rows->options, model.fields);

    Scoring *scoring = score(env, rows, NULL, call_state);

    rank(scoring);
    model.analysis = neighbor_analysis(scoring);
    return model_value_create(env, &model);
}

static void copy_scores(const Scoring *scoring, double *scores)
{
    lof_row_scores(scoring->env, neighbor_analysis(scoring), scores);
    host_check(scoring->env);
}

static void copy_details(const Scoring *scoring, int32 first, int32 count, LofDetail *details)
{
    if (count == 1) {
        *details = lof_row_detail(neighbor_analysis(scoring), first);
        return;
    }
    lof_row_details(scoring->env, neighbor_analysis(scoring), first, count, details);
    host_check(scoring->env);
}

const Detector neighbor_detector = {
    score, predict, fit, copy_scores, rank, copy_details, neighbor_reason, neighbor_causes, NULL};
