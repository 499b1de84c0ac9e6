/* INFLO, LDOF and COF by brute force. Every row's neighbourhood at k must be known. */
#ifndef TEST_REFERENCE_RELATIVES_H
#define TEST_REFERENCE_RELATIVES_H

#include "reference.h"

/* For a row that is in no pile. They have no ceiling. */
Real ref_inflo(const Reference *reference, int row, int k);
Real ref_ldof(const Reference *reference, int row, int k);

/* COF's average chaining distance. A tie that rounding decides leaves the reference undecided. */
Real ref_chaining_distance(Reference *reference, int row, int k);

#endif
