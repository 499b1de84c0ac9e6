/* One query's search in float8, for magnitudes and precisions that no filter can serve. */
#ifndef LOF_CAREFUL_SEARCH_H
#define LOF_CAREFUL_SEARCH_H

#include "search.h"

/* Lists a query's candidates and their distances, as LofSource.search would hand them on. */
bool lof_careful_search(const LofSearch *search, LofEnv *env, int32_t query, LofList *list);

#endif
