/*
 * DBSCAN (Ester et al. 1996), from the kNN graph. That holds every point within eps of a point that
 * is no core, and its edges join most of the cores that belong together.
 */
#include "core/cluster/cores.h"
#include "core/index/components.h"
#include "core/knn/visit.h"

#define LEAST_K 4 /* with fewer, the graph falls into many small pieces */

typedef struct Dbscan {
    LofCores cores;
    LofParent *parents;
    int32_t *core_of; /* by point: itself, or the core that a border point joins, or -1 */
    bool *has_more;   /* by point: a core that may have more within eps than its neighbours */
} Dbscan;

static int32_t nearest_core(const LofCores *cores, const LofNeighborhood *neighborhood)
{
    const int32_t *rows = cores->data.distinct.row_of_point;
    int32_t nearest = -1;
    double limit = cores->radius;
    for (int32_t i = 0; i < neighborhood->count && neighborhood->distances[i] <= limit; i++) {
        int32_t id = neighborhood->ids[i];
        if (lof_is_core(cores, id) && (nearest < 0 || rows[id] < rows[nearest])) {
            nearest = id;
            limit = LOF_MIN(neighborhood->distances[i] * LOF_TIE, limit);
        }
    }
    return nearest;
}

static void join_neighbors(void *context, int worker, const LofNeighborhood *neighborhood)
{
    (void) worker;
    const Dbscan *dbscan = context;
    const LofCores *cores = &dbscan->cores;
    int32_t point = neighborhood->query;
    bool is_core = lof_is_core(cores, point);
    dbscan->core_of[point] = is_core ? point : nearest_core(cores, neighborhood);
    dbscan->has_more[point] = is_core && neighborhood->k_distances[0] <= cores->radius;
    for (int32_t i = 0; is_core && i < neighborhood->count; i++) {
        if (neighborhood->distances[i] <= cores->radius && lof_is_core(cores, neighborhood->ids[i]))
            lof_unite(dbscan->parents, point, neighborhood->ids[i]);
    }
}

static bool join_cores(LofEnv *env, Dbscan *dbscan)
{
    const LofCores *cores = &dbscan->cores;
    int32_t count = cores->data.distinct.points.count;
    lof_begin_phase(env, "joining clusters");
    dbscan->parents = lof_singletons(env, count);
    dbscan->core_of = LOF_NEW(env, int32_t, count);
    dbscan->has_more = LOF_NEW(env, bool, count);
    return lof_knn_visit(env, &cores->knn, true, join_neighbors, dbscan) &&
           lof_unite_within(env, &cores->data.distinct, dbscan->has_more, cores->radius,
                            dbscan->parents);
}

static void number_clusters(LofEnv *env, const Dbscan *dbscan, int32_t *clusters)
{
    const LofDataset *data = &dbscan->cores.data;
    int32_t *numbers = LOF_NEW_ZEROED(env, int32_t, data->distinct.points.count);
    int32_t last = 0;
    int64_t spent = 0;
    for (int32_t row = 0; numbers && row < data->rows.count && lof_pace(env, &spent, 20); row++) {
        int32_t point = data->distinct.point_of_row[row];
        int32_t core = point < 0 ? -1 : dbscan->core_of[point];
        int32_t *number = core < 0 ? NULL : &numbers[lof_root(dbscan->parents, core)];
        if (number && *number == 0)
            *number = ++last;
        clusters[row] = number ? *number : 0;
    }
}

bool lof_dbscan(LofEnv *env, const LofClustering *input, int32_t *clusters, LofCounts *counts)
{
    Dbscan dbscan;
    const LofDataset *data = &dbscan.cores.data;
    LofThreadPool pool;
    lof_pool_open(env, &pool);
    if (lof_cores_find(env, &dbscan.cores, input, LEAST_K) && !lof_dataset_has_points(data)) {
        for (int32_t row = 0; row < input->rows.count; row++)
            clusters[row] = data->status[row] != LOF_ROW_MISSING && input->min_points == 1;
    } else if (lof_ok(env) && join_cores(env, &dbscan)) {
        number_clusters(env, &dbscan, clusters);
    }
    lof_pool_close(env, &pool);
    *counts = data->counts;
    return lof_ok(env);
}
