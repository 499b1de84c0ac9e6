/* Words the way in which a row differs from its neighbours. */
#ifndef LOF_PG_NEIGHBOR_REASON_H
#define LOF_PG_NEIGHBOR_REASON_H

#include "pg/runtime/compat.h"

#include "pg/detectors/detector.h"

/* The neighbour detector's explain(). */
Explanation neighbor_reason(const Scoring *scoring, int32 row);

#endif
