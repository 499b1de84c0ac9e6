/* What a check knows about a row, in the terms of the caller's columns. */
#ifndef LOF_AUTO_EVIDENCE_H
#define LOF_AUTO_EVIDENCE_H

#include "core/auto/inquiry.h"

/* Below this, a row is ordinary, and a slight oddity is not worth a word. */
#define NOTABLE_SCORE ((1 + LOF_AUTO_THRESHOLD) / 2)

/* Sets every field but the score and those of the slip. */
void lof_evidence_describe(const Inquiry *inquiry, const Suspect *suspect,
                           LofAutoEvidence *evidence);

/* The row's own value of a feature. */
LofAutoValue lof_evidence_value(const Inquiry *inquiry, int32_t feature);

#endif
