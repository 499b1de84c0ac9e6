#include "dense_plan.h"

#include "kernel.h"
#include "order.h"
#include "rankings.h"

/* Measured beside the tree's costs, to which they keep their ratio on any instruction set. */
#define PAIR_COST 0.075
#define RANKED_PAIR_COST 0.11
#define WORD_COST 0.0095
#define SHORTLIST_COST 60.0 /* for each entry at the end, of the many that came and went */

#define DEEPEST 512

static double pair_count(const LofSearch *search)
{
    return search->index->tree->points.count * (search->source.queries_are_points ? 0.5 : 1);
}

static double common_cost(const LofSearch *search, int bits, double measured)
{
    int32_t words = lof_code_word_count(search->index->frame.dims, bits);
    return pair_count(search) * WORD_COST * words + lof_search_finishing_cost(search, measured);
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
    double headroom = 1.15 + LOF_MIN(search->index->frame.dims / 2000.0, 0.35);
    return LOF_RANK_STEP * ceil((headroom * measured + 2) / LOF_RANK_STEP);
}

double lof_dense_hoped_cost(const LofSearch *search, const LofEnv *env, int bits)
{
    double measured = search->needed * (bits == 8 ? 1.3 : 1);
    double listed = search->needed * (bits == 8 ? 1.7 : 1);
    double listing = shortlist_cost(search, listed);
    double ranking = ranking_cost(search, env, depth_for(search, listed));
    return common_cost(search, bits, measured) + LOF_MIN(listing, ranking);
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

/* The mean of some counts, and one that few exceed. */
typedef struct Tally {
    double mean;
    double high;
} Tally;

static Tally tally(const LofSearch *search, LofEnv *env, double *counts, int32_t size)
{
    if (size == 0)
        return (Tally){search->needed, search->needed};
    double total = 0;
    for (int32_t i = 0; i < size; i++)
        total += counts[i];
    return (Tally){total / size, lof_quantile(env, counts, size, 0.97)};
}

static void judge_sample(const LofSearch *search, LofEnv *env, const LofShortlists *sample,
                         double tree_cost, LofDensePlan *plan)
{
    double listed_counts[LOF_PANEL];
    double measured_counts[LOF_PANEL];
    int32_t whole = 0;
    int32_t size = sample->queries->count;
    for (int32_t query = 0; query < size; query++) {
        if (lof_shortlist_is_whole(sample, query)) {
            listed_counts[whole] = sample->lists[query].count;
            measured_counts[whole++] = likely_measured(sample, query);
        }
    }
    Tally listed = tally(search, env, listed_counts, whole);
    Tally measured = tally(search, env, measured_counts, whole);
    double listing = shortlist_cost(search, listed.mean);
    double depth = depth_for(search, measured.high);
    double ranking = ranking_cost(search, env, depth);
    plan->is_ranked = ranking < listing;
    plan->capacity = plan->is_ranked ? (int32_t) depth : capacity_for(search, listed.high);
    plan->cost = common_cost(search, plan->codes.bits, measured.mean) + LOF_MIN(listing, ranking) +
                 tree_cost * (size - whole) / size;
}

LofDensePlan lof_dense_probe(const LofSearch *search, LofEnv *env, int bits, double tree_cost)
{
    const LofFrame *frame = &search->index->frame;
    const LofPoints *points = &search->index->tree->points;
    const LofPoints *queries = &search->queries->points;
    LofDensePlan plan = {.cost = INFINITY};
    int32_t sample_size = LOF_CLAMP(queries->count / 128, LOF_PANEL / 4, LOF_PANEL);
    LofCodes sample;
    LofShortlists shortlists;
    if (!lof_codes_build(env, &plan.codes, frame, points, points->count, bits) ||
        !lof_codes_build(env, &sample, frame, queries, LOF_MIN(queries->count, sample_size),
                         bits) ||
        !lof_shortlists_build(env, &shortlists, &sample, &plan.codes, search->needed,
                              capacity_for(search, 6.0 * search->needed + 200)))
        return plan;
    judge_sample(search, env, &shortlists, tree_cost, &plan);
    lof_shortlists_free(env, &shortlists);
    lof_codes_free(env, &sample);
    return plan;
}

void lof_dense_plan_free(LofEnv *env, LofDensePlan *plan)
{
    lof_codes_free(env, &plan->codes);
}
