#include "reference.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "reference_copies.h"
#include "reference_relatives.h"

#define LOOP_LAMBDA 3

static const LofOptions *options_of(const Reference *reference)
{
    return &reference->space.options;
}

RefFit *ref_fit(const Reference *reference, int row, int k)
{
    return &reference
                ->fits[(size_t) (k - options_of(reference)->k) * reference->points.count + row];
}

LofRowStatus ref_status(const Reference *reference, int row)
{
    if (ref_usable(&reference->points, row) && reference->counts.too_few)
        return LOF_ROW_TOO_FEW;
    return reference->points.status[row];
}

bool ref_scored(const Reference *reference, int row)
{
    return ref_usable(&reference->points, row) && !reference->counts.too_few;
}

static LofDuplicates policy_at(const Reference *reference, int k)
{
    const Reference *fitted = reference->fitted;
    const LofOptions *options = options_of(reference);

    if (options->duplicates != LOF_DUPLICATES_AUTO)
        return options->duplicates;
    return fitted->largest_pile > k && fitted->places > 2 * k && !ref_is_knn(options->method)
               ? LOF_DUPLICATES_DISTINCT
               : LOF_DUPLICATES_SPREAD;
}

/* Whether a neighbour is one of the k: under `distinct`, one row of each other place is. */
static bool counts_towards_k(const Reference *reference, RefNeighbor neighbor, int k)
{
    return policy_at(reference, k) != LOF_DUPLICATES_DISTINCT ||
           (neighbor.distance > 0 && reference->fitted->place[neighbor.row] == neighbor.row);
}

/* The k-th smallest distance that counts, or the largest if there are fewer. */
static Real kth_distance(const Reference *reference, const RefNeighbor *items, int count, int k)
{
    Real smallest[k + 1];
    int kept = 0;

    for (int i = 0; i < count; i++) {
        Real distance = items[i].distance;
        int at = kept;

        if ((kept > 0 && kept == k && distance >= smallest[k - 1]) ||
            !counts_towards_k(reference, items[i], k))
            continue;
        for (; at > 0 && smallest[at - 1] > distance; at--)
            smallest[at] = smallest[at - 1];
        smallest[at] = distance;
        kept += kept < k;
    }
    return kept > 0 ? smallest[kept - 1] : 0;
}

static int compare_neighbors(const void *left, const void *right)
{
    const RefNeighbor *a = left;
    const RefNeighbor *b = right;

    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return a->row - b->row;
}

static int measure_all(const Reference *reference, int row, RefNeighbor *all)
{
    const RefPoints *others = &reference->fitted->points;
    const double *point = ref_point(&reference->points, row);
    int count = 0;

    for (int other = 0; other < others->count; other++)
        if (ref_usable(others, other) && (other != row || reference->fitted != reference))
            all[count++] = (RefNeighbor){
                other, ref_distance(&reference->space, point, ref_point(others, other))};
    return count;
}

/* The list goes a little past the last tie, to show what nearly ties. */
static RefList list_around(const Reference *reference, int row, RefNeighbor *all)
{
    int count = measure_all(reference, row, all);
    Real radius = 0;
    RefList list = {.undecided =
                        reference->fitted != reference && ref_is_within_noise(reference, row)};

    for (int k = options_of(reference)->k; k <= options_of(reference)->k_max; k++)
        if (k == options_of(reference)->k_max ||
            policy_at(reference, k) != policy_at(reference, k + 1))
            radius = fmaxl(radius, kth_distance(reference, all, count, k) * (1 + 1e-9));
    for (int i = 0; i < count; i++) {
        Real distance = all[i].distance;

        if (distance == 0)
            list.copies++;
        else if (list.nearest_different == 0 || distance < list.nearest_different)
            list.nearest_different = distance;
        if (distance <= radius)
            all[list.count++] = all[i];
    }
    qsort(all, list.count, sizeof(RefNeighbor), compare_neighbors);
    list.items = memcpy(NEW(RefNeighbor, list.count), all, list.count * sizeof(RefNeighbor));
    return list;
}

static Real spread_k_distance(const Reference *fitted, const RefList *list, int k)
{
    int dims = (int) fmax(1, fmin(fitted->space.varying, fitted->places - 1));

    return list->nearest_different * pow((double) k / (list->copies + 1), 1.0 / dims);
}

