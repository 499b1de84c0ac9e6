/* A row's LofDetail as the SQL fields of lof_detail, which other results include. */
#ifndef LOF_PG_DETAIL_H
#define LOF_PG_DETAIL_H

#include "pg/runtime/compat.h"

#include "core/base/rows.h"

typedef enum DetailField {
    DETAIL_SCORE,
    DETAIL_K_DISTANCE,
    DETAIL_LRD,
    DETAIL_NEIGHBORS,
    DETAIL_COPIES,
    DETAIL_RANK,
    DETAIL_PROBABILITY,
    DETAIL_IS_OUTLIER,
    DETAIL_STATUS,
    DETAIL_FIELDS
} DetailField;

/* Writes DETAIL_FIELDS values. */
void detail_to_fields(const LofDetail *detail, Datum *values, bool *nulls);

#endif
