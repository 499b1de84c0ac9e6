/* A neighbourhood of weighted points, spelt out as rows. */
#include "core/analysis/pipeline.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/knn/visit.h"

typedef struct LofNeighborRows {
    LofEnv *env;
    const LofAnalysis *analysis;
    int32_t *starts; /* for each point of the reference, where its rows begin in `rows` */
    int32_t *rows;

    int32_t row; /* the one being asked about */
    LofList found;
    LofNeighbor *neighbors;
    int32_t capacity;
} LofNeighborRows;

static LofNeighborRows *group_rows(LofEnv *env, const LofAnalysis *analysis)
{
    const LofAnalysis *reference = analysis->reference;
    const LofDistinctPoints *distinct = &reference->data.distinct;
    int32_t point_count = distinct->points.count;
    LofNeighborRows *state = LOF_NEW_ZEROED(env, LofNeighborRows, 1);
    int32_t *starts = LOF_NEW_SCATTERED(env, int32_t, (size_t) point_count + 1);
    int32_t *rows = LOF_NEW_SCATTERED(env, int32_t, reference->data.counts.usable);
    if (!lof_ok(env))
        return NULL;
    int32_t end = 0;
    for (int32_t point = 0; point < point_count; point++) {
        end += lof_weight(distinct->weights, point);
        starts[point] = end;
    }
    starts[point_count] = end;
    int64_t spent = 0;
    for (int32_t row = reference->data.rows.count - 1; row >= 0; row--) {
        if (distinct->point_of_row[row] >= 0)
            rows[--starts[distinct->point_of_row[row]]] = row;
        if (!lof_pace(env, &spent, 10))
            return NULL;
    }
    *state = (LofNeighborRows){.analysis = analysis, .starts = starts, .rows = rows};
    return state;
}

static void add_rows(LofNeighborRows *state, int32_t point, double distance)
{
    bool is_own = state->analysis->reference == state->analysis;
    LofList *found = &state->found;
    for (int32_t i = state->starts[point]; i < state->starts[point + 1]; i++) {
        found->ids[found->count] = state->rows[i];
        found->distances[found->count] = distance;
        found->count += !is_own || state->rows[i] != state->row;
    }
}

static void list_rows(void *context, int worker, const LofNeighborhood *neighborhood)
{
    (void) worker;
    LofNeighborRows *state = context;
    int32_t level = lof_best_level(&state->analysis->scores, neighborhood->query);
    state->found.count = 0;
    if (!lof_list_reserve(state->env, &state->found, (int64_t) neighborhood->rows[level]))
        return;
    /* A pile's rows are one k-distance apart. */
    double least = lof_is_own_pile(neighborhood, level) ? neighborhood->k_distances[level] : 0;
    if (neighborhood->own_copies > 0)
        add_rows(state, neighborhood->query, least);
    for (int32_t i = 0; i < neighborhood->ends[level]; i++)
        add_rows(state, neighborhood->ids[i], LOF_MAX(neighborhood->distances[i], least));
}

bool lof_row_neighbors(LofEnv *env, LofAnalysis *analysis, int32_t row,
                       const LofNeighbor **neighbors, int32_t *count)
{
    *neighbors = NULL;
    *count = 0;
    int32_t point = lof_row_point(analysis, row);
    if (point < 0)
        return lof_ok(env);
    if (!analysis->knn.stored && !lof_knn_search(env, &analysis->knn, true, NULL, NULL))
        return false;
    if (!analysis->neighbor_rows)
        analysis->neighbor_rows = group_rows(env, analysis);
    LofNeighborRows *state = analysis->neighbor_rows;
    if (!state)
        return false;
    state->env = env;
    state->row = row;
    LofList *found = &state->found;
    if (!lof_knn_visit_one(env, &analysis->knn, point, list_rows, state) ||
        !lof_list_sort(env, found))
        return false;
    if (state->capacity < found->capacity) {
        lof_free(env, state->neighbors);
        state->neighbors = LOF_NEW(env, LofNeighbor, found->capacity);
        state->capacity = state->neighbors ? found->capacity : 0;
    }
    if (!lof_ok(env))
        return false;

    const LofAnalysis *reference = analysis->reference;
    size_t levels = lof_levels(&analysis->data.options);
    const double *k_distances =
        analysis->against.k_distances + lof_best_level(&analysis->scores, point);
    for (int32_t i = 0; i < found->count; i++) {
        double k_distance =
            k_distances[reference->data.distinct.point_of_row[found->ids[i]] * levels];
        state->neighbors[i] = (LofNeighbor){found->ids[i], found->distances[i],
                                            LOF_MAX(k_distance, found->distances[i])};
    }
    *neighbors = state->neighbors;
    *count = found->count;
    return true;
}
