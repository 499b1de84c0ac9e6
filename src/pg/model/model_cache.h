/* The models that this backend has opened, by digest, so that a call need not rebuild one. */
#ifndef LOF_PG_MODEL_CACHE_H
#define LOF_PG_MODEL_CACHE_H

#include "pg/runtime/compat.h"

#include "pg/model/model_value.h"

/*
 * Calls `use` with the value's model, which stays open until it returns or raises an error. Its
 * field names are in the database's encoding.
 */
Datum model_cache_use(Datum value, const ModelDigest *digest,
                      Datum (*use)(const LofModel *model, void *arg), void *arg);

#endif
