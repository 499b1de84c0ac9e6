/*
 * A number's coordinate is its standard score, with far values drawn in, and a category's is the
 * rarity of its class. If there are more coordinates than axes, several are added up on each, with
 * signs at random, which roughly keeps distances.
 */
#include "core/auto_checks/points.h"

#define MOSTLY 0.7 /* of a column, for a pile to leave it too coarse for a local cloud */
#define RARITY_WEIGHT 0.6
#define LOCAL_WIDTH 6 /* spreads, over which a number keeps its distances */
#define WIDE_WIDTH 1.5
#define MOST_LOCAL_AXES 32

/* Among classes, levels or a pile of equal values, one step would make any row look isolated. */
static bool has_coordinate(const LofAutoModel *model, const Cloud *cloud, const Feature *feature)
{
    const Profile *profile = &feature->profile;
    bool is_coarse = profile->has_few_levels || profile->at_median > MOSTLY * profile->count;
    if (!feature->is_category)
        return is_quantity(model, feature) && profile->spread > 0 &&
               !(cloud->is_local && is_coarse);
    return !cloud->is_local && !is_group(feature) && feature->facet.aspect == LOF_AUTO_VALUE;
}

int32_t lof_points_axes(const LofAutoModel *model, const Cloud *cloud)
{
    int32_t count = 0;
    for (int32_t f = 0; f < model->feature_count; f++)
        count += has_coordinate(model, cloud, &model->features[f]);
    int32_t most = cloud->is_local ? MOST_LOCAL_AXES : MOST_AXES;
    return count < 2 ? 0 : (int32_t) lof_divide_up(LOF_MIN(count, most), 8) * 8;
}

/* An inverse hyperbolic sine, which is nearly straight for `width` spreads. NULL is the median. */
VECTORISED static void place_numbers(const Profile *profile, double width, const double *values,
                                     int32_t count, double *places)
{
    double median = profile->median;
    double unit = 1 / (width * profile->spread);
    for (int32_t i = 0; i < count; i++) {
        double offset = values[i] - median;
        double size = fabs(offset) * unit;
        size = LOF_MAX(size, 0);
        size = LOF_MIN(size, 1e12);
        places[i] = copysign(width * quick_log(size + sqrt(size * size + 1)), offset);
    }
}

/* NULL is the commonest class. */
VECTORISED static void place_classes(const Classes *classes, const double *positions, int32_t count,
                                     double *places)
{
    for (int32_t i = 0; i < count; i++) {
        int32_t class = positions[i] == classes->count + NULL_CLASS ? 0 : (int32_t) positions[i];
        places[i] = LOF_MAX(classes->list[class].count, 1);
    }
    double commonest = LOF_MAX(classes->list[0].count, 1);
    double weight = RARITY_WEIGHT;
    for (int32_t i = 0; i < count; i++)
        places[i] = weight * quick_log(commonest / places[i]);
}

static void place(const Cloud *cloud, const Feature *feature, const double *values, int32_t count,
                  double *places)
{
    if (feature->is_category)
        place_classes(&feature->classes, values, count, places);
    else
        place_numbers(&feature->profile, cloud->is_local ? LOCAL_WIDTH : WIDE_WIDTH, values, count,
                      places);
}

void lof_points_rarity(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                       double *rarities)
{
    memset(rarities, 0, block->count * sizeof *rarities);
    for (int32_t f = 0; f < model->feature_count; f++) {
        const Feature *feature = &model->features[f];
        if (!feature->is_category || !has_coordinate(model, cloud, feature))
            continue;
        double places[BLOCK_ROWS];
        place_classes(&feature->classes, values_of(block, f), block->count, places);
        lof_add_multiple(rarities, places, 1 / RARITY_WEIGHT, block->count);
    }
}

void lof_points_embed(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                      bool has_classes, float *points)
{
    int32_t axes = cloud->axes;
    memset(points, 0, (size_t) block->count * axes * sizeof *points);
    for (int32_t f = 0, coordinate = 0; f < model->feature_count; f++) {
        if (!has_coordinate(model, cloud, &model->features[f]))
            continue;
        float *axis = points + coordinate++ % axes;
        if (model->features[f].is_category && !has_classes)
            continue;
        double places[BLOCK_ROWS];
        place(cloud, &model->features[f], values_of(block, f), block->count, places);
        double sign = lof_mix_bits(coordinate) & 1 ? 1 : -1;
        for (int32_t i = 0; i < block->count; i++)
            axis[i * axes] += (float) (sign * places[i]);
    }
}

/* Each axis's difference before whitening, times the slope of the squared distance along it. */
static void attribute_to_axes(const Cloud *cloud, const float *difference, double *parts)
{
    int32_t axes = cloud->axes;
    double unwhitened[MOST_AXES];
    for (int32_t b = 0; b < axes; b++) {
        double rest = difference[b];
        double slope = 0;
        for (int32_t a = 0; a < b; a++)
            rest -= unwhitened[a] * cloud->whitening[a * axes + b];
        for (int32_t a = b; a < axes; a++)
            slope += (double) difference[a] * cloud->whitening[b * axes + a];
        unwhitened[b] = rest / cloud->whitening[b * axes + b];
        parts[b] = LOF_CLAMP(unwhitened[b] * slope, 0, 1e30);
    }
}

/* Features that share an axis share its part by how far each is from its middle. */
void lof_points_attribute(const LofAutoModel *model, const Cloud *cloud, const Block *block,
                          const float *difference, double *shares)
{
    double parts[MOST_AXES] = {0};
    double totals[MOST_AXES] = {0};
    attribute_to_axes(cloud, difference, parts);
    for (int32_t f = 0, coordinate = 0; f < model->feature_count; f++) {
        shares[f] = 0;
        if (has_coordinate(model, cloud, &model->features[f])) {
            place(cloud, &model->features[f], values_of(block, f), 1, &shares[f]);
            shares[f] = shares[f] * shares[f] + 1e-6;
            totals[coordinate++ % cloud->axes] += shares[f];
        }
    }
    for (int32_t f = 0, coordinate = 0; f < model->feature_count; f++) {
        if (has_coordinate(model, cloud, &model->features[f])) {
            int32_t axis = coordinate++ % cloud->axes;
            shares[f] *= parts[axis] / totals[axis];
        }
    }
}
