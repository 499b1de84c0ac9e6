/*
 * Given one side's class, the other side's counts are smoothed toward its overall shares (a
 * Dirichlet prior). The prior's weight, the looseness, is the one that best predicts each row from
 * the rest: near 0 where one category fixes the other, and huge where they are independent.
 */
#include "core/auto_checks/pairs.h"

#include <stdlib.h>

#include "core/base/parallel.h"

#define FEW_ROWS 5.0
#define MOST_SHORTFALL 50 /* missing rows that add to the evidence */
#define FEW_ODDITIES 3.0
#define PAIR_WEIGHT 2.0
#define LEAST_PROMISE 30
#define PAIR_WORK 4e6 /* rows times pairs */
#define PAIRS_PER_FEATURE 2
#define LOOSENESS_STEPS 8
#define LOOSEST 64.0

_Static_assert(MOST_PAIRS / MOST_LINKED >= PAIRS_PER_FEATURE, "a stored model must be readable");

typedef struct Candidate {
    int32_t features[2];
    double looseness[2];
    double promise; /* the odds against a class that the commonest of either side never has */
} Candidate;

typedef struct Search {
    LofEnv *env;
    const LofAutoModel *model;
    Block sample;
    Candidate *candidates;
} Search;

static Cell *find_cell(const Pair *pair, const int32_t classes[2])
{
    uint32_t slot =
        ((uint32_t) classes[0] * 0x9e3779b1U + (uint32_t) classes[1] * 0x85ebca6bU) >> 12;
    for (;; slot++) {
        Cell *cell = &pair->slots[slot & pair->slot_mask];
        if (cell->count == 0 || (cell->classes[0] == classes[0] && cell->classes[1] == classes[1]))
            return cell;
    }
}

static void add_cell(Pair *pair, Cell added)
{
    Cell *cell = find_cell(pair, added.classes);
    pair->totals[0][added.classes[0]] += added.count;
    pair->totals[1][added.classes[1]] += added.count;
    pair->total += added.count;
    added.count += cell->count;
    *cell = added;
}

/* The totals follow the slots, in the same block. */
static bool open_slots(LofEnv *env, const LofAutoModel *model, Pair *pair, int64_t most_cells)
{
    int32_t first = all_classes(&model->features[pair->features[0]]);
    int32_t second = all_classes(&model->features[pair->features[1]]);
    uint32_t size = slots_for(LOF_MIN(most_cells, (int64_t) first * second));
    pair->slots =
        lof_alloc_zeroed(env, size * sizeof(Cell) + (first + second) * sizeof(int32_t), 1);
    if (!pair->slots)
        return false;
    pair->slot_mask = size - 1;
    pair->totals[0] = (int32_t *) (pair->slots + size);
    pair->totals[1] = pair->totals[0] + first;
    pair->total = 0;
    return true;
}

static double odds_given(const Pair *pair, const int32_t classes[2], int side, int32_t together,
                         int32_t own)
{
    int32_t self = LOF_MIN(own, together);
    double given = pair->totals[side][classes[side]] - self;
    double other = pair->totals[!side][classes[!side]] - self;
    double looseness = pair->looseness[side];

    /* A class that is hardly seen anywhere is for its own column to judge. */
    double odds = (given + looseness) * other /
                  ((double) (together - self) * pair->total + looseness * (other + FEW_ROWS));
    return LOF_MAX(odds, 1);
}

/* It grows with the odds and with the rows that are missing, and less if many are one of a kind. */
static double surprise_of(const Pair *pair, const int32_t classes[2], int32_t together, int32_t own)
{
    double odds = LOF_MAX(odds_given(pair, classes, 0, together, own),
                          odds_given(pair, classes, 1, together, own));
    double expected = (double) pair->totals[0][classes[0]] * pair->totals[1][classes[1]] /
                      LOF_MAX(pair->total, 1);
    double shortfall = expected / (LOF_MAX(together - own, 0) + 1.0);
    double evidence =
        odds * (1 + LOF_MIN(shortfall, MOST_SHORTFALL)) / (1 + pair->oddities / FEW_ODDITIES);
    return PAIR_WEIGHT * quick_log(LOF_MAX(evidence, 1));
}

