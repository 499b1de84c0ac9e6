/* The layout of a stored model, which docs/model-format.md documents. */
#ifndef LOF_MODEL_FORMAT_H
#define LOF_MODEL_FORMAT_H

#include "core/analysis/pipeline.h"
#include "core/base/codec.h"
#include "core/model/model.h"

/* What is stored. Points are in the order of their rows, whatever numbers a tree gives them. */
typedef struct LofModelParts {
    int version;
    LofModel head;
    LofCalibration calibration;
    LofSpace space;   /* without its geometry */
    LofFitted fitted; /* by point and level */
    const double *values;
    const double *weights; /* NULL if every point is one row */

    /* For writing: each stored point's place in `values`, and in the other arrays. */
    const int32_t *row_order;
    const int32_t *point_order;
} LofModelParts;

/* Moves the parts in the codec's direction. They must start zeroed if the codec has input. */
bool lof_model_transfer(LofCodec *codec, LofModelParts *parts);

#endif
