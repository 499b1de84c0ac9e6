/* A row's cause under the neighbour methods: its leading columns, and which way each lies. */
#ifndef LOF_PG_NEIGHBOR_CAUSE_H
#define LOF_PG_NEIGHBOR_CAUSE_H

#include "pg/runtime/compat.h"

#include "pg/detectors/detector.h"

Cause neighbor_cause(const Features *features, const LofContribution *contributions);

/* In the current context. */
CauseWords neighbor_cause_words(const Features *features, const Cause *cause,
                                const FeatureColumn *columns);

/* The neighbour detector's find_causes(). */
void neighbor_causes(const Scoring *scoring, const int32 *rows, int32 count, Cause *causes);

#endif
