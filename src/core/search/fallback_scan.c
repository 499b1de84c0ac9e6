#include "core/search/fallback_scan.h"

#include "core/base/kernel.h"
#include "core/base/order.h"
#include "core/base/parallel.h"
#include "core/search/dense_plan.h"
#include "core/search/float8_search.h"

#define SERVED (-1)
#define TIES 3e-10 /* of a squared distance */

/* One panel of queries. Until the end, a list's distances are the quantized points' S. */
typedef struct Scanner {
    LofPanelPair pair;
    float bounds[LOF_PANEL]; /* no neighbour has a greater S; -Infinity for a lane not in use */
    int32_t limits[LOF_PANEL];
    LofList lists[LOF_PANEL];
    LofList scratch;
    uint64_t live;
} Scanner;

typedef struct ScanJob {
    const LofSearch *search;
    LofEnv *env;
    const LofQuantized *points;
    LofQuantized quantized; /* the queries */
    int32_t *queries;
    int32_t most_candidates;
    LofSink *sink;
    Scanner *scanners;
} ScanJob;

static double error_of(const ScanJob *job, int32_t a, int32_t b)
{
    return LOF_SCAN_ERROR(sqrtf(job->quantized.squares[a]), job->quantized.errors[a],
                          sqrtf(job->points->squares[b]), job->points->errors[b]);
}

/* Drops the candidates that the best so far rule out, or the lane if too many remain. */
static void tighten(const ScanJob *job, Scanner *scanner, int lane)
{
    int32_t a = scanner->pair.first_row + lane;
    LofList *list = &scanner->lists[lane];
    if (!lof_list_reserve(job->env, &scanner->scratch, list->count))
        return;
    double *most = scanner->scratch.distances;
    for (int32_t i = 0; i < list->count; i++)
        most[i] = list->distances[i] + error_of(job, a, list->ids[i]);
    double bound = lof_select(job->env, most, list->count, job->search->needed - 1);
    double length = sqrtf(job->quantized.squares[a]) + job->quantized.errors[a];
    bound += TIES * (fabs(bound) + length * length);

    int32_t kept = 0;
    for (int32_t i = 0; i < list->count; i++) {
        list->ids[kept] = list->ids[i];
        list->distances[kept] = list->distances[i];
        kept += list->distances[i] - error_of(job, a, list->ids[i]) <= bound;
    }
    list->count = kept;
    bool fits = kept <= job->most_candidates;
    scanner->bounds[lane] = fits ? (float) bound : -INFINITY;
    scanner->limits[lane] = 2 * kept;
    scanner->live &= ~((uint64_t) !fits << lane);
}

static void compare_panels(const ScanJob *job, Scanner *scanner)
{
    LofPanelPair *pair = &scanner->pair;
    job->env->kernel->scan_pairs(pair, scanner->bounds);
    uint64_t due = 0;
    for (int32_t i = 0; i < pair->marked_count; i++) {
        int lane = pair->marked[i] / LOF_PANEL;
        LofList *list = &scanner->lists[lane];
        if (list->count == list->capacity && !lof_list_reserve(job->env, list, list->count + 1))
            return;
        list->ids[list->count] = pair->first_column + pair->marked[i] % LOF_PANEL;
        list->distances[list->count++] = pair->keys[pair->marked[i]];
        due |= (uint64_t) (list->count >= scanner->limits[lane]) << lane;
    }
    while (due && lof_checkpoint(job->env))
        tighten(job, scanner, lof_pop_bit(&due));
}

