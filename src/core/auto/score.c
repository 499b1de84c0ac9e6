#include "core/auto/score.h"

#include "core/auto_checks/checks.h"
#include "core/auto_checks/cloud.h"
#include "core/auto_checks/points.h"
#include "core/base/parallel.h"

#define BY_CHANCE_QUANTILE 0.8 /* of the rows' worst surprises */
#define BY_CHANCE 5            /* what that is in a table of a few columns */
#define USUAL_RAGGEDNESS 0.56  /* of isolation: how far its tail begins, over its median */
#define REMOTENESS_WEIGHT 0.9
#define ISOLATION_WEIGHT 1.55
#define ORDINARY_ISOLATION 3.3 /* the surprise that it must pass to count */
#define FULL_SUPPORT 6.5       /* the surprise at which a cloud agrees in full */
#define DILUTING_AXES 96.0     /* among which one far number hardly shows */
#define REMOTENESS_KNEE 3.5    /* the surprise from which it is tempered */
#define CALIBRATED_ROWS 1024

typedef struct Scoring {
    LofEnv *env;
    const LofAutoModel *model;
    Rows rows;
    double *scores;
    Block blocks[LOF_MAX_THREADS];
} Scoring;

/* For each row, the worst surprise of each sort of check, and the sum of its features' own. */
typedef struct Surprises {
    double far[BLOCK_ROWS];   /* a number by itself */
    double loose[BLOCK_ROWS]; /* a loose rule */
    double firm[BLOCK_ROWS];  /* any other */
    double breadth[BLOCK_ROWS];
} Surprises;

LOF_INLINE void raise_to(double *worst, const double *surprises, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        worst[i] = LOF_MAX(surprises[i], worst[i]);
}

LOF_INLINE void add_feature(const LofAutoModel *model, int32_t f, const Block *block,
                            const double *surprises, Surprises *found)
{
    const Feature *feature = &model->features[f];
    const double *values = values_of(block, f);
    bool is_amount = is_quantity(model, feature);
    raise_to(is_amount ? found->far : found->firm, surprises, block->count);
    if (!is_amount && !(feature->is_category && feature->facet.aspect == LOF_AUTO_VALUE))
        return;
    for (int32_t i = 0; i < block->count; i++) {
        double if_null = isnan(values[i]) ? surprises[i] : 0;
        found->firm[i] = LOF_MAX(if_null, found->firm[i]);
        found->breadth[i] += LOF_MIN(surprises[i], FLAGGED);
    }
}

VECTORISED static void run_checks(const LofAutoModel *model, const Block *block, Surprises *found)
{
    *found = (Surprises){0};
    for (int32_t check = 0; check < check_count(model); check++) {
        double surprises[BLOCK_ROWS];
        int32_t rule = check - first_rule_check(model);
        lof_check(model, check, block, surprises);
        if (rule < 0)
            add_feature(model, check, block, surprises, found);
        else if (rule < model->rule_count && model->rules[rule].is_loose)
            raise_to(found->loose, surprises, block->count);
        else
            raise_to(found->firm, surprises, block->count);
    }
}

static double worst_of(const Surprises *found, int32_t row, double far_weight, double loose_weight)
{
    double doubted = LOF_MAX(far_weight * found->far[row], loose_weight * found->loose[row]);
    return LOF_MAX(doubted, found->firm[row]);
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
        Surprises found;
        run_checks(&own, &block, &found);
        for (int32_t i = 0; i < block.count; i++) {
            worst[at + i] = worst_of(&found, i, 1, 1);
            breadth[at + i] = found.breadth[i];
        }
    }
    double by_chance = 1.5 * (lof_auto_quantile(worst, count, BY_CHANCE_QUANTILE) - BY_CHANCE);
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

/*
 * Isolation tells more, and remoteness less, where clusters are clean than where they are ragged.
 */
static double trust_in_isolation(const Cloud *local)
{
    double raggedness = local->tail.above.anchor / LOF_MAX(local->tail.centre, 0.5);
    return local->axes > 0 ? sqrt(sqrt(USUAL_RAGGEDNESS / LOF_MAX(raggedness, 0.3))) : 1;
}

