/* Which feature of an odd row to correct: the one whose repair leaves the row least surprising. */
#ifndef LOF_AUTO_SUSPECTS_H
#define LOF_AUTO_SUSPECTS_H

#include "core/auto/inquiry.h"

/* Lists the features that the worst checks point at, the one to correct first. */
void lof_suspects_find(Inquiry *inquiry, double worst);

#endif
