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

VECTORISED static void run_checks(const LofAutoModel *model, const Block *block,
                                  const double *support, double *worst, double *breadth)
{
    memset(worst, 0, block->count * sizeof *worst);
    memset(breadth, 0, block->count * sizeof *breadth);
    for (int32_t check = 0; check < check_count(model); check++) {
        double surprises[BLOCK_ROWS];
        lof_check(model, check, block, surprises);
        int32_t rule = check - first_rule_check(model);
        for (int32_t i = 0; support && rule >= 0 && rule < model->rule_count &&
                            model->rules[rule].is_loose && i < block->count;
             i++)
            surprises[i] *= support[i];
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
        run_checks(&own, &block, NULL, worst + at, breadth + at);
    }
    double by_chance = 1.5 * (lof_auto_quantile(worst, count, 0.8) - 5);
    model->allowance = LOF_CLAMP(by_chance, 0, FLAGGED);
    model->breadth = lof_tail_fit_upper(breadth, count);
    lof_free(env, block.values);
    return true;
}

/* Surprise that falls to -1 below the middle of a measure, so that it ranks all rows. */
static void judge_measure(const Tail *tail, double weight, double *values, int32_t count)
{
    double surprises[BLOCK_ROWS];
    lof_tail_judge(tail, values, count, surprises);
    for (int32_t i = 0; i < count; i++)
        values[i] =
            weight * (values[i] > tail->centre ? surprises[i] : -surprises[i] / (1 + surprises[i]));
}

static void judge_cloud(const LofAutoModel *model, const Cloud *cloud, double weight,
                        const Block *block, double *surprises)
{
    if (cloud->axes == 0)
        return;
    lof_cloud_measure(model, cloud, block, surprises);
    judge_measure(&cloud->tail, weight, surprises, block->count);
}

/* Isolation tells much where clusters are clean, and little where many rows have some. */
static double trust_in_isolation(const Cloud *local)
{
    double raggedness = local->tail.above.anchor / LOF_MAX(local->tail.centre, 0.5);
    return sqrt(0.56 / LOF_MAX(raggedness, 0.2));
}

/* Of many sharp checks, one often comes near the threshold by chance, which means little. */
static double muted(double surprise)
{
    double share = LOF_CLAMP(surprise / FLAGGED, 0, 1);
    for (int doubling = 0; doubling < 4; doubling++)
        share *= share;
    return share * surprise;
}

void lof_score_block(const LofAutoModel *model, const Block *block, Verdict *verdicts)
{
    int32_t count = block->count;
    double worst[BLOCK_ROWS];
    double breadth[BLOCK_ROWS];
    double general[BLOCK_ROWS];
    double local[BLOCK_ROWS] = {0};
    judge_cloud(model, &model->local, trust_in_isolation(&model->local), block, local);
    lof_temper(local, count, 6.5, 6);
    double support[BLOCK_ROWS];
    for (int32_t i = 0; i < count; i++)
        support[i] = 0.65 + 0.5 * LOF_CLAMP(local[i] / 5, 0, 1);
    run_checks(model, block, model->local.axes > 0 ? support : NULL, worst, breadth);
    judge_measure(&model->breadth, 1, breadth, count);
    lof_temper(breadth, count, 6, 3);
    memcpy(general, worst, count * sizeof *general);
    judge_cloud(model, &model->wide, 0.8, block, general);
    lof_temper(general, count, 5.5, 2);

    /* Against a reference, which holds no outliers, isolation ranks well at every level. */
    double local_share = own_count(model) ? 0 : 0.2;
    for (int32_t i = 0; i < count; i++) {
        Verdict verdict = {.specific = muted(worst[i] - model->allowance),
                           .general = 1 + (1 - 0.1) * general[i] + 0.1 * breadth[i] +
                                      local_share * local[i],
                           .local = 1.2 * LOF_MAX(local[i] - 3, 0)};
        verdict.general = LOF_MAX(verdict.general, 0);
        double squares = verdict.specific * verdict.specific + verdict.general * verdict.general +
                         verdict.local * verdict.local;
        verdict.score = 1 + LOF_MIN(squares, HUGE_NUMBER) / (FLAGGED * FLAGGED);
        verdicts[i] = verdict;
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
    double cost = 15.0 * check_count(model) + cloud_cost(&model->wide) + cloud_cost(&model->local);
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
