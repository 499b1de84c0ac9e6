/* Points that differ by rounding noise alone, and so are copies. */
#ifndef LOF_NOISE_H
#define LOF_NOISE_H

#include "columns.h"
#include "hoods.h"
#include "places.h"

/*
 * If noise sets some k-distance, returns leaders for lof_places_build() that merge all such copies
 * among neighbours. Otherwise, or on failure, NULL. `columns` are the rows that `places` came from.
 */
int32_t *lof_merge_noise(LofEnv *env, const LofPlaces *places, const LofHoods *hoods,
                         const LofColumns *columns);

#endif
