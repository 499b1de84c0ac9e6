#include "core/analysis/dataset.h"

#include "core/approximate/plan.h"
#include "core/base/parallel.h"
#include "core/space/copies.h"
#include "core/space/near_duplicates.h"

/* Counts the rows afresh, since embedding can make some missing. */
static bool has_enough_rows(LofDataset *data)
{
    data->counts = lof_count_rows(data->status, data->rows.count, &data->options);
    data->counts.too_few = data->reference->counts.too_few;
    return data->counts.usable > 0 && !data->counts.too_few;
}

static bool find_points(LofEnv *env, LofDataset *data, int32_t *representatives)
{
    lof_begin_phase(env, "indexing");
    if (!representatives)
        return false;
    bool is_own = data->reference == data;
    if (is_own ? lof_method(data->options.method)->is_approximate
               : data->reference->cells != NULL) {
        LofIds rows = lof_scramble_rows(env, &data->rows, representatives);
        if (is_own)
            data->cells = lof_plan_cells(env, &data->space.geometry,
                                         lof_points_in(&data->embedded, rows.ids, rows.count),
                                         data->options.k_max);
        if (data->reference->cells)
            return lof_ok(env) &&
                   lof_distinct_in_order(env, &data->distinct, &data->embedded, representatives,
                                         (int32_t *) rows.ids, rows.count);
        lof_free(env, (void *) rows.ids);
    }
    return lof_distinct_build(env, &data->distinct, &data->reference->space.geometry,
                              &data->embedded, representatives);
}

bool lof_dataset_build(LofEnv *env, LofDataset *data, double *overwritable)
{
    const LofSpace *space = &data->reference->space;
    const LofRows *rows = &data->rows;
    lof_begin_phase(env, "preparing rows");
    data->status = lof_classify_rows(env, rows, &data->options);
    if (!data->status || !has_enough_rows(data))
        return lof_ok(env);
    data->embedded = data->reference == data ? lof_space_fit(env, &data->space, rows, data->status,
                                                             &data->options, overwritable)
                                             : lof_space_embed(env, space, rows, data->status);
    if (!lof_ok(env) || !has_enough_rows(data))
        return lof_ok(env);
    return find_points(env, data,
                       lof_first_copies(env, &(LofColumns){data->embedded, data->status}));
}

LofSource *lof_dataset_source(LofDataset *data)
{
    const LofDataset *reference = data->reference;
    if (reference->cells) {
        data->approximate = lof_approximate_for(
            lof_source_counts(&reference->distinct, &data->distinct, reference->space.varying),
            reference->cells, &data->distinct.points, data->options.k_max);
        return &data->approximate.source;
    }
    data->search = lof_search_for(&reference->distinct, &data->distinct, data->options.k_max,
                                  reference->space.varying);
    return &data->search.source;
}

/* The reach at the corner of the points' box clears clean data without a look at any point. */
static bool rounding_sets_a_k_distance(LofEnv *env, const LofDataset *data, const LofKnnGraph *knn)
{
    const LofGeometry *geometry = &data->space.geometry;
    const LofPoints *points = &data->distinct.points;
    double widest = lof_rounding_reach(geometry, data->distinct.box) +
                    lof_rounding_reach(geometry, data->distinct.box + geometry->dims);
    size_t levels = lof_levels(&data->options);
    double room[lof_room(points->float4s, points->width)];
    int64_t spent = 0;
    for (int32_t point = 0; point < points->count; point++) {
        double k_distance = knn->k_distances[point * levels];
        if (k_distance <= 2 * widest && lof_pace(env, &spent, geometry->dims) &&
            k_distance <= lof_rounding_reach(geometry, lof_read_point(env, points, point, room)))
            return true;
    }
    return false;
}

/* Finds the points again, if some differ by rounding alone. */
static bool merge_near_duplicates(LofEnv *env, LofDataset *data)
{
    LofDistinctPoints *distinct = &data->distinct;
    int32_t *merged = lof_near_duplicate_representatives(
        env, &data->space.geometry, &distinct->points, NULL, distinct->points.count);
    int32_t *representatives = merged ? LOF_NEW(env, int32_t, data->rows.count) : NULL;
    if (!representatives)
        return false;
    int64_t spent = 0;
    for (int32_t row = 0; row < data->rows.count && lof_pace(env, &spent, 10); row++) {
        int32_t point = distinct->point_of_row[row];
        representatives[row] = point < 0 ? -1 : distinct->row_of_point[merged[point]];
    }
    lof_free(env, merged);
    lof_distinct_free(env, distinct);
    lof_cells_free(env, data->cells);
    return lof_ok(env) && find_points(env, data, representatives);
}

static bool find_neighbors(LofEnv *env, LofDataset *data, LofKnnGraph *knn)
{
    return lof_ok(env) && (data->cells || lof_distinct_index(env, &data->distinct)) &&
           lof_knn_build(env, knn, lof_dataset_source(data), &data->options);
}

bool lof_dataset_knn(LofEnv *env, LofDataset *data, LofKnnGraph *knn)
{
    bool merges_first =
        lof_near_duplicates_always_matter(&data->options, data->distinct.largest_pile);
    if (merges_first)
        merge_near_duplicates(env, data);
    if (find_neighbors(env, data, knn) && !merges_first &&
        rounding_sets_a_k_distance(env, data, knn) && merge_near_duplicates(env, data)) {
        lof_knn_free(env, knn);
        find_neighbors(env, data, knn);
    }
    return lof_ok(env);
}
