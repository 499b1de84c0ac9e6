#include "noise.h"

#include "analysis.h"
#include "globe.h"
#include "numbers.h"
#include "parallel.h"
#include "visit.h"

#define SPREAD_NOISE 1e-10 /* of a column's interquartile range */
#define VALUE_NOISE 1e-15

static bool exceeds(double a, double b, double tolerance)
{
    double gap = fabs(a - b);
    return gap > tolerance && gap > VALUE_NOISE * LOF_MAX(fabs(a), fabs(b));
}

static bool within_tolerances(const LofNoise *noise, const double *a, const double *b)
{
    int32_t dims = noise->geometry->dims;
    int32_t j = 0;
    while (j < dims && !exceeds(a[j], b[j], noise->tolerances[j]))
        j++;
    return j == dims;
}

static void finalise_tolerance(LofNoise *noise, int32_t column)
{
    if (!noise->is_final[column])
        noise->tolerances[column] =
            2 * SPREAD_NOISE * lof_column_half_iqr(noise->env, noise->columns, column);
    noise->is_final[column] = true;
}

bool lof_noise_are_copies(LofNoise *noise, int32_t point, int32_t other)
{
    if (other < 0)
        return false;
    const double *a = lof_point(noise->points, point);
    const double *b = lof_point(noise->points, other);
    if (!within_tolerances(noise, a, b))
        return false;
    for (int32_t j = 0; j < noise->geometry->dims; j++) {
        if (exceeds(a[j], b[j], 0))
            finalise_tolerance(noise, j);
        if (exceeds(a[j], b[j], noise->tolerances[j]))
            return false;
    }
    return true;
}

int32_t lof_noise_leader(LofNoise *noise, int32_t point)
{
    return lof_root_of(noise->parents, point);
}

/* The lowest point leads its group, whatever the order of the rows. */
static void join(LofNoise *noise, int32_t a, int32_t b)
{
    const LofPoints *points = noise->points;
    pthread_mutex_lock(&noise->lock);
    a = lof_noise_leader(noise, a);
    b = lof_noise_leader(noise, b);
    noise->parents[a] = noise->parents[b] = lof_point_precedes(points, a, b) ? a : b;
    pthread_mutex_unlock(&noise->lock);
}

void lof_noise_join(LofNoise *noise, int32_t a, int32_t b)
{
    const LofPoints *points = noise->points;
    if (b >= 0 && within_tolerances(noise, lof_point(points, a), lof_point(points, b)))
        join(noise, a, b);
}

void lof_noise_join_neighbors(void *context, int worker, const LofHood *hood)
{
    (void) worker;
    for (int32_t i = 0; i < hood->count; i++)
        lof_noise_join(context, hood->query, hood->ids[i]);
}

static const double *find_box(LofEnv *env, const LofColumns *columns, int32_t dims)
{
    const LofRows *rows = &columns->rows;
    double *box = LOF_NEW(env, double, 2 * (size_t) dims);
    for (int32_t j = 0; box && j < dims; j++) {
        box[j] = INFINITY;
        box[dims + j] = -INFINITY;
    }
    int64_t spent = 0;
    for (int32_t row = 0; box && row < rows->count && lof_pace(env, &spent, dims); row++) {
        const double *point = rows->values + (size_t) row * rows->dims;
        if (columns->status[row] != LOF_ROW_MISSING)
            lof_enclose(box, point, point, dims);
    }
    return box;
}

bool lof_noise_begin(LofEnv *env, LofNoise *noise)
{
    int32_t dims = noise->geometry->dims;
    noise->env = env;
    noise->tolerances = LOF_NEW(env, double, dims);
    noise->is_final = LOF_NEW_ZEROED(env, bool, dims);
    if (!noise->box)
        noise->box = find_box(env, noise->columns, dims);
    if (!lof_ok(env))
        return false;
    for (int32_t j = 0; j < dims; j++)
        noise->tolerances[j] = 2 * SPREAD_NOISE * (noise->box[dims + j] / 2 - noise->box[j] / 2);
    pthread_mutex_init(&noise->lock, NULL);
    return true;
}

