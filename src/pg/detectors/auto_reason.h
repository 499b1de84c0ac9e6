/*
 * Words the evidence of method auto: what is usual, in the column's own units, and for which rows.
 */
#ifndef LOF_PG_AUTO_REASON_H
#define LOF_PG_AUTO_REASON_H

#include "pg/runtime/compat.h"

#include "pg/detectors/auto_facets.h"

/* In the current context. */
char *auto_reason(const LofAutoEvidence *evidence, const AutoColumns *columns);

#endif
