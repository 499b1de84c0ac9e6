#include "core/approximate/compare.h"

#include "core/base/kernel.h"
#include "core/base/parallel.h"
#include "core/search/quantized.h"

#define MOST_POINTS 4096 /* that are quantized at once */

/* Points side by side in float8, and quantized. */
typedef struct Block {
    const int32_t *ids;
    double *values;
    LofPoints points;
    LofQuantized quantized;
    float *radii; /* in the normalization; -Infinity for a point that takes no offers */
} Block;

/* A query's candidates: places in the block of points, and the least that their norms can be. */
typedef struct Lane {
    int32_t count;
    int32_t *places;
    float *least;
} Lane;

typedef struct Comparer {
    LofPanelPair pair;
    LofEnv *env;
    LofComparison task;
    LofNormalization normalization; /* centred among the points, where quantizing loses least */
    Block queries;                  /* one panel */
    Block points;
    Lane lanes[LOF_PANEL];
    float *most;
    LofList measured;
} Comparer;

static void gather(LofEnv *env, Block *block, const LofPoints *from, LofIds listed)
{
    size_t width = from->width;
    block->ids = listed.ids;
    block->points =
        (LofPoints){.values = block->values, .count = listed.count, .width = from->width};
    int64_t spent = 0;
    for (int32_t i = 0; i < listed.count && lof_pace(env, &spent, from->width); i++) {
        lof_prefetch_point(from, listed.ids[LOF_MIN(i + 2, listed.count - 1)]);
        lof_copy_point(env, from, listed.ids[i], block->values + i * width);
    }
}

static float radius_of(const Comparer *comparer, int32_t query)
{
    double radius = lof_best_radius(comparer->task.best, query) * comparer->normalization.scale;
    return radius < LOF_QUANTIZED_RANGE ? (float) radius * (1 + 0x1p-20F) : INFINITY;
}

static bool quantize(const Comparer *comparer, Block *block, bool takes_offers)
{
    LofEnv *env = comparer->env;
    int32_t count = block->points.count;
    for (int32_t i = 0; i < lof_divide_up(count, LOF_PANEL) * LOF_PANEL; i++)
        block->radii[i] =
            takes_offers && i < count ? radius_of(comparer, block->ids[i]) : -INFINITY;
    lof_quantized_free(env, &block->quantized);
    return lof_ok(env) &&
           lof_quantize(env, &block->quantized, &comparer->normalization, &block->points, count,
                        env->kernel->has_8_bit_product ? 8 : 16);
}

/*
 * Until its list is full, a query's radius comes from the most that its candidates' norms can be.
 */
static void tighten(Comparer *comparer, int row)
{
    const Lane *lane = &comparer->lanes[row];
    int32_t needed = comparer->task.best->length + 1; /* one may be the query itself */
    if (lane->count < 2 * needed)
        return;
    const float *errors = comparer->points.quantized.errors;
    float own_error = comparer->queries.quantized.errors[row];
    for (int32_t i = 0; i < lane->count; i++)
        comparer->most[i] = lane->least[i] + 2 * (own_error + errors[lane->places[i]]);
    float radius = comparer->env->kernel->threshold(comparer->most, lane->count, needed);
    comparer->queries.radii[row] = LOF_MIN(radius * (1 + 0x1p-18F), comparer->queries.radii[row]);
}

static void filter_panel(Comparer *comparer, int32_t first)
{
    LofPanelPair *pair = &comparer->pair;
    const LofQuantized *queries = pair->rows = &comparer->queries.quantized;
    const LofQuantized *points = pair->columns = &comparer->points.quantized;
    pair->first_column = first;
    comparer->env->kernel->mark_pairs(pair, comparer->queries.radii,
                                      comparer->points.radii + first);
    for (int32_t i = 0; i < pair->marked_count; i++) {
        int row = pair->marked[i] / LOF_PANEL;
        int32_t place = first + pair->marked[i] % LOF_PANEL;
        float square = pair->keys[pair->marked[i]] + queries->squares[row];
        float least = sqrtf(fabsf(square)) - (queries->errors[row] + points->errors[place]);
        Lane *lane = &comparer->lanes[row];
        lane->places[lane->count] = place;
        lane->least[lane->count++] = LOF_MAX(least, 0);
    }
}

static void measure_and_offer(Comparer *comparer, int row)
{
    const LofComparison *task = &comparer->task;
    const LofList *list = &comparer->measured;
    int32_t query = comparer->queries.ids[row];
    lof_measure_norms(comparer->env, task->geometry,
                      comparer->queries.values + (size_t) row * task->queries->width,
                      &comparer->points.points, list->ids, list->count, list->distances);
    for (int32_t i = 0; i < list->count; i++) {
        int32_t point = comparer->points.ids[list->ids[i]];
        double norm = list->distances[i];
        if (task->points == task->queries && point == query)
            continue;
        lof_best_offer(task->best, query, point, norm);
        if (norm * comparer->normalization.scale <= comparer->points.radii[list->ids[i]])
            lof_best_offer(task->best, point, query, norm);
    }
}

