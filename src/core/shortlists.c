/*
 * The points are cut into tiles that fit the cache, and each task compares two tiles. Tiles are in
 * the tree's order and pairs go out from the diagonal, so the radii shrink early.
 */
#include "shortlists.h"

#include "kernel.h"
#include "list.h"
#include "parallel.h"

#define TILE_BYTES (256 * 1024)
#define MAX_TILE 1024

typedef struct Comparer {
    LofPanelPair pair;
    float *keys; /* a list's worth */
} Comparer;

typedef struct TileJob {
    LofEnv *env;
    LofShortlists *shortlists;
    bool is_symmetric;
    int32_t tile; /* points in one; a multiple of LOF_PANEL */
    int64_t query_tiles;
    int64_t point_tiles;
    pthread_mutex_t *locks; /* one for each tile of queries */
    Comparer *comparers;
    float no_radii[LOF_PANEL];
} TileJob;

static void tighten(const TileJob *job, float *most, int32_t query)
{
    const LofShortlists *shortlists = job->shortlists;
    LofShortlist *list = &shortlists->lists[query];
    LofShortlisted *entries = lof_shortlist_entries(shortlists, query);
    const float *errors = shortlists->points->errors;
    float own_error = shortlists->queries->errors[query];
    int32_t count = list->count;
    for (int32_t i = 0; i < count; i++)
        most[i] = entries[i].least + 2 * (own_error + errors[entries[i].id]);
    /* The factor covers ties, and the rounding of the line above. */
    float radius = job->env->kernel->threshold(most, count, shortlists->needed) * (1 + 0x1p-20F);
    radius = LOF_MIN(radius, shortlists->radii[query]);

    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++) {
        LofShortlisted entry = entries[i];
        entries[kept] = entry;
        kept += entry.least <= radius;
    }
    bool fits = kept < shortlists->capacity - shortlists->capacity / 8;
    shortlists->radii[query] = fits ? radius : -INFINITY;
    list->count = fits ? kept : 0;
    list->limit = (int32_t) LOF_MIN((int64_t) kept + kept / 2 + 8, shortlists->capacity);
}

LOF_INLINE void offer(const TileJob *job, float *scratch, int32_t query, LofShortlisted entry)
{
    const LofShortlists *shortlists = job->shortlists;
    LofShortlist *list = &shortlists->lists[query];
    /* Choosing the address spares a branch, and a cache miss if the entry is not wanted. */
    bool wanted = entry.least <= shortlists->radii[query];
    LofShortlisted *places[] = {(LofShortlisted *) scratch,
                                lof_shortlist_entries(shortlists, query) + list->count};
    *places[wanted] = entry;
    list->count += wanted;
    if (list->count >= list->limit)
        tighten(job, scratch, query);
}

static void compare_panels(const TileJob *job, Comparer *comparer, int32_t row, int32_t column)
{
    const LofShortlists *shortlists = job->shortlists;
    const LofCodes *queries = shortlists->queries;
    LofPanelPair *pair = &comparer->pair;
    pair->first_row = row;
    pair->first_column = column;
    pair->row_radii = shortlists->radii + row;
    pair->column_radii = job->is_symmetric ? shortlists->radii + column : job->no_radii;
    pair->is_diagonal = job->is_symmetric && row == column;
    job->env->kernel->compare_panels(pair);

    for (int32_t i = 0; i < pair->marked_count; i++) {
        int32_t a = row + pair->marked[i] / LOF_PANEL;
        int32_t b = column + pair->marked[i] % LOF_PANEL;
        float square = pair->keys[pair->marked[i]] + queries->squares[a];
        float least = sqrtf(fabsf(square)) - (queries->errors[a] + shortlists->points->errors[b]);
        least = (least + fabsf(least)) / 2;
        offer(job, comparer->keys, a, (LofShortlisted){least, b});
        if (job->is_symmetric)
            offer(job, comparer->keys, b, (LofShortlisted){least, a});
    }
}

static void compare_tiles(const TileJob *job, Comparer *comparer, int64_t row_tile,
                          int64_t column_tile)
{
    int32_t first_row = (int32_t) (row_tile * job->tile);
    int32_t first_column = (int32_t) (column_tile * job->tile);
    int32_t rows = LOF_MIN(job->shortlists->queries->count - first_row, job->tile);
    int32_t columns = LOF_MIN(job->shortlists->points->count - first_column, job->tile);
    if (job->is_symmetric && row_tile == column_tile) {
        for (int32_t apart = 0; apart < rows; apart += LOF_PANEL) {
            for (int32_t row = 0; row + apart < rows; row += LOF_PANEL)
                compare_panels(job, comparer, first_row + row, first_row + row + apart);
        }
        return;
    }
    for (int32_t column = 0; column < columns; column += LOF_PANEL) {
        for (int32_t row = 0; row < rows; row += LOF_PANEL)
            compare_panels(job, comparer, first_row + row, first_column + column);
    }
}

