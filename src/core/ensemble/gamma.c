#include "core/ensemble/gamma.h"

#include <math.h>

#define PRECISION 1e-15
#define MAX_TERMS 1000

/* The two iterations take about sqrt(shape) steps. From here on, the expansion is good to 1e-11. */
#define LARGE_SHAPE 500

LofGamma lof_gamma(double shape)
{
    return (LofGamma){shape, lgamma(shape)};
}

/* P(a, x) over x^a e^-x / Gamma(a). */
static double lower_series(double a, double x)
{
    double term = 1 / a;
    double sum = term;
    for (int n = 1; n < MAX_TERMS && term > sum * PRECISION; n++) {
        term *= x / (a + n);
        sum += term;
    }
    return sum;
}

/* Q(a, x) over the same, by Lentz's method. With x >= a + 1, no denominator is 0. */
static double upper_fraction(double a, double x)
{
    double denominator = x + 1 - a;
    double forward = INFINITY;
    double backward = 1 / denominator;
    double value = backward;
    double step = 0;
    for (int n = 1; n < MAX_TERMS && fabs(step - 1) > PRECISION; n++) {
        double numerator = n * (a - n);
        denominator += 2;
        forward = denominator + numerator / forward;
        backward = 1 / (denominator + numerator * backward);
        step = forward * backward;
        value *= step;
    }
    return value;
}

/* t - log(1 + t), whose two terms cancel when t is small. */
static double log_deficit(double t)
{
    return t < 1e-3 ? t * t * (1.0 / 2 - t * (1.0 / 3 - t * (1.0 / 4 - t / 5))) : t - log1p(t);
}

/* Temme's uniform expansion. Its coefficients matter only where eta is small, so series serve. */
static double large_shape_tail(double a, double excess)
{
    double deficit = log_deficit(excess);
    double eta = sqrt(2 * deficit);
    double c0 = -1.0 / 3 + eta * (1.0 / 12 + eta * (-2.0 / 135 + eta * (1.0 / 864 + eta / 2835)));
    double c1 = -1.0 / 540 + eta * (-1.0 / 288 + eta / 378);
    double c2 = 25.0 / 6048;
    return erfc(sqrt(a * deficit)) / 2 +
           exp(-a * deficit) / sqrt(2 * M_PI * a) * (c0 + (c1 + c2 / a) / a);
}

double lof_gamma_tail(const LofGamma *gamma, double excess)
{
    double a = gamma->shape;
    if (a >= LARGE_SHAPE)
        return large_shape_tail(a, excess);
    double x = a + a * excess;
    double factor = exp(a * log(x) - x - gamma->log_gamma);
    return x < a + 1 ? 1 - factor * lower_series(a, x) : factor * upper_fraction(a, x);
}
