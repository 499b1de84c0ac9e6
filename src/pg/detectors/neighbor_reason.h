/* Words the way in which a row differs from its neighbours. */
#ifndef LOF_PG_NEIGHBOR_REASON_H
#define LOF_PG_NEIGHBOR_REASON_H

#include "pg/runtime/compat.h"

#include "core/analysis/analysis.h"
#include "pg/input/feature_columns.h"
#include "pg/output/explanation.h"

/* For a row that has a score, in a ranked analysis. It allocates in the current context. */
Explanation neighbor_reason(LofEnv *env, const LofAnalysis *analysis, int32 row,
                            const FeatureColumn *columns, int32 dims);

#endif
