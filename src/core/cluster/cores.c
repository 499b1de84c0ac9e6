#include "core/cluster/cores.h"

static void find_core_distance(void *context, int worker, const LofNeighborhood *neighborhood)
{
    (void) worker;
    const LofCores *cores = context;
    int32_t rows = neighborhood->own_copies + 1;
    double distance = 0;
    for (int32_t i = 0; i < neighborhood->count && rows < cores->min_points; i++) {
        rows += lof_weight(neighborhood->weights, neighborhood->ids[i]);
        distance = neighborhood->distances[i];
    }
    bool is_core = rows >= cores->min_points && distance <= cores->radius;
    cores->core_distances[neighborhood->query] = is_core ? distance : INFINITY;
}

bool lof_cores_find(LofEnv *env, LofCores *cores, const LofClustering *input, int32_t least_k)
{
    LofDataset *data = &cores->data;
    *cores = (LofCores){.data = {input->options, input->rows, .reference = data},
                        .min_points = input->min_points,
                        .radius = input->eps * LOF_TIE};
    data->options.k = data->options.k_max = 0; /* so that two rows are enough */
    data->options.method = LOF_METHOD_LOF;     /* whose search is exact */
    data->options.duplicates = LOF_DUPLICATES_DISTINCT;
    if (!lof_dataset_build(env, data, NULL) || !lof_dataset_has_points(data))
        return lof_ok(env);

    bool can_have_cores = input->min_points <= data->counts.usable;
    data->options.k = data->options.k_max =
        can_have_cores ? LOF_MAX(input->min_points - 1, least_k) : 1;
    cores->core_distances = LOF_NEW(env, double, data->distinct.points.count);
    return lof_distinct_index(env, &data->distinct) &&
           lof_knn_prepare(env, &cores->knn, lof_dataset_source(data), &data->options) &&
           lof_knn_search(env, &cores->knn, true, find_core_distance, cores);
}
