/* Why a row scores as it does: the SQL fields `reason` and `influence`, and its cause. */
#ifndef LOF_PG_EXPLANATION_H
#define LOF_PG_EXPLANATION_H

#include "pg/runtime/compat.h"

#include "core/explain/explain.h"
#include "pg/input/feature_columns.h"
#include "pg/output/cause.h"

typedef struct Share {
    FeatureColumn column;
    double share;
} Share;

typedef struct Explanation {
    LofDetail detail;
    char *reason; /* it shows times and money as the session does, so it is not immutable */
    int32 share_count;
    Share *shares;
    Cause cause;
    CauseWords words;
    LofClosest nearest; /* for a wide vector: rows of the matrix that it was compared with */
} Explanation;

/* A jsonb object of the shares, rounded so that they sum to exactly 1. */
Datum explanation_influence(const Explanation *explanation);

#endif
