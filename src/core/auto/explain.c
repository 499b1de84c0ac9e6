/* From a row's checks to its evidence, and the influence of each column. */
#include "core/auto/evidence.h"
#include "core/auto/score.h"
#include "core/auto/slips.h"
#include "core/auto/suspects.h"
#include "core/auto_checks/checks.h"
#include "core/auto_checks/cloud.h"

/* One check's account is preferred to the whole row's while it is at least this share as strong. */
#define SPECIFIC_ENOUGH 0.7

/* Surprises: of a value that is surely outside its usual range, and of one not worth a word. */
#define OUT_OF_RANGE 4.5
#define NEGLIGIBLE 0.1

#define LEAST_RATIO 1.5 /* to the usual distance, that sets a row below NOTABLE_SCORE apart */

static void add_influence(double *influence, LofAutoFacet facet, double amount)
{
    if (facet.column != LOF_AUTO_GROUP_COLUMN)
        influence[facet.column] += amount;
    if (facet.aspect == LOF_AUTO_SPAN)
        influence[facet.since] += amount / 2;
}

static void explain_by_check(Inquiry *inquiry, double worst, LofAutoEvidence *evidence,
                             double *influence)
{
    const LofAutoModel *model = inquiry->model;
    lof_suspects_find(inquiry, worst);
    int32_t f = inquiry->suspects[0].feature;
    lof_evidence_describe(inquiry, &inquiry->suspects[0], evidence);
    if (evidence->score > NOTABLE_SCORE && !model->features[f].is_category &&
        !isnan(value_in(inquiry, f)))
        lof_slip_find(inquiry, evidence);
    if (inquiry->suspects[0].feature != f)
        lof_evidence_describe(inquiry, &inquiry->suspects[0], evidence);

    double lead = inquiry->suspects[0].relief + 1;
    for (int32_t s = 0; s < inquiry->suspect_count; s++) {
        double share = (inquiry->suspects[s].relief + 1) / lead;
        add_influence(influence, model->features[inquiry->suspects[s].feature].facet,
                      share * share);
    }
    for (int32_t c = 0; c < evidence->condition_count; c++)
        add_influence(influence, evidence->conditions[c].facet, 0.2 / evidence->condition_count);
    for (int32_t r = 0; r < evidence->related_count; r++)
        add_influence(influence, evidence->related[r], 0.2 / evidence->related_count);
}

static int32_t position_of_largest(const double *values, int32_t count)
{
    int32_t largest = 0;
    for (int32_t i = 1; i < count; i++)
        largest = values[i] > values[largest] ? i : largest;
    return largest;
}

static void explain_by_cloud(Inquiry *inquiry, const Cloud *cloud, LofAutoEvidence *evidence,
                             double *influence)
{
    const LofAutoModel *model = inquiry->model;
    double measure;
    lof_cloud_measure(model, cloud, &inquiry->block, true, &measure);
    double ratio = cloud->is_local ? measure : measure / LOF_MAX(cloud->tail.centre, 0.01);
    if (ratio < LEAST_RATIO && evidence->score < NOTABLE_SCORE)
        return;
    evidence->kind = LOF_AUTO_ISOLATED;
    evidence->ratio = LOF_CLAMP(ratio, 1, HUGE_NUMBER);
    evidence->peers = model->info.row_count - own_count(model);

    double *shares = inquiry->surprises;
    lof_cloud_attribute(model, cloud, &inquiry->block, shares);
    for (int32_t f = 0; f < model->feature_count; f++)
        add_influence(influence, model->features[f].facet, shares[f]);
    int32_t lead = position_of_largest(shares, model->feature_count);
    double least = shares[lead] / 4;
    evidence->facet = model->features[lead].facet;
    evidence->value = lof_evidence_value(inquiry, lead);
    for (int32_t f = lead; evidence->related_count < 3;) {
        shares[f] = 0;
        f = position_of_largest(shares, model->feature_count);
        if (!(shares[f] > least))
            break;
        evidence->related[evidence->related_count++] = model->features[f].facet;
    }
}

static void share_out(double *influence, int32_t count, int32_t lead)
{
    double total = 0;
    influence[lead] = LOF_MAX(influence[lead], TINY_NUMBER);
    for (int32_t c = 0; c < count; c++) {
        if (c != lead)
            influence[c] = LOF_MIN(influence[c], 0.9 * influence[lead]);
        total += influence[c];
    }
    for (int32_t c = 0; c < count; c++)
        influence[c] /= total;
}

static void explain(Inquiry *inquiry, LofAutoEvidence *evidence, double *influence)
{
    const LofAutoModel *model = inquiry->model;
    double *surprises = inquiry->surprises;
    int32_t specific = check_count(model);
    lof_block_read(model, (Rows){inquiry->table, NULL, inquiry->row, 1}, &inquiry->block);
    lof_block_take_logs(model, &inquiry->block);
    double worst = 0;
    for (int32_t check = 0; check < specific; check++) {
        lof_check(model, check, &inquiry->block, &surprises[check]);
        worst = LOF_MAX(surprises[check], worst);
    }
    Verdict verdict;
    lof_score_block(model, &inquiry->block, &verdict);
    evidence->score = verdict.score;

    const Cloud *cloud = verdict.local > verdict.general ? &model->local : &model->wide;
    double whole = cloud->axes > 0 ? LOF_MAX(verdict.general, verdict.local) : 0;
    if (worst > LOF_CLAMP(SPECIFIC_ENOUGH * whole, whole > 0 ? OUT_OF_RANGE : NEGLIGIBLE, FLAGGED))
        explain_by_check(inquiry, worst, evidence, influence);
    else if (whole > 0)
        explain_by_cloud(inquiry, cloud, evidence, influence);
    if (evidence->kind == LOF_AUTO_NOTHING || evidence->facet.column == LOF_AUTO_GROUP_COLUMN) {
        evidence->kind = LOF_AUTO_NOTHING;
        memset(influence, 0, model->info.column_count * sizeof *influence);
    } else {
        share_out(influence, model->info.column_count, evidence->facet.column);
    }
}

bool lof_auto_explain(LofEnv *env, const LofAutoModel *model, const LofAutoTable *table,
                      int32_t row, LofAutoEvidence *evidence, double *influence)
{
    size_t columns = model->info.column_count;
    Inquiry inquiry = {model, table, row,
                       .surprises = LOF_NEW_ZEROED(env, double, check_count(model) + columns)};
    if (!lof_block_open(env, model, MOST_TRIALS, &inquiry.block))
        return false;
    double *shares = inquiry.surprises + check_count(model);
    *evidence =
        (LofAutoEvidence){.value.number = NAN, .usual.number = NAN, .low = NAN, .high = NAN};
    explain(&inquiry, evidence, shares);
    if (influence)
        memcpy(influence, shares, columns * sizeof *influence);
    lof_free(env, inquiry.block.values);
    lof_free(env, inquiry.surprises);
    return true;
}
