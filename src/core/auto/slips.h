/* Common mistakes that would account for a number: a filler, a wrong unit or sign, or a swap. */
#ifndef LOF_AUTO_SLIPS_H
#define LOF_AUTO_SLIPS_H

#include "core/auto/inquiry.h"

/*
 * Tries them on the first suspect, a number, and adds one that fits to its evidence. That may put
 * another suspect first.
 */
void lof_slip_find(Inquiry *inquiry, LofAutoEvidence *evidence);

#endif
