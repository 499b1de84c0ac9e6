/* Runs a piece of work again and again, with a fault at each place in turn. */
#ifndef TEST_FAULTS_H
#define TEST_FAULTS_H

#include "digest.h"

/*
 * Refuses each allocation, refuses each thread, cancels at each check, and pauses at every check.
 * The work must fail with the right status or give its undisturbed result, and leave nothing
 * behind. Under LOF_TEST_PERCENT that share of the places is tried.
 *
 * Returns the most workers that ran at once, so that a test can tell that it reached them.
 */
int check_faults(Work work, const void *input, Setup setup);

#endif
