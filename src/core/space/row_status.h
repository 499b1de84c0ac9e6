/* Which rows can be used. */
#ifndef LOF_ROW_STATUS_H
#define LOF_ROW_STATUS_H

#include "core/base/env.h"
#include "core/base/options.h"

/* A new array with each row's LofRowStatus: ok, filled or missing. */
uint8_t *lof_classify_rows(LofEnv *env, const LofRows *rows, const LofOptions *options);

LofCounts lof_count_rows(const uint8_t *status, int32_t count, const LofOptions *options);

#endif
