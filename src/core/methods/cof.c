/*
 * COF (Tang et al. 2002): a point's size is the mean step of a chain that takes in its neighbours,
 * the closest to the chain first, with the most weight on the early steps.
 */
#include "core/score/scorer.h"

/* Ties can change the later steps, so they go by coordinates, and not by the order of the rows. */
static int32_t closest(const LofPoints *points, const LofList *left)
{
    double least = INFINITY;
    for (int32_t i = 0; i < left->count; i++)
        least = LOF_MIN(left->distances[i], least);
    int32_t best = -1;
    for (int32_t i = 0; i < left->count; i++) {
        if (left->distances[i] <= least * LOF_TIE &&
            (best < 0 || lof_point_precedes(points, left->ids[i], left->ids[best])))
            best = i;
    }
    return best;
}

/*
 * `left` holds the neighbours outside the chain, and how far each is from it. Copies add no step.
 */
static double chain(const LofScorer *scorer, const LofNeighborhood *neighborhood, double rows,
                    LofList left, double *measured)
{
    const LofSource *source = scorer->source;
    double rows_left = rows - neighborhood->own_copies;
    double size = 0;
    int64_t spent = 0;
    while (left.count > 0 && lof_pace_measuring(scorer, &spent, left.count)) {
        int32_t next = closest(source->points, &left);
        int32_t id = left.ids[next];
        size += left.distances[next] * (2 * rows_left / (rows * (rows + 1)));
        rows_left -= lof_weight(neighborhood->weights, id);
        left.ids[next] = left.ids[--left.count];
        left.distances[next] = left.distances[left.count];
        source->measure(source, scorer->env, id, left.ids, left.count, measured);
        for (int32_t i = 0; i < left.count; i++)
            left.distances[i] = LOF_MIN(measured[i], left.distances[i]);
    }
    return lof_saturate(size);
}

static void find_size(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    LofList left = lof_scratch_list(scorer, worker, 2 * (int64_t) neighborhood->count);
    LofList all = {(int32_t *) neighborhood->ids, .distances = (double *) neighborhood->distances};
    double *sizes = lof_scratch(scorer, worker);
    if (!left.ids)
        return;
    for (int32_t level = 0; level < neighborhood->levels; level++) {
        left.count = (int32_t) neighborhood->ends[level];
        lof_list_copy(&all, left.count, left);
        sizes[level] = chain(scorer, neighborhood, neighborhood->rows[level], left,
                             left.distances + left.count);
    }
    lof_keep_sizes(scorer, neighborhood, LOF_COMPARES_SIZES, sizes);
}

LOF_INLINE void compare_sizes(void *scorer, int worker, const LofNeighborhood *neighborhood)
{
    lof_keep_score(scorer, neighborhood,
                   lof_size_ratios(scorer, worker, neighborhood, LOF_COMPARES_SIZES));
}

LOF_PASS(size_pass, find_size, .reads_distances = true);
LOF_PASS(comparison, compare_sizes, .reads_distances = false);

const LofMethodInfo lof_method_cof = {
    .name = "cof",
    .title = "Connectivity-based outlier factor",
    .meaning = "A score near 1 is ordinary; at 2, the steps that join a row to its neighbours, the "
               "rows most like it, are twice as long as theirs.",
    .is_local = true,
    .baseline = 1,
    .needs_dataset = true,
    .compares = LOF_COMPARES_SIZES,
    .passes = {&size_pass, &comparison}};
