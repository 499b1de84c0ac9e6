#include "core/search/dense_plan.h"

#include "core/base/kernel.h"
#include "core/base/order.h"
#include "core/search/rankings.h"

/* Measured beside the tree's costs, to which they keep their ratio on any instruction set. */
#define PAIR_COST 0.075
#define RANKED_PAIR_COST 0.11
#define WORD_COST 0.0095
#define SHORTLIST_COST 60.0 /* for each entry at the end, of the many that came and went */

#define DEEPEST 512
#define MOST 0.97 /* of the queries: the share that lists and rankings are made to fit */

static double pair_count(const LofSearch *search)
{
    return search->index->tree->points.count * (search->source.queries_are_points ? 0.5 : 1);
}

/* Measuring waits for memory, so beside the other costs it counts for less on narrower vectors. */
static double common_cost(const LofSearch *search, const LofEnv *env, int bits, double measured)
{
    int32_t words = lof_word_count(search->index->normalization.dims, bits);
    double surplus = (measured - search->needed) * env->kernel->lanes / 24;
    return pair_count(search) * WORD_COST * words +
           lof_search_finishing_cost(search, search->needed + surplus);
}

static double shortlist_cost(const LofSearch *search, double shortlisted)
{
    return pair_count(search) * PAIR_COST + SHORTLIST_COST * shortlisted;
}

static double ranking_cost(const LofSearch *search, const LofEnv *env, double depth)
{
    int32_t points = search->index->tree->points.count;
    if (points > LOF_MOST_RANKED_POINTS || depth > DEEPEST || env->host.never_ranks)
        return INFINITY;
    /* Nearly every panel brings a vector of queries something, and the first few bring much. */
    return pair_count(search) * RANKED_PAIR_COST +
           (depth + 8) * (points / 1000.0 + 2.5 + depth / 32);
}

/* The wider the points, the more it costs to give a query up. */
static double depth_for(const LofSearch *search, double measured)
{
    double headroom = 1.15 + LOF_MIN(search->index->normalization.dims / 2000.0, 0.35);
    return LOF_RANK_STEP * ceil((headroom * measured + 2) / LOF_RANK_STEP);
}

double lof_dense_hoped_cost(const LofSearch *search, const LofEnv *env, int bits)
{
    double measured = search->needed * (bits == 8 ? 1.3 : 1);
    double listed = search->needed * (bits == 8 ? 1.7 : 1);
    double listing = shortlist_cost(search, listed);
    double ranking = ranking_cost(search, env, depth_for(search, listed));
    return common_cost(search, env, bits, measured) + LOF_MIN(listing, ranking);
}

double lof_fallback_scan_cost(const LofSearch *search, int bits)
{
    int32_t words = lof_word_count(search->index->normalization.dims, bits);
    return search->index->tree->points.count * (PAIR_COST + WORD_COST * words) +
           2 * SHORTLIST_COST * search->needed +
           lof_search_finishing_cost(search, 2.0 * search->needed);
}

static int32_t capacity_for(const LofSearch *search, double shortlisted)
{
    double enough = 2.0 * search->index->tree->points.count + 16;
    return (int32_t) LOF_MIN(LOF_MIN(1.5 * shortlisted + 32, enough), INT32_MAX);
}

/* The entries within the likely k-distance, which lies inside the radius by both points' errors. */
static int32_t likely_measured(const LofShortlists *sample, int32_t query)
{
    const LofShortlisted *entries = lof_shortlist_entries(sample, query);
    int32_t count = 0;
    for (int32_t i = 0; i < sample->lists[query].count; i++) {
        float errors = sample->queries->errors[query] + sample->points->errors[entries[i].id];
        count += entries[i].least + 0.9F * errors <= sample->radii[query];
    }
    return LOF_MAX(count, sample->needed);
}

/* Counts for the sampled queries that the filter did not give up. */
typedef struct Tally {
    double listed[LOF_PANEL];
    double measured[LOF_PANEL];
    int32_t size;
    int32_t given_up;
} Tally;

static Tally tally_sample(const LofShortlists *sample)
{
    Tally tally = {0};
    for (int32_t query = 0; query < sample->queries->count; query++) {
        if (lof_shortlist_is_whole(sample, query)) {
            tally.listed[tally.size] = sample->lists[query].count;
            tally.measured[tally.size++] = likely_measured(sample, query);
        } else {
            tally.given_up++;
        }
    }
    if (tally.size == 0)
        tally.listed[0] = tally.measured[tally.size++] = sample->needed;
    return tally;
}

static double mean_up_to(const double *counts, int32_t size, double limit)
{
    double total = 0;
    for (int32_t i = 0; i < size; i++)
        total += counts[i] <= limit ? counts[i] : 0;
    return total / size;
}

/* A query that is given up costs `hard_cost`. Rankings are all as deep, so they may shed a few. */
static void judge_sample(const LofSearch *search, LofEnv *env, const LofShortlists *sample,
                         double hard_cost, LofDensePlan *plan)
{
    Tally tally = tally_sample(sample);
    int bits = plan->points.bits;
    plan->capacity = capacity_for(search, lof_quantile(env, tally.listed, tally.size, MOST));
    plan->cost = common_cost(search, env, bits, mean_up_to(tally.measured, tally.size, INFINITY)) +
                 shortlist_cost(search, mean_up_to(tally.listed, tally.size, INFINITY));
    for (int percent = 0; percent <= 40; percent += 5) {
        double shed = percent / 100.0;
        double depth =
            depth_for(search, lof_quantile(env, tally.measured, tally.size, MOST - shed));
        double cost =
            common_cost(search, env, bits, mean_up_to(tally.measured, tally.size, depth)) +
            ranking_cost(search, env, depth) + shed * hard_cost;
        if (cost < plan->cost) {
            plan->is_ranked = true;
            plan->capacity = (int32_t) depth;
            plan->cost = cost;
        }
    }
    plan->cost += hard_cost * tally.given_up / sample->queries->count;
}

LofDensePlan lof_dense_probe(const LofSearch *search, LofEnv *env, int bits, double hard_cost)
{
    const LofNormalization *normalization = &search->index->normalization;
    const LofPoints *points = &search->index->tree->points;
    LofPoints queries = search->queries->points;
    queries.count = search->queries->bulk.count;
    LofDensePlan plan = {.cost = INFINITY};
    int32_t sample_size = LOF_CLAMP(queries.count / 128, LOF_PANEL / 4, LOF_PANEL);
    LofQuantized sample;
    LofShortlists shortlists;
    if (!lof_quantize(env, &plan.points, normalization, points, points->count, bits) ||
        !lof_quantize(env, &sample, normalization, &queries, LOF_MIN(queries.count, sample_size),
                      bits) ||
        !lof_shortlists_build(env, &shortlists, &sample, &plan.points, search->needed,
                              capacity_for(search, 6.0 * search->needed + 200)))
        return plan;
    judge_sample(search, env, &shortlists, hard_cost, &plan);
    lof_shortlists_free(env, &shortlists);
    lof_quantized_free(env, &sample);
    return plan;
}

void lof_dense_plan_free(LofEnv *env, LofDensePlan *plan)
{
    lof_quantized_free(env, &plan->points);
}