bool lof_pair_index(LofEnv *env, const LofAutoModel *model, Pair *pair)
{
    if (!open_slots(env, model, pair, pair->cell_count))
        return false;
    for (int32_t c = 0; c < pair->cell_count; c++)
        add_cell(pair, pair->cells[c]);
    for (const Cell *cell = pair->cells; cell < pair->cells + pair->cell_count; cell++) {
        pair->oddities += cell->count == 1 && pair->totals[0][cell->classes[0]] >= 10 &&
                          pair->totals[1][cell->classes[1]] >= 10;
    }
    for (Cell *cell = pair->slots; cell <= pair->slots + pair->slot_mask; cell++) {
        if (cell->count > 0)
            cell->surprise =
                (float) surprise_of(pair, cell->classes, cell->count, own_count(model));
    }
    return lof_checkpoint(env);
}

/* Lists the cells at the front of the slots, which are then no longer a hash table. */
static bool count_cells(LofEnv *env, const LofAutoModel *model, const Block *sample, Pair *pair)
{
    if (!open_slots(env, model, pair, sample->count))
        return false;
    const double *values[2] = {values_of(sample, pair->features[0]),
                               values_of(sample, pair->features[1])};
    int32_t last[2];
    for (int side = 0; side < 2; side++)
        last[side] = model->features[pair->features[side]].classes.count + NULL_CLASS;
    for (int32_t i = 0; i < sample->count; i++) {
        Cell cell = {{(int32_t) values[0][i], (int32_t) values[1][i]}, .count = 1};
        if (cell.classes[0] <= last[0] && cell.classes[1] <= last[1])
            add_cell(pair, cell);
    }
    pair->cells = pair->slots;
    for (uint32_t slot = 0; slot <= pair->slot_mask; slot++) {
        Cell cell = pair->slots[slot];
        pair->cells[pair->cell_count] = cell;
        pair->cell_count += cell.count > 0;
    }
    return true;
}

/* The log-likelihood of each row given the rest, over that of independence. */
static double gain_at(const Pair *pair, int side, double looseness)
{
    double gain = quick_log(looseness / LOOSEST); /* as if one more row had been a surprise */
    for (int32_t c = 0; c < pair->cell_count; c++) {
        const Cell *cell = &pair->cells[c];
        double given = pair->totals[side][cell->classes[side]] - 1;
        double other = pair->totals[!side][cell->classes[!side]] - 1;
        if (other > 0)
            gain += cell->count * quick_log(((cell->count - 1) * pair->total / other + looseness) /
                                            (given + looseness));
    }
    return gain;
}

/* Tightens from the loosest for as long as that helps. Infinite if even the first step does not. */
static double fit_looseness(const Pair *pair, int side)
{
    double looseness = LOOSEST;
    double gain = gain_at(pair, side, looseness);
    if (gain < 10)
        return HUGE_NUMBER;
    for (int step = 0; step < LOOSENESS_STEPS; step++) {
        double tighter = gain_at(pair, side, looseness / 3);
        if (tighter <= gain)
            break;
        gain = tighter;
        looseness /= 3;
    }
    return looseness;
}

static void try_candidates(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Search *search = job;
    for (int64_t c = begin; c < end; c++) {
        Candidate *candidate = &search->candidates[c];
        Pair pair = {.features = {candidate->features[0], candidate->features[1]}};
        if (!count_cells(search->env, search->model, &search->sample, &pair))
            return;
        for (int side = 0; side < 2; side++) {
            candidate->looseness[side] = fit_looseness(&pair, side);
            candidate->promise =
                LOF_MAX(candidate->promise, pair.totals[side][0] / candidate->looseness[side]);
        }
        lof_free(search->env, pair.slots);
    }
}

