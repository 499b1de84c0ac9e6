/* The findings at the head of a report. */
#ifndef LOF_PG_FINDING_CARDS_H
#define LOF_PG_FINDING_CARDS_H

#include "pg/runtime/compat.h"

#include "pg/findings/findings.h"

#define EXAMPLES_PER_FINDING 3

/* Markup for at most `limit` of them, in the current context. For a table function's finish(). */
char *finding_cards(const Flagged *flagged, const List *findings, int limit);

#endif