double lof_noise_reach(const LofNoise *noise)
{
    const LofGeometry *geometry = noise->geometry;
    int32_t dims = geometry->dims;
    double *gaps = LOF_NEW_ZEROED(noise->env, double, 2 * (size_t) dims);
    if (!gaps)
        return 0;
    for (int32_t j = 0; j < dims; j++) {
        double largest = LOF_MAX(-noise->box[j], noise->box[dims + j]);
        gaps[j] = LOF_MAX(noise->tolerances[j], VALUE_NOISE * largest);
    }
    double norm = 2 * (lof_careful_norm(geometry, gaps, gaps + dims) + geometry->slack);
    lof_free(noise->env, gaps);
    if (geometry->form == LOF_FORM_ARC)
        return norm * LOF_GLOBE_RADIUS;
    return geometry->form == LOF_FORM_HALF_SQUARE ? norm * norm / 2 : norm;
}

bool lof_noise_begin_merge(LofNoise *noise)
{
    for (int32_t j = 0; j < noise->geometry->dims && lof_checkpoint(noise->env); j++)
        finalise_tolerance(noise, j);
    noise->parents = LOF_NEW(noise->env, int32_t, noise->points->count);
    for (int32_t point = 0; noise->parents && point < noise->points->count; point++)
        noise->parents[point] = point;
    return lof_ok(noise->env);
}

typedef struct Screening {
    const LofNoise *noise;
    const LofHoods *hoods;
    double reach; /* a point with a greater k-distance is no suspect */
    _Atomic bool has_suspect;
} Screening;

static void screen_points(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    Screening *job = argument;
    const LofPoints *points = job->noise->points;
    const double *k_distances = job->hoods->k_distances;
    size_t levels = lof_levels(&job->hoods->options);
    for (int32_t point = (int32_t) begin; point < end && !job->has_suspect; point++) {
        int32_t witness = job->hoods->witnesses[point];
        if (k_distances[point * levels] <= job->reach && witness >= 0 &&
            within_tolerances(job->noise, lof_point(points, point), lof_point(points, witness)))
            job->has_suspect = true;
    }
}

/* Clean data is cleared by the loose tolerances alone, which threads can share. */
static bool noise_sets_a_k_distance(LofNoise *noise, const LofHoods *hoods)
{
    /* Under `distinct`, the witness is the nearest point, however far the k-th is. */
    bool is_distinct = hoods->options.duplicates == LOF_DUPLICATES_DISTINCT;
    Screening screening = {noise, hoods, is_distinct ? INFINITY : lof_noise_reach(noise), false};
    if (!lof_parallel(noise->env, noise->points->count, 2, screen_points, &screening) ||
        !screening.has_suspect)
        return false;
    int64_t spent = 0;
    for (int32_t point = 0; point < noise->points->count && lof_pace(noise->env, &spent, 5);
         point++) {
        if (lof_noise_are_copies(noise, point, hoods->witnesses[point]))
            return lof_ok(noise->env);
    }
    return false;
}

static int32_t *merged_leaders(LofNoise *noise, const LofPlaces *places, const LofHoods *hoods)
{
    LofEnv *env = noise->env;
    int32_t row_count = noise->columns->rows.count;
    int32_t *leaders = LOF_NEW(env, int32_t, row_count);
    if (!lof_noise_begin_merge(noise))
        return NULL;

    int64_t spent = 0;
    for (int32_t point = 0; point < noise->points->count && lof_pace(env, &spent, 20); point++)
        lof_noise_join(noise, point, hoods->witnesses[point]);
    lof_hoods_visit(env, hoods, false, lof_noise_join_neighbors, noise);
    for (int32_t row = 0; row < row_count && lof_pace(env, &spent, 10); row++) {
        int32_t point = places->point_of_row[row];
        leaders[row] = point < 0 ? -1 : places->tree.rows[lof_noise_leader(noise, point)];
    }
    lof_free(env, noise->parents);
    return lof_ok(env) ? leaders : NULL;
}

int32_t *lof_merge_noise(LofEnv *env, const LofPlaces *places, const LofHoods *hoods,
                         const LofColumns *columns)
{
    const LofTree *tree = &places->tree;
    LofNoise noise = {tree->geometry, &tree->points, columns, .box = lof_tree_box(tree, 0)};
    int32_t *leaders = NULL;
    if (lof_noise_begin(env, &noise) && noise_sets_a_k_distance(&noise, hoods))
        leaders = merged_leaders(&noise, places, hoods);
    lof_free(env, noise.tolerances);
    lof_free(env, noise.is_final);
    return leaders;
}