static void find_neighborhood(Reference *reference, int row, int k)
{
    RefList *list = &reference->lists[row];
    RefFit *fit = ref_fit(reference, row, k);
    bool is_new = reference->fitted != reference;
    bool *undecided = is_new ? &list->undecided : &reference->undecided;
    double doubt = fmin(reference->tolerance / 200, 2e-11);
    Real edge;

    fit->k_distance = kth_distance(reference, list->items, list->count, k);
    edge = fit->k_distance * LOF_TIE;
    for (int i = 0; i < list->count; i++) {
        fit->size += list->items[i].distance <= edge;
        *undecided |= fabsl(list->items[i].distance - edge) < doubt * edge;
    }

    bool is_pile = list->copies + !is_new > k;

    fit->spread = is_pile && policy_at(reference, k) == LOF_DUPLICATES_SPREAD;
    fit->is_inlier = is_pile && (options_of(reference)->duplicates != LOF_DUPLICATES_DISTINCT ||
                                 reference->fitted->places == 1);
    if (fit->spread)
        fit->k_distance = is_new ? ref_fit(reference->fitted, list->items[0].row, k)->k_distance
                                 : spread_k_distance(reference, list, k);
}

static const RefFit *neighbor_fit(const Reference *reference, int row, int k, int i)
{
    if (reference->single_place_fit.k_distance > 0)
        return &reference->single_place_fit;
    return ref_fit(reference->fitted, reference->lists[row].items[i].row, k);
}

Real ref_neighbor_distance(const Reference *reference, int row, int k, int i)
{
    const RefFit *fit = ref_fit(reference, row, k);

    return fit->spread ? fit->k_distance : reference->lists[row].items[i].distance;
}

Real ref_neighbor_reach(const Reference *reference, int row, int k, int i)
{
    return fmaxl(neighbor_fit(reference, row, k, i)->k_distance,
                 ref_neighbor_distance(reference, row, k, i));
}

static void measure_extent(Reference *reference, int row, int k)
{
    LofMethod method = options_of(reference)->method;
    RefFit *fit = ref_fit(reference, row, k);
    Real sum = 0;

    for (int i = 0; i < fit->size; i++) {
        Real length = method == LOF_METHOD_LOF ? ref_neighbor_reach(reference, row, k, i)
                                               : ref_neighbor_distance(reference, row, k, i);

        sum += method == LOF_METHOD_LOOP ? length * length : length;
    }
    if (fit->is_inlier && reference->fitted->places == 1)
        sum = 0;
    fit->extent = method == LOF_METHOD_LOOP ? sqrtl(sum / fit->size) : sum / fit->size;
    if (method == LOF_METHOD_COF && !fit->spread)
        fit->extent = ref_chaining_distance(reference, row, k);
}

static Real ratio(Real a, Real b)
{
    return a == 0 && b == 0 ? 1 : a / b;
}

static Real capped(const Reference *reference, Real factor)
{
    bool stays = isinf(factor) && options_of(reference)->duplicates == LOF_DUPLICATES_INFINITE;

    return stays ? factor : fminl(factor, 1e30);
}

static Real outlier_factor(const Reference *reference, int row, int k)
{
    const RefFit *fit = ref_fit(reference, row, k);
    Real sum = 0;

    for (int i = 0; i < fit->size; i++)
        sum += ratio(fit->extent, neighbor_fit(reference, row, k, i)->extent);
    return fit->is_inlier ? 1 : capped(reference, sum / fit->size);
}

static Real over_mean_extent(const Reference *reference, int row, int k)
{
    const RefFit *fit = ref_fit(reference, row, k);
    Real sum = 0;

    for (int i = 0; i < fit->size; i++)
        sum += neighbor_fit(reference, row, k, i)->extent;
    return fit->is_inlier ? 1 : capped(reference, ratio(fit->extent, sum / fit->size));
}

static Real plof(const Reference *reference, int row, int k)
{
    Real factor = over_mean_extent(reference, row, k) - 1;

    return fabsl(factor) <= 1e-10 ? 0 : factor;
}

/* An infinite PLOF would make every other score 0, so it stays out. */
static Real loop_norm(const Reference *reference, int k)
{
    Real sum = 0;
    int count = 0;

    for (int row = 0; row < reference->points.count; row++) {
        Real factor = ref_scored(reference, row) ? plof(reference, row, k) : INFINITY;

        if (isfinite(factor)) {
            sum += factor * factor;
            count++;
        }
    }
    return LOOP_LAMBDA * sqrtl(sum / count);
}

static Real loop_score(const Reference *reference, int row, int k)
{
    Real norm = reference->fitted->loop_norms[k];
    Real factor = plof(reference, row, k);

    if (isinf(factor) && options_of(reference)->duplicates == LOF_DUPLICATES_INFINITE)
        return 1;
    return factor > 0 ? erfl(factor / (norm * sqrtl(2))) : 0;
}

static Real knn_weight(const Reference *reference, int row, int k)
{
    Real sum = 0;

    for (int i = 0; i < k; i++)
        sum += ref_neighbor_distance(reference, row, k, i);
    return sum;
}