static void deliver(const ScanJob *job, int worker, int lane)
{
    Scanner *scanner = &job->scanners[worker];
    LofList *list = &scanner->lists[lane];
    if (list->count < job->search->needed)
        return;
    tighten(job, scanner, lane);
    /* Beyond this, a point that is out of range could be a neighbour. */
    if (!(scanner->live >> lane & 1) ||
        scanner->bounds[lane] > LOF_QUANTIZED_RANGE * LOF_QUANTIZED_RANGE / 16)
        return;
    int32_t *query = &job->queries[scanner->pair.first_row + lane];
    if (job->search->source.queries_are_points)
        lof_list_all_but(list, list->ids, list->count, *query);
    lof_search_measure(job->search, job->env, *query, list, 0);
    if (lof_checkpoint(job->env))
        lof_deliver(job->search, job->env, *query, list, job->sink, worker);
    *query = SERVED;
}

static void scan_panel(const ScanJob *job, int worker, int32_t first_row)
{
    Scanner *scanner = &job->scanners[worker];
    LofPanelPair *pair = &scanner->pair;
    pair->rows = &job->quantized;
    pair->columns = job->points;
    pair->first_row = first_row;
    scanner->live = 0;
    for (int lane = 0; lane < LOF_PANEL; lane++) {
        bool is_live = lof_quantized_may_query(&job->quantized, first_row + lane);
        scanner->bounds[lane] = is_live ? INFINITY : -INFINITY;
        scanner->limits[lane] = 2 * job->search->needed;
        scanner->lists[lane].count = 0;
        scanner->live |= (uint64_t) is_live << lane;
    }
    /* From the queries' own place in the tree, so that near points come early. */
    int64_t panels = lof_divide_up(job->points->count, LOF_PANEL);
    int64_t own = job->queries[first_row] * panels / job->search->source.query_count;
    for (int64_t i = 0; i < panels && scanner->live && lof_checkpoint(job->env); i++) {
        pair->first_column = (int32_t) ((own + i) % panels * LOF_PANEL);
        compare_panels(job, scanner);
    }
    for (uint64_t lanes = scanner->live; lanes && lof_ok(job->env);)
        deliver(job, worker, lof_pop_bit(&lanes));
}

static void scan_panels(void *argument, int worker, int64_t begin, int64_t end)
{
    for (int64_t panel = begin; panel < end; panel++)
        scan_panel(argument, worker, (int32_t) panel * LOF_PANEL);
}

static bool quantize_queries(ScanJob *job, int32_t count)
{
    LofPoints listed =
        lof_choose_points(job->env, &job->search->queries->points, job->queries, count);
    lof_quantize(job->env, &job->quantized, &job->search->index->normalization, &listed, count,
                 job->points->bits);
    lof_free(job->env, (void *) listed.slots);
    return lof_ok(job->env);
}

int32_t lof_fallback_scan(const LofSearch *search, LofEnv *env, const LofQuantized *points,
                          int32_t *queries, int32_t count, LofSink *sink)
{
    /* With more, measuring them takes far longer than the scan, and the tree may do better. */
    int64_t most = 4 * (int64_t) search->needed + LOF_MIN(points->count / 8, 4096);
    ScanJob job = {search,
                   env,
                   points,
                   .queries = queries,
                   .most_candidates = (int32_t) LOF_MIN(most, INT32_MAX / 4),
                   .sink = sink,
                   .scanners = LOF_NEW_ZEROED(env, Scanner, env->host.threads)};
    double panel_cost = LOF_PANEL * lof_fallback_scan_cost(search, points->bits);
    if (!quantize_queries(&job, count) ||
        !lof_parallel(env, lof_divide_up(count, LOF_PANEL), panel_cost, scan_panels, &job))
        return 0;
    for (int worker = 0; worker < env->host.threads; worker++) {
        for (int lane = 0; lane < LOF_PANEL; lane++)
            lof_list_free(env, &job.scanners[worker].lists[lane]);
        lof_list_free(env, &job.scanners[worker].scratch);
    }
    lof_free(env, job.scanners);
    lof_quantized_free(env, &job.quantized);

    int32_t left = 0;
    for (int32_t i = 0; i < count; i++) {
        queries[left] = queries[i];
        left += queries[i] != SERVED;
    }
    return left;
}
