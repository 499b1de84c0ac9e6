/* LOF and its relatives, which judge a row by its nearest neighbours. */
#ifndef LOF_PG_NEIGHBOR_DETECTOR_H
#define LOF_PG_NEIGHBOR_DETECTOR_H

#include "pg/runtime/compat.h"

#include "core/analysis/analysis.h"
#include "pg/detectors/detector.h"

extern const Detector neighbor_detector;

/* The analysis behind a scoring that this detector made. */
LofAnalysis *neighbor_analysis(const Scoring *scoring);

#endif