static Real exact_score(const Reference *reference, int row, int k)
{
    bool is_pile = ref_fit(reference, row, k)->is_inlier;

    switch (options_of(reference)->method) {
    case LOF_METHOD_APPROXIMATE:
    case LOF_METHOD_LOF:
    case LOF_METHOD_SIMPLIFIED:
        return outlier_factor(reference, row, k);
    case LOF_METHOD_LOOP:
        return loop_score(reference, row, k);
    case LOF_METHOD_KNN:
        return ref_fit(reference, row, k)->k_distance;
    case LOF_METHOD_KNN_WEIGHT:
        return knn_weight(reference, row, k);
    case LOF_METHOD_INFLO:
        return is_pile ? 1 : capped(reference, ref_inflo(reference, row, k));
    case LOF_METHOD_LDOF:
        return is_pile ? 0.5 : capped(reference, ref_ldof(reference, row, k));
    case LOF_METHOD_COF:
        return over_mean_extent(reference, row, k);
    case LOF_METHOD_COUNT:
        break;
    }
    abort();
}

static void score_row(Reference *reference, int row, int k)
{
    Real score = exact_score(reference, row, k);
    bool stays = isinf(score) && options_of(reference)->duplicates == LOF_DUPLICATES_INFINITE;

    ref_fit(reference, row, k)->score = (double) (stays ? score : fminl(score, DBL_MAX));
}

static void for_each_row(Reference *reference, int k, void (*step)(Reference *, int, int))
{
    for (int row = 0; row < reference->points.count; row++)
        if (ref_scored(reference, row))
            step(reference, row, k);
}

static Reference *score_all(Reference *reference)
{
    const LofOptions *options = options_of(reference);
    int count = reference->points.count;
    RefNeighbor *all = NEW(RefNeighbor, reference->fitted->points.count);

    if (reference->counts.too_few) {
        /* Whether a row on the centre counts as missing depends on whether one stops to scale. */
        reference->undecided |= options->metric == LOF_COSINE && options->scale != LOF_SCALE_NONE;
        return reference;
    }
    reference->lists = NEW(RefList, count);
    reference->fits = NEW(RefFit, (size_t) count * (options->k_max - options->k + 1));
    reference->loop_norms = NEW(Real, options->k_max + 1);
    for (int row = 0; row < count; row++)
        if (ref_scored(reference, row))
            reference->lists[row] = list_around(reference, row, all);

    for (int k = options->k; k <= options->k_max; k++) {
        for_each_row(reference, k, find_neighborhood);
        for_each_row(reference, k, measure_extent);
        if (options->method == LOF_METHOD_LOOP)
            reference->loop_norms[k] = loop_norm(reference, k);
        for_each_row(reference, k, score_row);
    }
    return reference;
}

static Reference *read_rows(RefSpace space, const LofRows *rows)
{
    Reference *reference = NEW(Reference, 1);

    reference->space = space;
    reference->points = ref_points(&space, rows);
    for (int row = 0; row < rows->count; row++) {
        reference->counts.usable += ref_usable(&reference->points, row);
        reference->counts.filled += reference->points.status[row] == LOF_ROW_FILLED;
    }
    reference->counts.missing = rows->count - reference->counts.usable;
    return reference;
}

Reference *ref_analyse(const LofRows *rows, const LofOptions *options)
{
    Reference *reference = read_rows(ref_space(rows, options), rows);
    bool subtracts_first = options->scale == LOF_SCALE_NONE && options->metric <= LOF_MINKOWSKI;

    reference->fitted = reference;
    reference->tolerance = subtracts_first ? 1e-12 : 1e-8;
    reference->counts.too_few = reference->counts.usable - 2 < options->k_max;
    reference->undecided = reference->space.ill_conditioned;
    ref_find_places(reference);
    return score_all(reference);
}

Reference *ref_analyse_against(const Reference *fitted, const LofRows *rows)
{
    Reference *reference = read_rows(fitted->space, rows);

    reference->fitted = fitted;
    reference->tolerance = fitted->tolerance;
    reference->undecided = fitted->undecided;
    reference->counts.too_few = fitted->counts.too_few;
    if (fitted->places == 1 && options_of(fitted)->duplicates != LOF_DUPLICATES_INFINITE &&
        !ref_is_knn(options_of(fitted)->method))
        reference->single_place_fit.k_distance = reference->single_place_fit.extent =
            ref_least_change(&fitted->space);
    return score_all(reference);
}

double ref_score(const Reference *reference, int row)
{
    const LofOptions *options = options_of(reference);
    double score = NAN;

    for (int k = options->k; k <= options->k_max && ref_scored(reference, row); k++)
        score = fmax(score, ref_fit(reference, row, k)->score);
    return score;
}
