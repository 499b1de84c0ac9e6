#include "core/ensemble/unify.h"

#include "core/base/numbers.h"
#include "core/base/options.h"
#include "core/base/parallel.h"
#include "core/ensemble/gamma.h"

/* Of the amounts by which the finite scores exceed the baseline. */
typedef struct ScoreSpread {
    double baseline;
    double lowest;
    double highest;
    double mean;
    double deviation; /* of the population; 0 if the scores all tie */
} ScoreSpread;

double lof_score_excess(double score, double baseline)
{
    double excess = score - baseline;
    return excess > fabs(baseline) * (LOF_TIE - 1) ? lof_saturate(excess) : 0;
}

static ScoreSpread score_spread(LofEnv *env, const double *scores, int32_t count, double baseline)
{
    double lowest = DBL_MAX;
    double highest = -DBL_MAX;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 1); i++) {
        lowest = scores[i] < INFINITY ? LOF_MIN(scores[i], lowest) : lowest;
        highest = scores[i] < INFINITY ? LOF_MAX(scores[i], highest) : highest;
    }
    ScoreSpread spread = {.baseline = baseline,
                          .lowest = lof_score_excess(LOF_MIN(lowest, highest), baseline),
                          .highest = lof_score_excess(highest, baseline)};
    spread.mean = spread.highest;
    double range = spread.highest - spread.lowest;
    if (range <= fabs(highest) * (LOF_TIE - 1))
        return spread;

    /* Shares of the range neither overflow nor vanish when squared. */
    double rows = 0;
    double mean = 0;
    double squares = 0;
    for (int pass = 0; pass < 2; pass++) {
        double sum = 0;
        rows = 0;
        for (int32_t i = 0; i < count && lof_pace(env, &spent, 2); i++) {
            if (!(scores[i] < INFINITY))
                continue;
            double gap = (lof_score_excess(scores[i], baseline) - spread.lowest) / range - mean;
            rows++;
            sum += pass == 0 ? gap : gap * gap;
        }
        *(pass == 0 ? &mean : &squares) = sum / rows;
    }
    spread.mean = spread.lowest + mean * range;
    spread.deviation = sqrt(squares) * range;
    return spread;
}

typedef struct Unifier {
    LofUnification scaling;
    ScoreSpread spread;
    LofGamma gamma;
    double tail_at_mean;
    double *scores;
} Unifier;

static double unified(const Unifier *unifier, double score)
{
    const ScoreSpread *spread = &unifier->spread;
    if (score == INFINITY || spread->deviation == 0)
        return score == INFINITY;
    double excess = lof_score_excess(score, spread->baseline);
    if (unifier->scaling == LOF_UNIFY_LINEAR)
        return (excess - spread->lowest) / (spread->highest - spread->lowest);
    if (excess <= spread->mean)
        return 0;
    if (unifier->scaling == LOF_UNIFY_GAUSSIAN)
        return erf((excess - spread->mean) / spread->deviation / M_SQRT2);
    double tail = lof_gamma_tail(&unifier->gamma, (excess - spread->mean) / spread->mean);
    return LOF_CLAMP(1 - tail / unifier->tail_at_mean, 0, 1);
}

static void unify(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Unifier *unifier = argument;
    for (int64_t i = begin; i < end; i++) {
        if (!isnan(unifier->scores[i]))
            unifier->scores[i] = unified(unifier, unifier->scores[i]);
    }
}

bool lof_unify_scores(LofEnv *env, double *scores, int32_t count, LofUnification scaling,
                      double baseline)
{
    lof_begin_phase(env, "unifying scores");
    Unifier unifier = {
        .scaling = scaling, .spread = score_spread(env, scores, count, baseline), .scores = scores};
    if (scaling == LOF_UNIFY_GAMMA && unifier.spread.deviation > 0) {
        double ratio = unifier.spread.mean / unifier.spread.deviation;
        unifier.gamma = lof_gamma(ratio * ratio);
        unifier.tail_at_mean = lof_gamma_tail(&unifier.gamma, 0);
    }
    return lof_parallel(env, count, scaling == LOF_UNIFY_GAMMA ? 100 : 10, unify, &unifier);
}
