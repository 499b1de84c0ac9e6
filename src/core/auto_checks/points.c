/*
 * A number has one coordinate, whose far values are drawn in. A category has one for the rarity of
 * its class, and one for each of its commonest classes. If there are more coordinates than axes,
 * several are added up on each, with signs at random, which roughly keeps distances.
 */
#include "core/auto_checks/points.h"

#define MARKED_CLASSES ((int) 4)
#define LINEAR_SPREADS 3.0

static int32_t coordinates_of(const LofAutoModel *model, const Feature *feature)
{
    if (!feature->is_category)
        return is_quantity(model, feature) && feature->profile.spread > 0;
    if (is_group(feature) || feature->facet.aspect != LOF_AUTO_VALUE)
        return 0;
    return feature->classes.count <= 2 ? 1 : 1 + LOF_MIN(feature->classes.count, MARKED_CLASSES);
}

int32_t lof_points_axes(const LofAutoModel *model)
{
    int32_t features = 0;
    int32_t coordinates = 0;
    for (int32_t f = 0; f < model->feature_count; f++) {
        int32_t own = coordinates_of(model, &model->features[f]);
        features += own > 0;
        coordinates += own;
    }
    int32_t most = LOF_CLAMP(features * 2, 24, own_count(model) ? 64 : MOST_AXES);
    return features < 2 ? 0 : (int32_t) lof_divide_up(LOF_MIN(coordinates, most), 8) * 8;
}

static float sign_of(int32_t coordinate)
{
    return scramble(coordinate + 1) & 1 ? 1.0F : -1.0F;
}

/* The inverse hyperbolic sine of the standard score. A NULL is taken for the median. */
VECTORISED static void place_numbers(const Profile *profile, const double *values, int32_t count,
                                     double *places)
{
    double median = profile->median;
    double unit = 1 / (LINEAR_SPREADS * profile->spread);
    double width = LINEAR_SPREADS;
    for (int32_t i = 0; i < count; i++) {
        double offset = values[i] - median;
        double size = fabs(offset) * unit;
        size = LOF_MAX(size, 0);
        size = LOF_MIN(size, 1e12);
        places[i] = copysign(width * quick_log(size + sqrt(size * size + 1)), offset);
    }
}

VECTORISED static void place_classes(const LofAutoModel *model, const Feature *feature,
                                     const double *classes, int32_t count, double *places)
{
    double total = model->info.row_count + 1.0;
    double weight = 1.0;
    for (int32_t i = 0; i < count; i++) {
        int32_t class =
            classes[i] == feature->classes.count + NULL_CLASS ? 0 : (int32_t) classes[i];
        places[i] = LOF_MAX(feature->classes.list[class].count, 1);
    }
    for (int32_t i = 0; i < count; i++)
        places[i] = weight * quick_log(total / places[i]);
}

void lof_points_embed(const LofAutoModel *model, const Block *block, float *points)
{
    int32_t axes = model->cloud.axes;
    memset(points, 0, (size_t) block->count * axes * sizeof *points);
    for (int32_t f = 0, coordinate = 0; f < model->feature_count; f++) {
        const Feature *feature = &model->features[f];
        const double *values = values_of(block, f);
        int32_t own = coordinates_of(model, feature);
        double places[BLOCK_ROWS];
        if (own == 0)
            continue;
        if (feature->is_category)
            place_classes(model, feature, values, block->count, places);
        else
            place_numbers(&feature->profile, values, block->count, places);
        for (int32_t c = 0; c < own; c++, coordinate++) {
            float *axis = points + coordinate % axes;
            float sign = sign_of(coordinate);
            float mark = 1.0;
            for (int32_t i = 0; i < block->count; i++)
                axis[i * axes] +=
                    sign * (c == 0 ? (float) places[i] : mark * (float) (values[i] == c - 1));
        }
    }
}

/* Where features share an axis, they share its part by how far each is from its centre. */
static double pull_of(const LofAutoModel *model, const Block *block, int32_t f)
{
    const Feature *feature = &model->features[f];
    double place;
    if (feature->is_category)
        place_classes(model, feature, values_of(block, f), 1, &place);
    else
        place_numbers(&feature->profile, values_of(block, f), 1, &place);
    return place * place + 1e-6;
}

void lof_points_attribute(const LofAutoModel *model, const Block *block, const float *difference,
                          double *shares)
{
    const Cloud *cloud = &model->cloud;
    int32_t axes = cloud->axes;
    double unwhitened[MOST_AXES];
    double parts[MOST_AXES];
    for (int32_t b = 0; b < axes; b++) {
        double rest = difference[b];
        double gradient = 0;
        for (int32_t a = 0; a < b; a++)
            rest -= unwhitened[a] * cloud->whitening[a * axes + b];
        for (int32_t a = b; a < axes; a++)
            gradient += (double) difference[a] * cloud->whitening[b * axes + a];
        unwhitened[b] = rest / cloud->whitening[b * axes + b];
        parts[b] = LOF_CLAMP(unwhitened[b] * gradient, 0, 1e30);
    }
    double pulls[MOST_AXES] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t f = 0, coordinate = 0; f < model->feature_count; f++) {
            int32_t own = coordinates_of(model, &model->features[f]);
            double pull = own > 0 ? pull_of(model, block, f) : 0;
            shares[f] = 0;
            for (int32_t c = 0; c < own; c++, coordinate++) {
                pulls[coordinate % axes] += pass == 0 ? pull : 0;
                shares[f] += parts[coordinate % axes] * pull / pulls[coordinate % axes];
            }
        }
    }
}
