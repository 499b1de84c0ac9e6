/* Flagged rows, grouped by cause. */
#ifndef LOF_PG_FINDINGS_H
#define LOF_PG_FINDINGS_H

#include "pg/runtime/compat.h"

#include "pg/findings/flagged.h"
#include "pg/findings/focus.h"

typedef struct Finding {
    const CauseClass *cause_class; /* that of most of its rows */
    int32 count;
    int32 *rows;  /* numbers of flagged rows, highest score first */
    int32 lead;   /* the first of them that has the class */
    Focus focus;  /* what many of its rows share */
    Focus second; /* something else, if all share both */
    double importance;
} Finding;

/* For a table function's finish(). The most important come first. In the current context. */
List *findings_group(Flagged *flagged);

#endif
