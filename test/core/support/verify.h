/* Holds the core to the brute force. */
#ifndef TEST_VERIFY_H
#define TEST_VERIFY_H

#include "host.h"
#include "inputs.h"
#include "reference.h"

/* Whether a score agrees with another as far as the reference's precision allows. */
bool scores_agree(const Reference *reference, double got, double want);

/* Compares a ranked analysis: counts, scores, detail fields and neighbour lists. */
void verify_analysis(LofEnv *env, LofAnalysis *analysis, const Reference *reference);

/* Verifies an input and its new rows, with their ranks. */
void verify_input(const Input *input, Setup setup);

/* Verifies an input, and that every path, instruction set and thread count gives the same bits. */
void verify_everywhere(const Input *input);

/* The core's scores, or NaN. */
double *core_scores(const Input *input, Setup setup);

#endif
