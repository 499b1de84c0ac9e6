/* Scores of values that the core never sees, under a distance that the caller works out. */
#ifndef LOF_CUSTOM_H
#define LOF_CUSTOM_H

#include "core/base/env.h"
#include "core/base/options.h"

typedef struct LofDistance {
    /*
     * Writes the distances from one value to some others: finite, from +0 up, and the same either
     * way round. It is called on the calling thread only, and returns false to cancel.
     */
    bool (*measure)(void *self, int32_t value, const int32_t *others, int32_t count,
                    double *distances);
    void *self;
} LofDistance;

/*
 * Writes the scores of at least k_max + 2 values. No pair is measured twice, unless ties make a
 * neighbourhood too large to keep. A value at distance 0 from an earlier one is its copy, and
 * shares its distances. The options that describe a space are ignored.
 */
bool lof_custom_scores(LofEnv *env, const LofDistance *distance, int32_t count,
                       const LofOptions *options, double *scores);

#endif
