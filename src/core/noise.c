#include "noise.h"

#include "numbers.h"
#include "parallel.h"

#define SPREAD_NOISE 1e-10 /* of a column's interquartile range */
#define VALUE_NOISE 1e-15

typedef struct Merger {
    LofEnv *env;
    const LofTree *tree;
    const LofColumns *columns;

    /* A tolerance starts from the column's whole range. Quartiles are found only if it matters. */
    double *tolerances;
    bool *is_final;

    int32_t *parents; /* a forest, in which each tree is one group of copies */
    pthread_mutex_t lock;
} Merger;

static bool exceeds(double a, double b, double tolerance)
{
    double gap = fabs(a - b);
    return gap > tolerance && gap > VALUE_NOISE * LOF_MAX(fabs(a), fabs(b));
}

static bool within_tolerances(const Merger *merger, const double *a, const double *b)
{
    int32_t dims = merger->tree->geometry->dims;
    int32_t j = 0;
    while (j < dims && !exceeds(a[j], b[j], merger->tolerances[j]))
        j++;
    return j == dims;
}

static void finalise_tolerance(Merger *merger, int32_t column)
{
    if (!merger->is_final[column])
        merger->tolerances[column] =
            2 * SPREAD_NOISE * lof_column_half_iqr(merger->env, merger->columns, column);
    merger->is_final[column] = true;
}

static bool are_copies(Merger *merger, const double *a, const double *b)
{
    if (!within_tolerances(merger, a, b))
        return false;
    for (int32_t j = 0; j < merger->tree->geometry->dims; j++) {
        if (exceeds(a[j], b[j], 0))
            finalise_tolerance(merger, j);
        if (exceeds(a[j], b[j], merger->tolerances[j]))
            return false;
    }
    return true;
}

static int32_t root_of(int32_t *parents, int32_t point)
{
    for (; parents[point] != point; point = parents[point])
        parents[point] = parents[parents[point]];
    return point;
}

/* The lowest point leads its group, whatever the order of the rows. */
static void join(Merger *merger, int32_t a, int32_t b)
{
    const LofPoints *points = &merger->tree->points;
    pthread_mutex_lock(&merger->lock);
    a = root_of(merger->parents, a);
    b = root_of(merger->parents, b);
    const double *first = lof_point(points, a);
    const double *second = lof_point(points, b);
    int32_t j = 0;
    while (j < points->width - 1 && first[j] == second[j])
        j++;
    merger->parents[a] = merger->parents[b] = first[j] < second[j] ? a : b;
    pthread_mutex_unlock(&merger->lock);
}

static void join_if_copies(Merger *merger, int32_t a, int32_t b)
{
    const LofPoints *points = &merger->tree->points;
    if (b >= 0 && within_tolerances(merger, lof_point(points, a), lof_point(points, b)))
        join(merger, a, b);
}

static void join_neighbors(void *context, int worker, const LofHood *hood)
{
    (void) worker;
    for (int32_t i = 0; i < hood->count; i++)
        join_if_copies(context, hood->query, hood->ids[i]);
}

static bool noise_sets_a_k_distance(Merger *merger, const int32_t *witnesses)
{
    const LofPoints *points = &merger->tree->points;
    int64_t spent = 0;
    for (int32_t point = 0; point < points->count && lof_pace(merger->env, &spent, 5); point++) {
        if (witnesses[point] >= 0 &&
            are_copies(merger, lof_point(points, point), lof_point(points, witnesses[point])))
            return lof_ok(merger->env);
    }
    return false;
}

static int32_t *merged_leaders(Merger *merger, const LofPlaces *places, const LofHoods *hoods)
{
    LofEnv *env = merger->env;
    int32_t point_count = places->tree.points.count;
    int32_t row_count = merger->columns->rows.count;
    for (int32_t j = 0; j < places->tree.geometry->dims && lof_checkpoint(env); j++)
        finalise_tolerance(merger, j);
    merger->parents = LOF_NEW(env, int32_t, point_count);
    int32_t *leaders = LOF_NEW(env, int32_t, row_count);
    if (!lof_ok(env))
        return NULL;
    for (int32_t point = 0; point < point_count; point++)
        merger->parents[point] = point;

    int64_t spent = 0;
    pthread_mutex_init(&merger->lock, NULL);
    for (int32_t point = 0; point < point_count && lof_pace(env, &spent, 20); point++)
        join_if_copies(merger, point, hoods->witnesses[point]);
    lof_hoods_visit(env, hoods, false, join_neighbors, merger);
    for (int32_t row = 0; row < row_count && lof_pace(env, &spent, 10); row++) {
        int32_t point = places->point_of_row[row];
        leaders[row] = point < 0 ? -1 : places->tree.rows[root_of(merger->parents, point)];
    }
    lof_free(env, merger->parents);
    return lof_ok(env) ? leaders : NULL;
}

int32_t *lof_merge_noise(LofEnv *env, const LofPlaces *places, const LofHoods *hoods,
                         const LofColumns *columns)
{
    int32_t dims = places->tree.geometry->dims;
    Merger merger = {env, &places->tree, columns, .tolerances = LOF_NEW(env, double, dims),
                     .is_final = LOF_NEW_ZEROED(env, bool, dims)};
    if (!lof_ok(env))
        return NULL;
    const double *box = lof_tree_box(&places->tree, 0);
    for (int32_t j = 0; j < dims; j++)
        merger.tolerances[j] = 2 * SPREAD_NOISE * (box[dims + j] / 2 - box[j] / 2);

    int32_t *leaders = NULL;
    if (noise_sets_a_k_distance(&merger, hoods->witnesses))
        leaders = merged_leaders(&merger, places, hoods);
    lof_free(env, merger.tolerances);
    lof_free(env, merger.is_final);
    return leaders;
}
