#include "pg/detectors/detector.h"

#include "pg/detectors/auto_detector.h"
#include "pg/detectors/neighbor_detector.h"
#include "pg/model/model_fields.h"
#include "pg/runtime/host.h"

const Detector *detector_for(const LofOptions *options)
{
    return options->detector == LOF_DETECTOR_AUTO ? &auto_detector : &neighbor_detector;
}

double *scoring_scores(const Scoring *scoring)
{
    double *scores = LOF_NEW(scoring->env, double, scoring->count);

    host_check(scoring->env);
    scoring->detector->copy_scores(scoring, scores);
    return scores;
}

FeatureColumn *scoring_columns(const Scoring *scoring, int32 row)
{
    return scoring->model ? model_fields_columns(scoring->model, scoring->features)
                          : features_row_columns(scoring->features, scoring->first + row);
}
