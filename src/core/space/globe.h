/* Positions on the Earth, for the haversine metric. */
#ifndef LOF_GLOBE_H
#define LOF_GLOBE_H

#include "core/space/geometry.h"

#define LOF_GLOBE_RADIUS 6371008.8 /* the mean radius, in metres */

/* x, y and z on the unit sphere, then latitude, longitude and the latitude's cosine. */
#define LOF_GLOBE_DIMS 3
#define LOF_GLOBE_WIDTH 6

/* Each of x, y and z is within 1e-15 of its true value. */
#define LOF_GLOBE_SLACK 4e-15

/* Gives one place one point, whichever way its longitude is written. */
void lof_globe_point(double latitude, double longitude, double *point);

void lof_globe_distances(const double *query, const LofPoints *points, const int32_t *ids,
                         int32_t count, double *metres);

#endif
