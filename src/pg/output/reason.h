/* A row's explanation as the SQL fields `reason` and `influence`. */
#ifndef LOF_PG_REASON_H
#define LOF_PG_REASON_H

#include "pg/runtime/compat.h"

#include "core/explain/interaction.h"
#include "pg/input/collect.h"

typedef struct Explanation {
    const LofAnalysis *analysis;
    int32 row;
    LofDetail detail;
    int32 dims;
    const FeatureColumn *columns;
    LofContribution *contributions;
} Explanation;

/*
 * Explains a row that has a score, in a ranked analysis. `columns` is from features_row_columns(),
 * and is borrowed. This and the next two allocate in the current context.
 */
Explanation explain_row(LofEnv *env, const LofAnalysis *analysis, int32 row,
                        const FeatureColumn *columns, int32 dims);

/* A sentence. It shows times and money as the session does, so it is not immutable. */
char *explanation_reason(const Explanation *explanation);

/* A jsonb object of each column's share, rounded so that they sum to exactly 1. */
Datum explanation_influence(const Explanation *explanation);

#endif
