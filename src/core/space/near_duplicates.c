#include "core/space/near_duplicates.h"

#include "core/base/numbers.h"
#include "core/base/order.h"
#include "core/base/parallel.h"

/* Values this close, for their size, always differ by rounding: a few units in the last place. */
#define LAST_PLACES 1e-15

/*
 * Sums and differences lose more. That is allowed for only where it is also negligible beside the
 * column's spread, and the bounds on it hold whatever sentinels do to that spread.
 */
#define MOST_RELATIVE 1e-13
#define MOST_ABSOLUTE 1e-11
#define SHARE_OF_SPREAD 1e-10

static double most_rounding(double value)
{
    return MOST_ABSOLUTE + MOST_RELATIVE * fabs(value);
}

double lof_rounding_reach(const LofGeometry *geometry, const double *point)
{
    double norm = geometry->slack;
    for (int32_t j = 0; j < geometry->dims; j++)
        norm += most_rounding(point[j]) * geometry->weights[j];
    return lof_distance_of_norm(geometry, 2 * norm);
}

/* One column, highest value first. */
typedef struct Column {
    double *values;
    int32_t *order;
    int32_t count;
    double negligible;
} Column;

static double value_at(const Column *column, int32_t place)
{
    return column->values[column->order[place]];
}

static bool is_new_value(const Column *column, int32_t place)
{
    return place == 0 || value_at(column, place) != value_at(column, place - 1);
}

/* The spread is the interquartile range of the different values, so a sentinel counts once. */
static double negligible_gap(LofEnv *env, const Column *column)
{
    double *different = LOF_NEW(env, double, column->count);
    int32_t count = 0;
    int64_t spent = 0;
    for (int32_t i = 0; different && i < column->count && lof_pace(env, &spent, 5); i++) {
        different[count] = value_at(column, i);
        count += is_new_value(column, i);
    }
    if (!lof_ok(env))
        return 0;
    int32_t quarter = (count - 1) / 4;
    double half_spread = different[quarter] / 2 - different[count - 1 - quarter] / 2;
    lof_free(env, different);
    return 2 * SHARE_OF_SPREAD * half_spread;
}

static bool differ_by_rounding(const Column *column, int32_t first, int32_t last)
{
    double high = value_at(column, first);
    double low = value_at(column, last);
    double size = LOF_MAX(fabs(high), fabs(low));
    return high - low <=
           LOF_MAX(LAST_PLACES * size, LOF_MIN(most_rounding(size), column->negligible));
}

/* Points that are alike in the columns so far. */
typedef struct Groups {
    int32_t count;
    int32_t *of_point;
    int32_t *last_value; /* by old group: the value at which it was last met */
    int32_t *last_group; /* and the new group that it had there */
} Groups;

static void assign(Groups *groups, int32_t point, int32_t value)
{
    int32_t old = groups->of_point[point];
    if (groups->last_value[old] != value) {
        groups->last_value[old] = value;
        groups->last_group[old] = groups->count++;
    }
    groups->of_point[point] = groups->last_group[old];
}

/* A run of close values is one value, unless its ends are apart: then the data is just dense. */
static void split_groups(LofEnv *env, Groups *groups, const Column *column)
{
    memset(groups->last_value, -1, groups->count * sizeof *groups->last_value);
    groups->count = 0;
    int64_t spent = 0;
    for (int32_t begin = 0, end = 1; begin < column->count && lof_ok(env); begin = end++) {
        while (end < column->count && differ_by_rounding(column, end - 1, end) &&
               lof_pace(env, &spent, 5))
            end++;
        bool is_one_value = differ_by_rounding(column, begin, end - 1);
        for (int32_t i = begin, value = begin; i < end && lof_pace(env, &spent, 20); i++) {
            value = !is_one_value && is_new_value(column, i) ? i : value;
            assign(groups, column->order[i], value);
        }
    }
}

/* The lowest point stands for its group, whatever the order of the rows. */
static void choose_representatives(LofEnv *env, const Groups *groups, const LofPoints *points,
                                   const int32_t *ids, int32_t count)
{
    int32_t *lowest = groups->last_value;
    memset(lowest, -1, groups->count * sizeof *lowest);
    int64_t spent = 0;
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 10 + points->width); i++) {
        int32_t id = ids ? ids[i] : i;
        int32_t *representative = &lowest[groups->of_point[i]];
        *representative = *representative < 0 || lof_point_precedes(points, id, *representative)
                              ? id
                              : *representative;
    }
    for (int32_t i = 0; i < count && lof_pace(env, &spent, 5); i++)
        groups->of_point[i] = lowest[groups->of_point[i]];
}

int32_t *lof_near_duplicate_representatives(LofEnv *env, const LofGeometry *geometry,
                                            const LofPoints *points, const int32_t *ids,
                                            int32_t count)
{
    Groups groups = {.count = 1, .of_point = LOF_NEW_ZEROED(env, int32_t, count)};
    groups.last_value = LOF_NEW(env, int32_t, count);
    groups.last_group = LOF_NEW(env, int32_t, count);
    Column column = {LOF_NEW(env, double, count), .count = count};
    int64_t spent = 0;
    for (int32_t j = 0; j < geometry->dims && groups.count < count && lof_checkpoint(env); j++) {
        for (int32_t i = 0; i < count && lof_pace(env, &spent, 5); i++)
            column.values[i] = lof_coordinate(points, ids ? ids[i] : i, j) + 0.0;
        column.order = lof_ok(env) ? lof_order_descending(env, column.values, count) : NULL;
        if (!column.order)
            return NULL;
        column.negligible = negligible_gap(env, &column);
        split_groups(env, &groups, &column);
        lof_free(env, column.order);
    }
    if (!lof_ok(env))
        return NULL;
    bool has_copies = groups.count < count;
    if (has_copies)
        choose_representatives(env, &groups, points, ids, count);
    lof_free_since(env, has_copies ? groups.last_value : groups.of_point);
    return has_copies && lof_ok(env) ? groups.of_point : NULL;
}
