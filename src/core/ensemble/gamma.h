/* The upper tail of a gamma distribution with mean 1. */
#ifndef LOF_GAMMA_H
#define LOF_GAMMA_H

typedef struct LofGamma {
    double shape;
    double log_gamma; /* of the shape */
} LofGamma;

/* Not for worker threads: lgamma() writes to a global. */
LofGamma lof_gamma(double shape);

/*
 * The probability of a value above 1 + excess, for a finite excess >= 0: the regularised upper
 * incomplete gamma function Q(shape, shape * (1 + excess)).
 */
double lof_gamma_tail(const LofGamma *gamma, double excess);

#endif
