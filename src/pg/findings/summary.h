/* Words a finding. These are for a table function's finish(), and use the current context. */
#ifndef LOF_PG_SUMMARY_H
#define LOF_PG_SUMMARY_H

#include "pg/runtime/compat.h"

#include "pg/findings/findings.h"

/* The names of the columns at fault, the chief one first. */
List *finding_columns(const Flagged *flagged, const Finding *finding);

/* One sentence that says what its rows share. `lead` explains its lead row. */
char *finding_summary(const Flagged *flagged, const Finding *finding, const Explanation *lead);

#endif
