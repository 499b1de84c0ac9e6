/* What a score means: whether it is flagged, and how likely its row is to be an outlier. */
#ifndef LOF_CALIBRATION_H
#define LOF_CALIBRATION_H

#include "core/base/numbers.h"
#include "core/base/options.h"

/* How a calibration is drawn from scores. */
typedef struct LofCutRule {
    double threshold;     /* used when contamination is 0 */
    double contamination; /* the share of the rows to flag */
    double ordinary;      /* NaN takes the median. If above 0, no share flags a score so low. */
} LofCutRule;

/* New rows are held to the calibration of their reference. */
typedef struct LofCalibration {
    double ordinary; /* the score of a row like the others */
    double cut;      /* a higher score is flagged */
} LofCalibration;

static inline LofCutRule lof_cut_rule(const LofOptions *options)
{
    const LofMethodInfo *method = lof_method(options->method);
    return (LofCutRule){options->threshold, options->contamination,
                        method->is_local ? method->baseline : NAN};
}

/*
 * The odds are the square of how far a score has come on the way from an ordinary one to the cut.
 * No other row has a say, so one huge score cannot make the others look ordinary.
 */
static inline double lof_outlier_probability(LofCalibration calibration, double score)
{
    double cut = calibration.cut;
    double ordinary = calibration.ordinary < cut ? calibration.ordinary : 0;
    if (score <= cut && score <= ordinary * LOF_TIE)
        return 0;
    double to_go = cut > 0 ? (cut - ordinary) / (score - ordinary) : 0;
    double probability = 1 / (1 + to_go * to_go);
    return score > cut ? LOF_MAX(probability, 0.5 + DBL_EPSILON) : LOF_MIN(probability, 0.5);
}

#endif
