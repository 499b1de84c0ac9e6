/* Looks further for the neighbours of the points on which the highest scores depend. */
#ifndef LOF_REFINE_H
#define LOF_REFINE_H

#include "core/approximate/cells.h"

/* The cells that every point visits. */
#define LOF_FIRST_DEPTH 4

/* The lists must be full. */
bool lof_refine(LofEnv *env, const LofCells *cells, const LofBestFound *best);

#endif