/* Task t is on diagonal t / query_tiles. Diagonals wrap around. */
static void run_tasks(void *argument, int worker, int64_t begin, int64_t end)
{
    TileJob *job = argument;
    for (int64_t task = begin; task < end && lof_checkpoint(job->env); task++) {
        int64_t row_tile = task % job->query_tiles;
        int64_t nearest = row_tile * job->point_tiles / job->query_tiles;
        int64_t column_tile = (nearest + task / job->query_tiles) % job->point_tiles;
        int64_t other = job->is_symmetric ? column_tile : row_tile;
        pthread_mutex_t *first = &job->locks[LOF_MIN(row_tile, other)];
        pthread_mutex_t *second = &job->locks[LOF_MAX(row_tile, other)];
        pthread_mutex_lock(first);
        if (second != first)
            pthread_mutex_lock(second);
        compare_tiles(job, &job->comparers[worker], row_tile, column_tile);
        if (second != first)
            pthread_mutex_unlock(second);
        pthread_mutex_unlock(first);
    }
}

static void finish_lists(void *argument, int worker, int64_t begin, int64_t end)
{
    const TileJob *job = argument;
    for (int32_t query = (int32_t) begin; query < end; query++) {
        if (job->shortlists->lists[query].count >= job->shortlists->needed)
            tighten(job, job->comparers[worker].keys, query);
    }
}

static bool start_job(TileJob *job)
{
    LofEnv *env = job->env;
    const LofShortlists *shortlists = job->shortlists;
    int32_t panels = TILE_BYTES / (LOF_PANEL * 4 * shortlists->points->word_count);
    int32_t shared_out = shortlists->points->count / (8 * env->host.threads * LOF_PANEL);
    job->tile = LOF_PANEL * LOF_CLAMP(LOF_MIN(panels, shared_out), 1, MAX_TILE / LOF_PANEL);
    job->query_tiles = lof_divide_up(shortlists->queries->count, job->tile);
    job->point_tiles = lof_divide_up(shortlists->points->count, job->tile);
    job->locks = LOF_NEW(env, pthread_mutex_t, job->query_tiles);
    job->comparers = LOF_NEW(env, Comparer, env->host.threads);
    for (int worker = 0; worker < env->host.threads && lof_ok(env); worker++) {
        Comparer *comparer = &job->comparers[worker];
        comparer->pair.rows = shortlists->queries;
        comparer->pair.columns = shortlists->points;
        comparer->keys = LOF_NEW(env, float, (size_t) shortlists->capacity + LOF_PADDING);
    }
    if (!lof_ok(env))
        return false;
    for (int64_t tile = 0; tile < job->query_tiles; tile++)
        pthread_mutex_init(&job->locks[tile], NULL);
    for (int i = 0; i < LOF_PANEL; i++)
        job->no_radii[i] = -INFINITY;
    return true;
}

static bool compare_all(LofEnv *env, LofShortlists *shortlists)
{
    TileJob job = {env, shortlists, .is_symmetric = shortlists->queries == shortlists->points};
    if (!start_job(&job))
        return false;
    int64_t tasks = job.is_symmetric ? job.query_tiles * (job.query_tiles + 1) / 2
                                     : job.query_tiles * job.point_tiles;
    double pairs = (double) job.tile * LOF_MIN(job.tile, shortlists->queries->count);
    double task_cost = pairs * (0.2 + 0.01 * shortlists->points->word_count);
    if (!lof_parallel(env, tasks, task_cost, run_tasks, &job) ||
        !lof_parallel(env, shortlists->queries->count, 5.0 * shortlists->needed, finish_lists,
                      &job))
        return false;
    for (int worker = 0; worker < env->host.threads; worker++)
        lof_free(env, job.comparers[worker].keys);
    lof_free(env, job.comparers);
    lof_free(env, job.locks);
    return true;
}

bool lof_shortlists_build(LofEnv *env, LofShortlists *shortlists, const LofCodes *queries,
                          const LofCodes *points, int32_t needed, int32_t capacity)
{
    size_t padded = lof_divide_up(queries->count, LOF_PANEL) * LOF_PANEL;
    *shortlists = (LofShortlists){queries,
                                  points,
                                  needed,
                                  capacity,
                                  LOF_NEW(env, float, padded),
                                  LOF_NEW(env, LofShortlist, padded),
                                  LOF_NEW(env, LofShortlisted, padded * capacity)};
    if (!lof_ok(env))
        return false;
    for (size_t query = 0; query < padded; query++) {
        bool in_range = queries->squares[query] <= LOF_CODE_RANGE * LOF_CODE_RANGE / 16;
        shortlists->radii[query] = in_range ? INFINITY : -INFINITY;
        shortlists->lists[query] =
            (LofShortlist){0, (int32_t) LOF_MIN(2 * (int64_t) needed, capacity)};
    }
    return compare_all(env, shortlists);
}

void lof_shortlists_free(LofEnv *env, LofShortlists *shortlists)
{
    lof_free(env, shortlists->radii);
    lof_free(env, shortlists->lists);
    lof_free(env, shortlists->entries);
}
