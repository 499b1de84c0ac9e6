/*
 * Surprise, the one unit in which all checks speak: roughly minus the natural logarithm of the
 * chance of something so extreme. A Tail turns any number into it.
 */
#ifndef LOF_AUTO_TAIL_H
#define LOF_AUTO_TAIL_H

#include "core/auto_features/arithmetic.h"

/* The surprise at which a row is flagged. */
#define FLAGGED 12.0

/* Surprise grows evenly from the centre to `anchor` away, and by 1 for each `scale` beyond. */
typedef struct TailSide {
    double anchor;
    double at_anchor;
    double scale;
} TailSide;

typedef struct Tail {
    double centre;
    TailSide below;
    TailSide above;
} Tail;

/*
 * Fits sorted values. Up to the share `doubted` on each side may be wrong, and are believed only
 * if an unbroken run of values leads out to them. A side with too few values has an anchor of 0.
 */
Tail lof_tail_fit(const double *sorted, int32_t count, double doubted, double least_scale);

/* NaN has no surprise. `surprises` may be `values`. */
void lof_tail_judge(const Tail *tail, const double *values, int32_t count, double *surprises);

/*
 * Real tails are heavier than any that is fitted, so beyond the knee, surprise grows ever slower.
 */
void lof_temper(double *surprises, int32_t count, double knee, double width);

/* The same for a measure of which only high values are odd. It sorts the values. */
Tail lof_tail_fit_upper(double *values, int32_t count);

/* The surprise of something that only `alike` of the `peers` share. */
static inline double rarity(double alike, double peers)
{
    return LOF_MAX(1.75 * quick_log((peers + 1) / (LOF_MAX(alike, 0) + 0.05)), 0);
}

#endif
