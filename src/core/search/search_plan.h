/* Picks the cheapest way to search, by trials on samples of the queries. */
#ifndef LOF_SEARCH_PLAN_H
#define LOF_SEARCH_PLAN_H

#include "core/search/search.h"

/* As LofSource.search, for every query. */
bool lof_search_all(const LofSearch *search, LofEnv *env, LofSink *sink);

#endif
