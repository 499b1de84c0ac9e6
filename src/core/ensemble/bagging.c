#include "core/ensemble/bagging.h"

#include <string.h>

#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/space/space.h"

/* SplitMix64, cut down to [0, limit). Users' seeded results depend on every bit of this. */
static int32_t random_below(uint64_t *state, int32_t limit)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return (int32_t) (lof_mix_bits(*state) % (uint64_t) limit);
}

bool *lof_draw_subspaces(LofEnv *env, int32_t dims, int32_t rounds, uint64_t seed)
{
    bool *subspaces = LOF_NEW(env, bool, ((size_t) rounds * dims));
    int32_t least = LOF_MAX(dims / 2, 1);
    for (int32_t round = 0; round < rounds && lof_checkpoint(env); round++) {
        bool *marks = subspaces + (size_t) round * dims;
        int32_t wanted = least + random_below(&seed, LOF_MAX(dims - least, 1));
        for (int32_t j = 0; j < dims; j++) {
            marks[j] = random_below(&seed, dims - j) < wanted;
            wanted -= marks[j];
        }
    }
    return lof_ok(env) ? subspaces : NULL;
}

typedef struct Bag {
    LofEnv *env;
    const LofRows *rows;
    const LofBagging *bagging;
    LofOptions options;
    const uint8_t *status;
    const double *medians; /* NULL unless there are gaps to fill */

    double *scores;
    int32_t *tallies; /* the rounds that scored each row; its best rank, under breadth-first */
    bool has_scores;

    /* The current round. */
    int32_t *columns;
    int32_t dims;
    int32_t repeats;
    double *values; /* its rows, and then their scores */
    const LofAnalysis *analysis;
} Bag;

static void project(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Bag *bag = argument;
    for (int64_t row = begin; row < end; row++) {
        const double *from = bag->rows->values + row * bag->rows->dims;
        double *to = bag->values + row * bag->dims;
        for (int32_t j = 0; j < bag->dims; j++)
            to[j] = from[bag->columns[j]];
        for (int32_t j = 0; bag->status[row] != LOF_ROW_OK && j < bag->dims; j++) {
            if (bag->status[row] == LOF_ROW_MISSING)
                to[j] = NAN;
            else if (isnan(to[j]))
                to[j] = bag->medians[bag->columns[j]];
        }
    }
}

/* Infinity comes only from an infinite score, never from overflow. */
static double add_times(double sum, double score, double times)
{
    return isinf(sum) || isinf(score) ? INFINITY : lof_saturate(sum + score * times);
}

static void add_scores(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Bag *bag = argument;
    for (int64_t row = begin; row < end; row++) {
        if (isnan(bag->values[row]))
            continue;
        bag->scores[row] = add_times(bag->scores[row], bag->values[row], bag->repeats);
        bag->tallies[row] += bag->repeats;
    }
}

/* A breadth-first walk meets a row at its best rank, in the first round that gives it that. */
static void keep_best_ranked(void *argument, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Bag *bag = argument;
    for (int32_t row = (int32_t) begin; row < end; row++) {
        LofDetail detail = lof_row_detail(bag->analysis, row);
        if (detail.status == LOF_ROW_OK &&
            (bag->tallies[row] == 0 || detail.rank < bag->tallies[row])) {
            bag->scores[row] = detail.score;
            bag->tallies[row] = detail.rank;
        }
    }
}

static bool score_subspace(LofEnv *env, Bag *bag)
{
    int32_t count = bag->rows->count;
    if (!lof_parallel(env, count, 2.0 * bag->dims, project, bag))
        return false;
    LofAnalysis *analysis =
        lof_analyse(env, &(LofRows){bag->values, count, .dims = bag->dims}, &bag->options);
    if (!analysis)
        return false;
    bag->analysis = analysis;
    bag->has_scores |= !lof_counts(analysis).too_few;
    if (bag->bagging->rule == LOF_BAGGING_BREADTH_FIRST)
        return lof_rank_rows(env, analysis) && lof_parallel(env, count, 40, keep_best_ranked, bag);
    bag->values = LOF_NEW(env, double, count);
    return lof_row_scores(env, analysis, bag->values) &&
           lof_parallel(env, count, 2, add_scores, bag);
}

static void run_round(Bag *bag)
{
    double *first_block = LOF_NEW(bag->env, double, (size_t) bag->rows->count * bag->dims);
    bag->values = first_block;
    if (score_subspace(bag->env, bag))
        lof_free_since(bag->env, first_block);
}

static const bool *subspace(const Bag *bag, int32_t round)
{
    return bag->bagging->subspaces + (size_t) round * bag->rows->dims;
}

/* Few columns have few subsets, so the first round with each stands for all of its repeats. */
static int32_t count_repeats(const Bag *bag, int32_t round)
{
    int32_t repeats = 0;
    for (int32_t other = 0; other < bag->bagging->rounds; other++) {
        if (memcmp(subspace(bag, other), subspace(bag, round), bag->rows->dims) != 0)
            continue;
        if (other < round)
            return 0;
        repeats++;
    }
    return repeats;
}

static bool run_rounds(Bag *bag)
{
    for (int32_t round = 0; round < bag->bagging->rounds && lof_checkpoint(bag->env); round++) {
        bag->repeats = count_repeats(bag, round);
        bag->dims = 0;
        for (int32_t j = 0; j < bag->rows->dims; j++) {
            if (subspace(bag, round)[j])
                bag->columns[bag->dims++] = j;
        }
        if (bag->repeats > 0)
            run_round(bag);
    }
    return lof_ok(bag->env);
}

/* Returns the number of rows with a score. */
static int32_t finish_scores(const Bag *bag)
{
    LofBaggingRule rule = bag->bagging->rule;
    double rounds = rule == LOF_BAGGING_SUM ? bag->bagging->rounds : 1;
    int32_t scored = 0;
    int64_t spent = 0;
    for (int32_t row = 0; row < bag->rows->count && lof_pace(bag->env, &spent, 3); row++) {
        scored += bag->tallies[row] > 0;
        if (bag->tallies[row] == 0)
            bag->scores[row] = NAN;
        else if (rule != LOF_BAGGING_BREADTH_FIRST)
            bag->scores[row] = add_times(0, bag->scores[row], rounds / bag->tallies[row]);
    }
    return scored;
}

bool lof_bagging_scores(LofEnv *env, const LofRows *rows, const LofOptions *options,
                        const LofBagging *bagging, double *scores, LofCounts *counts)
{
    lof_begin_phase(env, "preparing rows");
    Bag bag = {.env = env,
               .rows = rows,
               .bagging = bagging,
               .options = *options,
               .status = lof_classify_rows(env, rows, options),
               .scores = scores,
               .tallies = LOF_NEW(env, int32_t, rows->count),
               .columns = LOF_NEW(env, int32_t, rows->dims)};
    if (!lof_ok(env))
        return false;
    bag.options.missing = LOF_MISSING_SKIP;

    *counts = lof_count_rows(bag.status, rows->count, options);
    int64_t spent = 0;
    for (int32_t row = 0; row < rows->count && lof_pace(env, &spent, 4); row++) {
        scores[row] = 0;
        bag.tallies[row] = 0;
    }
    if (counts->filled > 0)
        bag.medians = lof_column_medians(env, &(LofColumns){*rows, bag.status});
    if (!run_rounds(&bag))
        return false;

    int32_t scored = finish_scores(&bag);
    counts->too_few = !bag.has_scores;
    counts->usable = bag.has_scores ? scored : counts->usable;
    counts->missing = rows->count - counts->usable;
    return lof_ok(env);
}
