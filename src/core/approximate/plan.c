#include "core/approximate/plan.h"

#include "core/base/order.h"
#include "core/base/parallel.h"
#include "core/space/copies.h"

#define LEAST_CELL 1024
#define CELL_FOR_NEIGHBOR 32 /* points in a cell for each neighbour that is wanted */
#define FEWEST_CELLS 32
#define FEWEST_DIMS 24

/* Comparing a pair costs as much as this many more dimensions would. */
#define PAIR_OVERHEAD 32
/* From this many points times dimensions, comparing all pairs is the slower way. */
#define LEAST_WORK 20e6

#define TREE_DIMS 5
#define SAMPLED_POINTS 4096
#define SAMPLED_QUERIES 128

typedef struct HashJob {
    const LofEnv *env;
    const LofRows *rows;
    double *hashes;
} HashJob;

static void hash_rows(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const HashJob *job = argument;
    int32_t dims = job->rows->dims;
    double room[lof_room(job->rows->float4s, dims)];
    for (int64_t row = begin; row < end; row++)
        job->hashes[row] =
            (double) (lof_hash_values(lof_read_row(job->env, job->rows, row, room), dims) >> 11);
}

LofIds lof_scramble_rows(LofEnv *env, const LofRows *rows, const int32_t *representatives)
{
    HashJob job = {env, rows, LOF_NEW(env, double, rows->count)};
    lof_parallel(env, rows->count, 2 + 0.5 * rows->dims, hash_rows, &job);
    /* Different rows can be one point, and any of them may stand for it. */
    int64_t spent = 0;
    for (int32_t row = 0; lof_ok(env) && row < rows->count && lof_pace(env, &spent, 5); row++) {
        double *first = &job.hashes[representatives[row] < 0 ? row : representatives[row]];
        *first = LOF_MAX(job.hashes[row], *first);
    }
    int32_t *order = lof_ok(env) ? lof_order_descending(env, job.hashes, rows->count) : NULL;
    int32_t count = 0;
    for (int32_t i = 0; order && i < rows->count && lof_pace(env, &spent, 5); i++) {
        order[count] = order[i];
        count += representatives[order[i]] == order[i];
    }
    lof_free(env, job.hashes);
    return (LofIds){order, count};
}

/* The points for a cell, or 0 if they are too few or too narrow. */
static int32_t cell_size(const LofEnv *env, const LofGeometry *geometry, int32_t count,
                         int32_t k_max)
{
    if (geometry->norm != LOF_NORM_2 || geometry->form == LOF_FORM_ARC)
        return 0;
    if (env->host.cell_size > 0)
        return count >= env->host.cell_size && count > k_max ? env->host.cell_size : 0;
    int64_t size = LOF_MAX(CELL_FOR_NEIGHBOR * (int64_t) k_max, LEAST_CELL);
    bool is_large = geometry->dims >= FEWEST_DIMS && count >= FEWEST_CELLS * size &&
                    (double) count * (geometry->dims + PAIR_OVERHEAD) >= LEAST_WORK;
    return is_large ? (int32_t) size : 0;
}

/*
 * Whether the points vary in few ways, however wide they are. In d dimensions, half of the points
 * have a second neighbour within 2^(1/d) times the distance of the first.
 */
static bool suit_a_tree(LofEnv *env, const LofGeometry *geometry, const LofPoints *points)
{
    LofBestFound best;
    int32_t *ids = lof_first_ids(env, SAMPLED_POINTS);
    if (points->count >= SAMPLED_POINTS && lof_best_create(env, &best, SAMPLED_QUERIES, 2) &&
        lof_compare(env, &(LofComparison){geometry, points, points, &best, false},
                    (LofIds){ids, SAMPLED_QUERIES}, (LofIds){ids, SAMPLED_POINTS})) {
        int apart = 0;
        for (int32_t query = 0; query < SAMPLED_QUERIES; query++) {
            const LofKey *keys = lof_best_keys(&best, query);
            apart += lof_key_ceiling(keys[1]) > exp2(1.0 / TREE_DIMS) * lof_key_ceiling(keys[0]);
        }
        lof_free_since(env, ids);
        return 2 * apart > SAMPLED_QUERIES;
    }
    lof_free(env, ids);
    return false;
}

LofCells *lof_plan_cells(LofEnv *env, const LofGeometry *geometry, LofPoints points, int32_t k_max)
{
    int32_t size = lof_ok(env) ? cell_size(env, geometry, points.count, k_max) : 0;
    LofCells *cells =
        size > 0 && !suit_a_tree(env, geometry, &points) ? LOF_NEW(env, LofCells, 1) : NULL;
    if (cells)
        *cells = (LofCells){size, geometry, .points = points};
    return cells;
}
