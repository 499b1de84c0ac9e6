/* Method auto, which joins several detectors over columns of every useful type. */
#ifndef LOF_PG_AUTO_DETECTOR_H
#define LOF_PG_AUTO_DETECTOR_H

#include "pg/runtime/compat.h"

#include "pg/detectors/detector.h"

extern const Detector auto_detector;

#endif
