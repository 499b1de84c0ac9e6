/* Which rows the brute force takes for copies. */
#ifndef TEST_REFERENCE_COPIES_H
#define TEST_REFERENCE_COPIES_H

#include "reference.h"

/* Moves rows that differ by rounding noise onto the first of them, and numbers the places. */
void ref_find_places(Reference *reference);

/* Whether a new row is within noise of a fitted one: its distance then depends on the merge. */
bool ref_is_within_noise(const Reference *new_rows, int row);

#endif
