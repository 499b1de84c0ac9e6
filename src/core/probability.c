#include "probability.h"

#include "numbers.h"
#include "options.h"
#include "parallel.h"
#include "places.h"

double lof_score_excess(double score, double baseline)
{
    double excess = score - baseline;
    return excess > fabs(baseline) * (LOF_TIE - 1) ? lof_saturate(excess) : 0;
}

LofScoreSpread lof_score_spread(LofEnv *env, const double *scores, const int32_t *weights,
                                int32_t count, double baseline)
{
    double lowest = DBL_MAX;
    double highest = -DBL_MAX;
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 1); i++) {
        lowest = scores[i] < INFINITY ? LOF_MIN(scores[i], lowest) : lowest;
        highest = scores[i] < INFINITY ? LOF_MAX(scores[i], highest) : highest;
    }
    LofScoreSpread spread = {.baseline = baseline,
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
            rows += lof_weight(weights, i);
            sum += lof_weight(weights, i) * (pass == 0 ? gap : gap * gap);
        }
        *(pass == 0 ? &mean : &squares) = sum / rows;
    }
    spread.mean = spread.lowest + mean * range;
    spread.deviation = sqrt(squares) * range;
    return spread;
}

double lof_gaussian_probability(const LofScoreSpread *spread, double score)
{
    if (score == INFINITY)
        return 1;
    double above = lof_score_excess(score, spread->baseline) - spread->mean;
    return above > 0 && spread->deviation > 0 ? erf(above / spread->deviation / M_SQRT2) : 0;
}