static void judge_cloud(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                        bool has_classes, double *surprises)
{
    if (cloud->axes == 0)
        return;
    double trust = trust_in_isolation(&model->local);
    lof_cloud_measure(model, cloud, block, has_classes, surprises);
    judge_measure(&cloud->tail, cloud->is_local ? trust : REMOTENESS_WEIGHT / sqrt(trust),
                  surprises, block->count);
}

/*
 * Where rows lie close together, a step to another class is a long way. But a row is no less likely
 * than its numbers and its classes are together, so that bounds its remoteness.
 */
static void bound_remoteness(const LofAutoModel *model, const Block *block, double *remoteness)
{
    double rarities[BLOCK_ROWS];
    if (model->wide.axes == 0)
        return;
    lof_points_rarity(model, &model->wide, block, rarities);
    for (int32_t i = 0; i < block->count; i++) {
        if (rarities[i] <= 0 || remoteness[i] <= LOF_MAX(rarities[i], REMOTENESS_KNEE))
            continue;
        Block row = block_from(block, i, 1);
        double of_numbers = 0;
        judge_cloud(model, &model->wide, &row, false, &of_numbers);
        double bound = LOF_MAX(of_numbers, 0) + rarities[i];
        remoteness[i] = LOF_CLAMP(bound, REMOTENESS_KNEE, remoteness[i]);
    }
}

/* Of many sharp checks, one often comes near the threshold by chance, which means little. */
static double muted(double surprise)
{
    double share = LOF_CLAMP(surprise / FLAGGED, 0, 1);
    for (int doubling = 0; doubling < 4; doubling++)
        share *= share;
    return share * surprise;
}

/* From 0 to 1, how far a cloud agrees that a row is odd. Without a cloud there is no dissent. */
static double support_from(const Cloud *cloud, double surprise)
{
    return cloud->axes > 0 ? LOF_CLAMP(surprise / FULL_SUPPORT, 0, 1) : 0.9;
}

/* A far number counts for more if the whole row is odd too, and a loose rule for little if not. */
static Verdict join(const LofAutoModel *model, const Surprises *found, int32_t row,
                    double remoteness, double isolation)
{
    double wide = support_from(&model->wide, remoteness);
    double local = support_from(&model->local, isolation);
    double dilution =
        LOF_MIN(model->wide.axes / DILUTING_AXES, 1); /* of one number among very many */
    double far_weight = 0.65 + 0.38 * LOF_MAX(wide, dilution);
    double loose_weight = 0.4 + 0.3 * wide + 0.45 * local;
    double worst = worst_of(found, row, far_weight, loose_weight);
    double general = 1 + 0.9 * remoteness + 0.1 * found->breadth[row];

    /* Against a reference, which holds few outliers, isolation ranks well at every level. */
    general += own_count(model) ? 0 : 0.2 * isolation;
    Verdict verdict = {.specific = muted(worst - model->allowance),
                       .general = LOF_MAX(general, 0),
                       .local = ISOLATION_WEIGHT * LOF_MAX(isolation - ORDINARY_ISOLATION, 0)};
    double squares = verdict.specific * verdict.specific + verdict.general * verdict.general +
                     verdict.local * verdict.local;
    verdict.score = 1 + LOF_MIN(squares, HUGE_NUMBER) / (FLAGGED * FLAGGED);
    return verdict;
}

void lof_score_block(const LofAutoModel *model, const Block *block, Verdict *verdicts)
{
    int32_t count = block->count;
    Surprises found;
    run_checks(model, block, &found);
    judge_measure(&model->breadth, 1, found.breadth, count);
    lof_temper(found.breadth, count, FLAGGED / 2, 3);

    /* With one feature there is no cloud, and its own check ranks the rows. */
    double remoteness[BLOCK_ROWS];
    double isolation[BLOCK_ROWS] = {0};
    for (int32_t i = 0; i < count; i++)
        remoteness[i] = worst_of(&found, i, 1, 1);
    judge_cloud(model, &model->wide, block, true, remoteness);
    bound_remoteness(model, block, remoteness);
    judge_cloud(model, &model->local, block, true, isolation);
    lof_temper(remoteness, count, REMOTENESS_KNEE, 2.5);
    lof_temper(isolation, count, 6.5, 2.5);
    for (int32_t i = 0; i < count; i++)
        verdicts[i] = join(model, &found, i, remoteness[i], isolation[i]);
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
        for (int32_t i = 0; i < block->count; i++)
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
