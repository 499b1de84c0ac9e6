#include "core/index/distinct_points.h"

#include "core/base/kernel.h"
#include "core/base/parallel.h"

static void number_representatives(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    LofDistinctPoints *distinct = argument;
    for (int64_t point = begin; point < end; point++)
        distinct->point_of_row[distinct->tree.rows[point]] = (int32_t) point;
}

static void number_copies(LofEnv *env, LofDistinctPoints *distinct, const int32_t *representatives,
                          int32_t row_count)
{
    int64_t spent = 0;
    for (int32_t row = 0; row < row_count && lof_pace(env, &spent, 5); row++) {
        int32_t point =
            representatives[row] < 0 ? -1 : distinct->point_of_row[representatives[row]];
        distinct->point_of_row[row] = point;
        if (distinct->weights && point >= 0 && ++distinct->weights[point] > distinct->largest_pile)
            distinct->largest_pile++;
    }
}

/* Completes points that the tree has numbered. */
static bool number_rows(LofEnv *env, LofDistinctPoints *distinct, int32_t *representatives,
                        int32_t row_count)
{
    int32_t count = distinct->tree.points.count;
    int32_t usable = 0;
    for (int32_t row = 0; row < row_count; row++)
        usable += representatives[row] >= 0;
    distinct->index = (LofIndex){0};
    distinct->points = distinct->tree.points;
    distinct->box = distinct->tree.boxes;
    distinct->row_of_point = distinct->tree.rows;
    distinct->largest_pile = 1;
    distinct->point_of_row = LOF_NEW_SCATTERED(env, int32_t, row_count);
    distinct->weights = count < usable ? LOF_NEW_ZEROED(env, int32_t, count) : NULL;
    if (lof_parallel(env, count, 2, number_representatives, distinct) && count < row_count)
        number_copies(env, distinct, representatives, row_count);
    lof_free(env, representatives);
    return lof_ok(env);
}

bool lof_distinct_build(LofEnv *env, LofDistinctPoints *distinct, const LofGeometry *geometry,
                        const LofRows *values, int32_t *representatives)
{
    int32_t *rows = LOF_NEW(env, int32_t, values->count);
    if (!rows)
        return false;
    int32_t count = 0;
    int64_t spent = 0;
    for (int32_t row = 0; row < values->count && lof_pace(env, &spent, 1); row++) {
        rows[count] = row;
        count += representatives[row] == row;
    }
    return lof_tree_build(env, &distinct->tree, geometry, values, rows, count) &&
           number_rows(env, distinct, representatives, values->count);
}

bool lof_distinct_in_order(LofEnv *env, LofDistinctPoints *distinct, const LofRows *values,
                           int32_t *representatives, int32_t *rows, int32_t count)
{
    int32_t dims = values->dims;
    LofTree *tree = &distinct->tree;
    *tree = (LofTree){.points = lof_points_in(values, rows, count),
                      .boxes = LOF_NEW(env, double, 4 * (size_t) dims)};
    tree->rows = rows;
    for (int32_t first = 0; first < count && lof_checkpoint(env); first += LOF_LEAF) {
        double *box = tree->boxes + (first > 0 ? 2 * (size_t) dims : 0);
        env->kernel->enclose(&tree->points, first, LOF_MIN(first + LOF_LEAF, count), dims, box);
        if (first > 0)
            lof_enclose(tree->boxes, box, box + dims, dims);
    }
    return lof_ok(env) && number_rows(env, distinct, representatives, values->count);
}

bool lof_distinct_index(LofEnv *env, LofDistinctPoints *distinct)
{
    return lof_index_build(env, &distinct->index, &distinct->tree);
}

void lof_distinct_free(LofEnv *env, LofDistinctPoints *distinct)
{
    lof_index_free(env, &distinct->index);
    lof_tree_free(env, &distinct->tree);
    lof_free(env, distinct->point_of_row);
    lof_free(env, distinct->weights);
}
