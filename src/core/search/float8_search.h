/* One query's search in float8, for magnitudes and precisions that no filter can serve. */
#ifndef LOF_FLOAT8_SEARCH_H
#define LOF_FLOAT8_SEARCH_H

#include "core/search/search.h"

/* Lists a query's candidates and their distances, as LofSource.search would hand them on. */
bool lof_float8_search(const LofSearch *search, LofEnv *env, int32_t query, LofList *list);

#endif
