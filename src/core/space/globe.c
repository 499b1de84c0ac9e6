#include "core/space/globe.h"

#include "core/base/numbers.h"

#define DEGREE (M_PI / 180)

/* Below this the series here are as exact as libm, and several times faster. */
#define SMALL_ANGLE 0.03

enum {
    LATITUDE = LOF_GLOBE_DIMS,
    LONGITUDE,
    COSINE
};

void lof_globe_point(double latitude, double longitude, double *point)
{
    if (fabs(longitude) > 180)
        longitude = remainder(longitude, 360);
    if (longitude == -180 || fabs(latitude) == 90)
        longitude = 180;
    double cosine = sin((90 - fabs(latitude)) * DEGREE); /* keeps its digits near a pole */
    point[0] = cosine * cos(longitude * DEGREE);
    point[1] = cosine * sin(longitude * DEGREE);
    point[2] = sin(latitude * DEGREE);
    point[LATITUDE] = latitude;
    point[LONGITUDE] = longitude;
    point[COSINE] = cosine;
}

static double haversine(double degrees)
{
    double x = degrees * (DEGREE / 2);
    double x2 = x * x;
    double sine = fabs(x) < SMALL_ANGLE
                      ? x + x * x2 * (-1.0 / 6 + x2 * (1.0 / 120 - x2 * (1.0 / 5040)))
                      : sin(x);
    return sine * sine;
}

static double inverse_haversine(double h)
{
    double sine = sqrt(h);
    if (sine >= SMALL_ANGLE)
        return 2 * asin(LOF_MIN(sine, 1));
    return 2 * (sine + sine * h * (1.0 / 6 + h * (3.0 / 40 + h * (5.0 / 112 + h * (35.0 / 1152)))));
}

/* The short way round, with no digits lost across the date line. */
static double longitude_gap(double a, double b)
{
    double gap = fabs(a - b);
    return gap > 180 ? (180 - fabs(a)) + (180 - fabs(b)) : gap;
}

void lof_globe_distances(const double *query, const LofPoints *points, const int32_t *ids,
                         int32_t count, double *metres)
{
    for (int32_t i = 0; i < count; i++) {
        const double *point = lof_point(points, ids[i]);
        double across = haversine(longitude_gap(query[LONGITUDE], point[LONGITUDE]));
        double along = haversine(query[LATITUDE] - point[LATITUDE]);
        bool differ = query[LATITUDE] != point[LATITUDE] || query[LONGITUDE] != point[LONGITUDE];
        metres[i] = lof_kept_apart(along + query[COSINE] * point[COSINE] * across, differ);
    }
    for (int32_t i = 0; i < count; i++)
        metres[i] = LOF_GLOBE_RADIUS * inverse_haversine(metres[i]);
}