/* Takes the candidates above `low` that are within `radius`, or within their own. */
static void offer_between(Comparer *comparer, int row, float low, float radius)
{
    const Lane *lane = &comparer->lanes[row];
    LofList *list = &comparer->measured;
    list->count = 0;
    for (int32_t i = 0; i < lane->count; i++) {
        float high = LOF_MAX(comparer->points.radii[lane->places[i]], radius);
        list->ids[list->count] = lane->places[i];
        list->count += (lane->least[i] > low) & (lane->least[i] <= high);
    }
    measure_and_offer(comparer, row);
}

/* The likeliest candidates come first. Their exact norms then rule out many of the others. */
static void offer_candidates(Comparer *comparer, int row)
{
    const Lane *lane = &comparer->lanes[row];
    int32_t query = comparer->queries.ids[row];
    int32_t needed = comparer->task.best->length + 1;
    float likely = lane->count > needed
                       ? comparer->env->kernel->threshold(lane->least, lane->count, needed)
                       : INFINITY;
    offer_between(comparer, row, -1, likely);
    if (lane->count > needed)
        offer_between(comparer, row, likely, radius_of(comparer, query));
    if (lof_quantized_may_query(&comparer->queries.quantized, row) &&
        (comparer->queries.radii[row] <= LOF_QUANTIZED_RANGE / 4 ||
         radius_of(comparer, query) <= LOF_QUANTIZED_RANGE / 4))
        return;
    /* Beyond the quantized range, the filter rules nothing out. */
    LofList *list = &comparer->measured;
    for (list->count = 0; list->count < comparer->points.points.count; list->count++)
        list->ids[list->count] = list->count;
    measure_and_offer(comparer, row);
}

static void compare_panel(Comparer *comparer, LofIds queries)
{
    LofEnv *env = comparer->env;
    gather(env, &comparer->queries, comparer->task.queries, queries);
    if (!quantize(comparer, &comparer->queries, true))
        return;
    for (int row = 0; row < LOF_PANEL; row++)
        comparer->lanes[row].count = 0;
    int32_t count = comparer->points.points.count;
    for (int32_t first = 0; first < count && lof_checkpoint(env); first += LOF_PANEL) {
        for (int row = 0; (first & (first - 1)) == 0 && row < queries.count; row++)
            tighten(comparer, row);
        filter_panel(comparer, first);
    }
    for (int row = 0; row < queries.count && lof_checkpoint(env); row++)
        offer_candidates(comparer, row);
}

static LofIds part_of(LofIds all, int32_t first, int32_t most)
{
    return (LofIds){all.ids + first, LOF_MIN(all.count - first, most)};
}

static void compare_with_block(Comparer *comparer, LofIds queries, LofIds points)
{
    LofEnv *env = comparer->env;
    gather(env, &comparer->points, comparer->task.points, points);
    if (!lof_normalization_fit(env, &comparer->normalization, comparer->task.geometry,
                               &comparer->points.points) ||
        !quantize(comparer, &comparer->points, comparer->task.is_mutual))
        return;
    for (int32_t first = 0; first < queries.count && lof_ok(env); first += LOF_PANEL)
        compare_panel(comparer, part_of(queries, first, LOF_PANEL));
    lof_normalization_free(env, &comparer->normalization);
}

static void make_block(LofEnv *env, Block *block, size_t count, size_t width)
{
    block->values = LOF_NEW(env, double, (count * width));
    block->radii = LOF_NEW(env, float, count + LOF_PANEL);
}

static void free_block(LofEnv *env, Block *block)
{
    lof_free(env, block->values);
    lof_free(env, block->radii);
    lof_quantized_free(env, &block->quantized);
}

bool lof_compare(LofEnv *env, const LofComparison *comparison, LofIds queries, LofIds points)
{
    if (queries.count == 0 || points.count == 0)
        return lof_ok(env);
    int32_t most = LOF_MIN(points.count, MOST_POINTS);
    size_t stride = (size_t) most + LOF_PADDING;
    Comparer *comparer = LOF_NEW_ZEROED(env, Comparer, 1);
    int32_t *places = LOF_NEW(env, int32_t, stride * LOF_PANEL);
    float *least = LOF_NEW(env, float, stride *(LOF_PANEL + 1));
    if (!lof_ok(env))
        return false;
    comparer->env = env;
    comparer->task = *comparison;
    comparer->most = least + stride * LOF_PANEL;
    for (int row = 0; row < LOF_PANEL; row++)
        comparer->lanes[row] = (Lane){0, places + row * stride, least + row * stride};
    make_block(env, &comparer->queries, LOF_PANEL, comparison->points->width);
    make_block(env, &comparer->points, most, comparison->points->width);
    lof_list_reserve(env, &comparer->measured, most);

    for (int32_t first = 0; first < points.count && lof_ok(env); first += most)
        compare_with_block(comparer, queries, part_of(points, first, most));

    lof_list_free(env, &comparer->measured);
    free_block(env, &comparer->points);
    free_block(env, &comparer->queries);
    lof_free(env, least);
    lof_free(env, places);
    lof_free(env, comparer);
    return lof_ok(env);
}
