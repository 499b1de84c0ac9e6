/*
 * The points are cut into tiles that fit the cache, and each task compares two tiles. Tiles are in
 * the tree's order and pairs go out from the diagonal, so that near points come early.
 */
#include "core/search/tiles.h"

#include "core/base/parallel.h"

#define TILE_BYTES (256 * 1024)
#define MAX_TILE 1024

typedef struct TileJob {
    LofEnv *env;
    const LofQuantized *queries;
    const LofQuantized *points;
    LofPanelVisitor visitor;
    void *context;
    bool is_symmetric;
    int32_t tile; /* points in one; a multiple of LOF_PANEL */
    int64_t query_tiles;
    int64_t point_tiles;
    pthread_mutex_t *locks; /* one for each tile of queries */
    LofPanelPair *pairs;    /* one for each worker */
} TileJob;

/* Remote points come last, and may all be out of range. */
static bool is_empty(const LofQuantized *points, int32_t first)
{
    int32_t point = first;
    while (point < first + LOF_PANEL && isnan(points->squares[point]))
        point++;
    return point == first + LOF_PANEL;
}

static void visit(const TileJob *job, int worker, int32_t row, int32_t column)
{
    if (is_empty(job->queries, row) || is_empty(job->points, column))
        return;
    LofPanelPair *pair = &job->pairs[worker];
    pair->rows = job->queries;
    pair->columns = job->points;
    pair->first_row = row;
    pair->first_column = column;
    pair->is_diagonal = job->is_symmetric && row == column;
    job->visitor(job->context, worker, pair);
}

static void compare_tiles(const TileJob *job, int worker, int64_t row_tile, int64_t column_tile)
{
    int32_t first_row = (int32_t) (row_tile * job->tile);
    int32_t first_column = (int32_t) (column_tile * job->tile);
    int32_t rows = LOF_MIN(job->queries->count - first_row, job->tile);
    int32_t columns = LOF_MIN(job->points->count - first_column, job->tile);
    if (job->is_symmetric && row_tile == column_tile) {
        for (int32_t apart = 0; apart < rows; apart += LOF_PANEL) {
            for (int32_t row = 0; row + apart < rows; row += LOF_PANEL)
                visit(job, worker, first_row + row, first_row + row + apart);
        }
        return;
    }
    for (int32_t column = 0; column < columns; column += LOF_PANEL) {
        for (int32_t row = 0; row < rows; row += LOF_PANEL)
            visit(job, worker, first_row + row, first_column + column);
    }
}

/* Next to the main diagonal, each task shares a tile with the next, so the even ones go first. */
static int64_t row_tile_of(const TileJob *job, int64_t task)
{
    int64_t place = task % job->query_tiles;
    if (task / job->query_tiles != 1 || job->query_tiles < 3)
        return place;
    int64_t evens = lof_divide_up(job->query_tiles, 2);
    return place < evens ? 2 * place : 2 * (place - evens) + 1;
}

/* Task t is on diagonal t / query_tiles. Diagonals wrap around. */
static void run_tasks(void *argument, int worker, int64_t begin, int64_t end)
{
    TileJob *job = argument;
    for (int64_t task = begin; task < end && lof_checkpoint(job->env); task++) {
        int64_t row_tile = row_tile_of(job, task);
        int64_t nearest = row_tile * job->point_tiles / job->query_tiles;
        int64_t column_tile = (nearest + task / job->query_tiles) % job->point_tiles;
        int64_t other = job->is_symmetric ? column_tile : row_tile;
        pthread_mutex_t *first = &job->locks[LOF_MIN(row_tile, other)];
        pthread_mutex_t *second = &job->locks[LOF_MAX(row_tile, other)];
        pthread_mutex_lock(first);
        if (second != first)
            pthread_mutex_lock(second);
        compare_tiles(job, worker, row_tile, column_tile);
        if (second != first)
            pthread_mutex_unlock(second);
        pthread_mutex_unlock(first);
    }
}

bool lof_visit_panels(LofEnv *env, const LofQuantized *queries, const LofQuantized *points,
                      LofPanelVisitor visitor, void *context)
{
    TileJob job = {env, queries, points, visitor, context, .is_symmetric = queries == points};
    int32_t panels = TILE_BYTES / (LOF_PANEL * 4 * points->word_count);
    int32_t shared_out = points->count / (8 * env->host.threads * LOF_PANEL);
    job.tile = LOF_PANEL * LOF_CLAMP(LOF_MIN(panels, shared_out), 1, MAX_TILE / LOF_PANEL);
    job.query_tiles = lof_divide_up(queries->count, job.tile);
    job.point_tiles = lof_divide_up(points->count, job.tile);
    job.locks = LOF_NEW(env, pthread_mutex_t, job.query_tiles);
    job.pairs = LOF_NEW(env, LofPanelPair, env->host.threads);
    if (!lof_ok(env))
        return false;
    for (int64_t tile = 0; tile < job.query_tiles; tile++)
        pthread_mutex_init(&job.locks[tile], NULL);

    int64_t tasks = job.is_symmetric ? job.query_tiles * (job.query_tiles + 1) / 2
                                     : job.query_tiles * job.point_tiles;
    double pairs = (double) job.tile * LOF_MIN(job.tile, queries->count);
    /* Threads would only take turns at a single tile of queries. */
    if (job.query_tiles == 1)
        run_tasks(&job, 0, 0, tasks);
    else
        lof_parallel(env, tasks, pairs * (0.2 + 0.01 * points->word_count), run_tasks, &job);
    lof_free(env, job.pairs);
    lof_free(env, job.locks);
    return lof_ok(env);
}
