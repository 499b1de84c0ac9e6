#include "core/auto/score.h"

#include "core/auto_checks/checks.h"
#include "core/auto_checks/cloud.h"
#include "core/base/parallel.h"

#define CALIBRATED_ROWS 1024

typedef struct Scoring {
    LofEnv *env;
    const LofAutoModel *model;
    Rows rows;
    double *scores;
    Block blocks[LOF_MAX_THREADS];
} Scoring;

static bool is_in_breadth(const LofAutoModel *model, const Feature *feature)
{
    return feature->is_category ? feature->facet.aspect == LOF_AUTO_VALUE
                                : is_quantity(model, feature);
}

VECTORISED static void run_checks(const LofAutoModel *model, const Block *block, double *worst,
                                  double *breadth)
{
    memset(worst, 0, block->count * sizeof *worst);
    memset(breadth, 0, block->count * sizeof *breadth);
    for (int32_t check = 0; check < check_count(model); check++) {
        double surprises[BLOCK_ROWS];
        lof_check(model, check, block, surprises);
        for (int32_t i = 0; i < block->count; i++)
            worst[i] = LOF_MAX(surprises[i], worst[i]);
        if (check >= first_rule_check(model) || !is_in_breadth(model, &model->features[check]))
            continue;
        for (int32_t i = 0; i < block->count; i++)
            breadth[i] += LOF_MIN(surprises[i], 12);
    }
}

bool lof_score_calibrate(LofEnv *env, LofAutoModel *model, Rows sample)
{
    double worst[CALIBRATED_ROWS];
    double breadth[CALIBRATED_ROWS];
    int32_t count = LOF_MIN(sample.count, CALIBRATED_ROWS);
    Block block;
    if (!lof_block_open(env, model, BLOCK_ROWS, &block))
        return false;

    /* The sample is the model's own, whatever it is to score later. */
    LofAutoModel own = *model;
    own.info.purpose = LOF_AUTO_OWN_ROWS;
    for (int32_t at = 0; at < count; at += BLOCK_ROWS) {
        if (!lof_checkpoint(env))
            return false;
        lof_block_read(model, rows_from(sample, at, BLOCK_ROWS), &block);
        lof_block_take_logs(model, &block);
        run_checks(&own, &block, worst + at, breadth + at);
    }
    double by_chance = 1.0 * (lof_auto_quantile(worst, count, 0.8) - 5);
    model->allowance = LOF_CLAMP(by_chance, 0, FLAGGED);
    model->breadth = lof_tail_fit_upper(breadth, count);
    lof_free(env, block.values);
    return true;
}

/* Surprise that is negative below the middle of a measure, so that it ranks all rows. */
static void judge_measure(const Tail *tail, double *values, int32_t count, double knee,
                          double width)
{
    double surprises[BLOCK_ROWS];
    lof_tail_judge(tail, values, count, surprises);
    lof_temper(surprises, count, knee, width);
    for (int32_t i = 0; i < count; i++)
        values[i] = values[i] > tail->centre ? surprises[i] : -surprises[i] / (1 + surprises[i]);
}

/* Of many sharp checks, one often comes halfway to the threshold by chance, which means little. */
static double muted(double surprise, double power)
{
    double share = LOF_MAX(surprise, 0) / FLAGGED;
    return share < 1 ? FLAGGED * pow(share, power) : surprise;
}

void lof_score_block(const LofAutoModel *model, const Block *block, Verdict *verdicts)
{
    double worst[BLOCK_ROWS];
    double breadth[BLOCK_ROWS];
    double remoteness[BLOCK_ROWS] = {0};
    double isolation[BLOCK_ROWS] = {0};
    run_checks(model, block, worst, breadth);
    judge_measure(&model->breadth, breadth, block->count, 6, 3);
    if (model->cloud.axes > 0) {
        lof_cloud_measure(model, block, remoteness, isolation);
        judge_measure(&model->cloud.remoteness, remoteness, block->count, 6, 3);
        judge_measure(&model->cloud.isolation, isolation, block->count, 8, 4);
    }
    for (int32_t i = 0; i < block->count; i++) {
        Verdict *verdict = &verdicts[i];
        double general = (1 - 0.2) * remoteness[i] + 0.2 * breadth[i];
        verdict->general = 0.8 * (1 + LOF_MAX(general, -1));
        verdict->specific = muted(0.9 * (worst[i] - model->allowance), 3);
        verdict->local = muted(1.0 * isolation[i], 2);
        verdict->score =
            1 + (verdict->specific * verdict->specific + verdict->general * verdict->general +
                 verdict->local * verdict->local) /
                    (FLAGGED * FLAGGED);
    }
}

static void score_blocks(void *job, int worker, int64_t begin, int64_t end)
{
    Scoring *scoring = job;
    const LofAutoModel *model = scoring->model;
    Block *block = &scoring->blocks[worker];
    if (!block->values &&
        !lof_block_open(scoring->env, model, LOF_MIN(scoring->rows.count, BLOCK_ROWS), block))
        return;
    for (int64_t at = begin * BLOCK_ROWS; at < end * BLOCK_ROWS; at += BLOCK_ROWS) {
        Rows rows = rows_from(scoring->rows, at, BLOCK_ROWS);
        Verdict verdicts[BLOCK_ROWS];
        lof_block_read(model, rows, block);
        lof_block_take_logs(model, block);
        lof_score_block(model, block, verdicts);
        for (int32_t i = 0; i < rows.count; i++)
            scoring->scores[row_at(rows, i)] = verdicts[i].score;
    }
}

bool lof_score_rows(LofEnv *env, const LofAutoModel *model, Rows rows, double *scores)
{
    Scoring scoring = {env, model, rows, .scores = scores};
    const Cloud *cloud = &model->cloud;
    double cost = 15.0 * check_count(model) + 0.05 * cloud->layers * LANES * cloud->axes;
    lof_parallel(env, lof_divide_up(rows.count, BLOCK_ROWS), cost * BLOCK_ROWS, score_blocks,
                 &scoring);
    for (int worker = 0; worker < LOF_MIN(env->host.threads, LOF_MAX_THREADS); worker++)
        lof_free(env, scoring.blocks[worker].values);
    return lof_ok(env);
}

bool lof_auto_score(LofEnv *env, const LofAutoModel *model, const LofAutoTable *table,
                    double *scores)
{
    return lof_score_rows(env, model, all_rows(table), scores);
}