static int most_promising_first(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->promise != b->promise)
        return a->promise > b->promise ? -1 : 1;
    return a->features[0] != b->features[0] ? a->features[0] - b->features[0]
                                            : a->features[1] - b->features[1];
}

static bool keep_pair(LofEnv *env, LofAutoModel *model, const Block *sample,
                      const Candidate *candidate)
{
    Pair *pair = &model->pairs[model->pair_count++];
    *pair = (Pair){.features = {candidate->features[0], candidate->features[1]},
                   .looseness = {candidate->looseness[0], candidate->looseness[1]}};
    if (!count_cells(env, model, sample, pair))
        return false;
    pair->cells = lof_resize(env, pair->slots, pair->cell_count, sizeof(Cell));
    return pair->cells && lof_pair_index(env, model, pair);
}

/* The calendars of two times are tied by the span between them, which is judged as a number. */
static bool may_pair(LofAutoFacet a, LofAutoFacet b)
{
    return a.column == b.column || !is_of_calendar(a) || !is_of_calendar(b);
}

bool lof_pairs_fit(LofEnv *env, LofAutoModel *model, const Block *sample)
{
    int32_t categories[MOST_LINKED];
    int32_t count = 0;
    for (int32_t f = 0; f < model->feature_count && count < MOST_LINKED; f++) {
        if (model->features[f].is_category && !is_group(&model->features[f]))
            categories[count++] = f;
    }
    Candidate *candidates = LOF_NEW(env, Candidate, count * count / 2);
    model->pairs = LOF_NEW(env, Pair, PAIRS_PER_FEATURE * count);
    if (!lof_ok(env))
        return false;
    int32_t listed = 0;
    for (int32_t a = 0; a < count; a++) {
        for (int32_t b = 0; b < a; b++) {
            if (may_pair(model->features[categories[b]].facet,
                         model->features[categories[a]].facet))
                candidates[listed++] = (Candidate){.features = {categories[b], categories[a]}};
        }
    }
    Search search = {env, model, block_from(sample, 0, (int64_t) PAIR_WORK / (listed + 1)),
                     candidates};
    if (!lof_parallel(env, listed, 20.0 * search.sample.count, try_candidates, &search))
        return false;
    qsort(candidates, listed, sizeof *candidates, most_promising_first);
    for (int32_t c = 0;
         c < LOF_MIN(listed, PAIRS_PER_FEATURE * count) && candidates[c].promise > LEAST_PROMISE;
         c++) {
        if (!keep_pair(env, model, sample, &candidates[c]))
            return false;
    }
    lof_free(env, candidates);
    return true;
}

int32_t lof_pair_count(const Pair *pair, const int32_t classes[2])
{
    return find_cell(pair, classes)->count;
}

Cell lof_pair_commonest(const Pair *pair, int side, int32_t class)
{
    Cell best = {0};
    for (int32_t c = 0; c < pair->cell_count; c++) {
        if (pair->cells[c].classes[side] == class && pair->cells[c].count > best.count)
            best = pair->cells[c];
    }
    return best;
}

double lof_pair_odds(const LofAutoModel *model, const Pair *pair, const int32_t classes[2],
                     int side)
{
    return odds_given(pair, classes, side, lof_pair_count(pair, classes), own_count(model));
}

void lof_pair_judge(const LofAutoModel *model, const Pair *pair, const Block *block,
                    double *surprises)
{
    const double *values[2] = {values_of(block, pair->features[0]),
                               values_of(block, pair->features[1])};
    for (int32_t i = 0; i < block->count; i++) {
        int32_t classes[2] = {(int32_t) values[0][i], (int32_t) values[1][i]};
        const Cell *cell = find_cell(pair, classes);
        surprises[i] =
            cell->count > 0 ? cell->surprise : surprise_of(pair, classes, 0, own_count(model));
    }
}
