#include "core/search/anchors.h"

#include "core/search/float8_search.h"

#define TIE_WIDTH 1.2e-10 /* with the rounding of a float8 norm */

bool lof_wants_anchor(LofEnv *env, const LofIndex *index, const double *query, double *scratch)
{
    const LofGeometry *geometry = index->tree->geometry;
    if (geometry->norm != LOF_NORM_2 && geometry->norm != LOF_NORM_1)
        return false;
    double gap = lof_box_norm(env, geometry, lof_tree_box(index->tree, 0), query, scratch);
    return gap > index->diagonal && !lof_may_meet_speck(index, gap);
}

float lof_anchor(const LofIndex *index, const double *query, float *anchor, float *pulls)
{
    const LofNormalization *normalization = &index->normalization;
    const double *low = lof_tree_box(index->tree, 0);
    const double *high = low + normalization->dims;
    bool squares = index->tree->geometry->norm == LOF_NORM_2;
    double margin = 0;
    for (int32_t j = 0; j < normalization->dims; j++) {
        double nearest = LOF_CLAMP(query[j], low[j], high[j]);
        double factor = normalization->factors[j];
        double gap = fabs(lof_scaled_gap(query[j], nearest, factor));
        anchor[j] = (float) lof_scaled_gap(nearest, normalization->centre[j], factor);
        pulls[j] = (float) (2 * gap);
        double rounding = 0x1p-23 * fabsf(anchor[j]) + normalization->slack;
        margin += squares ? 2 * gap * (gap * TIE_WIDTH + 2 * rounding) : gap * TIE_WIDTH;
    }
    return (float) (margin * 1.001);
}

float lof_largest_anchored_key(const LofIndex *index, const float *anchor, const float *pulls,
                               const float *points, int32_t count)
{
    int32_t dims = index->normalization.dims;
    bool squares = index->tree->geometry->norm == LOF_NORM_2;
    float largest = 0;
    for (int32_t i = 0; i < count; i++, points += dims) {
        float key = 0;
        for (int32_t j = 0; j < dims; j++) {
            float gap = fabsf(points[j] - anchor[j]);
            key += squares ? gap * (gap + pulls[j]) : gap;
        }
        largest = LOF_MAX(key, largest);
    }
    return largest;
}
