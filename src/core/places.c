#include "places.h"

#include "parallel.h"

static void number_leaders(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    LofPlaces *places = argument;
    for (int64_t point = begin; point < end; point++)
        places->point_of_row[places->tree.rows[point]] = (int32_t) point;
}

static void number_followers(LofEnv *env, LofPlaces *places, const int32_t *leaders,
                             int32_t row_count)
{
    int64_t spent = 0;
    for (int32_t row = 0; row < row_count && lof_pace(env, &spent, 5); row++) {
        int32_t point = leaders[row] < 0 ? -1 : places->point_of_row[leaders[row]];
        places->point_of_row[row] = point;
        if (places->weights && point >= 0 && ++places->weights[point] > places->largest_pile)
            places->largest_pile++;
    }
}

bool lof_places_build(LofEnv *env, LofPlaces *places, const LofGeometry *geometry,
                      const double *values, int32_t *leaders, int32_t row_count)
{
    int32_t *rows = LOF_NEW(env, int32_t, row_count);
    if (!rows)
        return false;
    int32_t count = 0;
    int32_t usable = 0;
    int64_t spent = 0;
    for (int32_t row = 0; row < row_count && lof_pace(env, &spent, 1); row++) {
        rows[count] = row;
        count += leaders[row] == row;
        usable += leaders[row] >= 0;
    }
    if (!lof_tree_build(env, &places->tree, geometry, values, rows, count))
        return false;

    places->largest_pile = 1;
    places->point_of_row = LOF_NEW_SCATTERED(env, int32_t, row_count);
    places->weights = count < usable ? LOF_NEW_ZEROED(env, int32_t, count) : NULL;
    if (lof_parallel(env, count, 2, number_leaders, places) && count < row_count)
        number_followers(env, places, leaders, row_count);
    lof_free(env, leaders);
    return lof_ok(env);
}

void lof_places_free(LofEnv *env, LofPlaces *places)
{
    lof_tree_free(env, &places->tree);
    lof_free(env, places->point_of_row);
    lof_free(env, places->weights);
}
