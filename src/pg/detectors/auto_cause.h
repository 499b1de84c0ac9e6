/* The evidence of method auto, as a cause. */
#ifndef LOF_PG_AUTO_CAUSE_H
#define LOF_PG_AUTO_CAUSE_H

#include "pg/runtime/compat.h"

#include "pg/detectors/auto_facets.h"
#include "pg/output/cause.h"

/* It may be called from any thread. */
Cause auto_cause(const LofAutoEvidence *evidence, const double *influence,
                 const LofAutoTable *table, int32 row);

/* In the current context. */
CauseWords auto_cause_words(const LofAutoEvidence *evidence, const Cause *cause,
                            const AutoColumns *columns);

#endif
