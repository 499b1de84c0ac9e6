/* One query's search in float8, for magnitudes and precisions that no filter can serve. */
#ifndef LOF_CAREFUL_SEARCH_H
#define LOF_CAREFUL_SEARCH_H

#include "list.h"
#include "tree.h"

/* Lists every point as near as the needed-th nearest, ties included. Its distances are scratch. */
bool lof_careful_search(LofEnv *env, const LofTree *tree, const double *query, int32_t needed,
                        LofList *list);

#endif
