/* One number by itself: its usual range, its scales, and how surprising a value is. */
#ifndef LOF_AUTO_PROFILE_H
#define LOF_AUTO_PROFILE_H

#include "core/auto_features/model.h"

/* A change of less than this share of a fixed value is too small to matter. */
#define IMMATERIAL 0.002

/* `scratch` has room for twice the values. */
void lof_profile_fit(const LofAutoModel *model, Feature *feature, const double *values,
                     int32_t count, double *scratch);

/* Puts values on the logarithmic scale, which is linear near zero and keeps the sign. */
void lof_profile_logs(const Profile *profile, const double *values, int32_t count, double *logs);

double lof_profile_from_log(const Profile *profile, double log);

/* NULLs get no surprise here. */
void lof_profile_judge(const Feature *feature, const double *values, const double *logs,
                       int32_t count, double *surprises);

/* Raises the surprises of values that are fillers, or have more decimals than their column. */
void lof_profile_corroborate(const Profile *profile, const double *values, int32_t count,
                             double *surprises);

/* Whether a number is all nines, like -999 or 9999.9, and beyond all others. */
bool lof_profile_is_filler(const Profile *profile, double value);

#endif
