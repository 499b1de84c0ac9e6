/*
 * A dense search for a few queries that the usual filters cannot serve: above all remote ones, from
 * which the other points all seem equally far.
 *
 * It orders the points b by S = |b|^2 - 2 a.b, the squared distance less the query's own square.
 * Let quantized points have lengths L and errors e (quantized.h). By Cauchy-Schwarz, their S is
 * within LOF_SCAN_ERROR of the true S, even without the part of each error that is 0x1.8p-11 L.
 * That part is a thousand times what float32 can round away here. Unlike the usual bound, this one
 * has no term in the query's length alone, so it still parts points that the query's rounding would
 * blur.
 */
#ifndef LOF_FALLBACK_SCAN_H
#define LOF_FALLBACK_SCAN_H

#include "core/search/quantized.h"
#include "core/search/search.h"

#define LOF_SCAN_ERROR(length_a, error_a, length_b, error_b)                                       \
    (2 * ((error_a) * (length_b) + ((length_a) + (error_a) + (length_b) + (error_b)) * (error_b)))

/*
 * Searches for the listed queries among the quantized points. Those that have too many candidates
 * are left in `queries`, and counted.
 */
int32_t lof_fallback_scan(const LofSearch *search, LofEnv *env, const LofQuantized *points,
                          int32_t *queries, int32_t count, LofSink *sink);

#endif
