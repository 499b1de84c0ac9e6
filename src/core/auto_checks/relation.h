/* Sparse, robust linear relations between numbers: sums, and on logarithmic scales, products. */
#ifndef LOF_AUTO_RELATION_H
#define LOF_AUTO_RELATION_H

#include "core/auto_features/block.h"

/* The numbers that relations may use, standardised, on one of the two scales. */
typedef struct Design {
    const LofAutoModel *model;
    const Block *sample;
    bool is_logarithmic;
    int32_t rows;
    int32_t count;
    int32_t features[MOST_LINKED];
    double centres[MOST_LINKED];
    double units[MOST_LINKED];
    double *columns;    /* 0 for NULL */
    double *weights;    /* less for rows that lie far out */
    double *covariance; /* count by count */
} Design;

/* Completes a design that has its first three fields. It takes one allocation, `columns`. */
bool lof_design_open(LofEnv *env, Design *design);

/*
 * Fits the best relation for a feature on either scale, or leaves it without terms. `designs` has
 * the plain one and then the logarithmic one.
 *
 * A part is exactly its total less the other parts, even if it is wrong and the total follows it.
 * So `second` is then the best relation that does without the total.
 */
bool lof_relation_fit(LofEnv *env, const Design designs[2], int32_t target, Relation *relation,
                      Relation *second);

/* NaN where a term is NULL. */
void lof_relation_predict(const Relation *relation, const Block *block, double *predictions);

/* The residual that rounding accounts for, on the relation's scale, at a value of the target. */
static inline double rounding_at(const Profile *profile, bool is_logarithmic, double value)
{
    double step = LOF_MIN(profile->grid > 0 ? 1.001 / profile->grid : profile->resolution,
                          0.02 * profile->spread) +
                  1e-5 * fabs(value) + 1e-7 * profile->spread;
    return scaled_step(profile, is_logarithmic, value, step);
}

#endif
