#include "reference_relatives.h"

#include <math.h>

#include "harness.h"

static Real between(const Reference *reference, int a, int b)
{
    return ref_distance(&reference->space, ref_point(&reference->points, a),
                        ref_point(&reference->points, b));
}

static bool has_neighbor(const Reference *reference, int row, int k, int other)
{
    for (int i = 0; ref_scored(reference, row) && i < ref_fit(reference, row, k)->size; i++)
        if (reference->lists[row].items[i].row == other)
            return true;
    return false;
}

Real ref_inflo(const Reference *reference, int row, int k)
{
    Real sum = 0;
    int count = 0;
    bool is_mutual = true;

    for (int other = 0; other < reference->points.count; other++) {
        bool is_neighbor = has_neighbor(reference, row, k, other);
        bool is_reverse = has_neighbor(reference, other, k, row);

        is_mutual &= is_reverse || !is_neighbor;
        if (is_neighbor || is_reverse) {
            sum += 1 / ref_fit(reference, other, k)->k_distance;
            count++;
        }
    }
    return is_mutual ? 1 : ref_fit(reference, row, k)->k_distance * sum / count;
}

Real ref_ldof(const Reference *reference, int row, int k)
{
    const RefNeighbor *items = reference->lists[row].items;
    int size = ref_fit(reference, row, k)->size;
    Real outer = 0;
    Real inner = 0;

    for (int i = 0; i < size; i++) {
        const RefFit *fit = ref_fit(reference, items[i].row, k);

        outer += items[i].distance / size;
        for (int j = 0; j < i; j++) {
            Real distance = between(reference, items[i].row, items[j].row);

            inner += distance == 0 && fit->spread ? fit->k_distance : distance;
        }
    }
    return outer / (inner / (size * (size - 1.0L) / 2));
}

static bool precedes(const RefPoints *points, int a, int b)
{
    for (int j = 0; j < points->dims; j++)
        if (ref_point(points, a)[j] != ref_point(points, b)[j])
            return ref_point(points, a)[j] < ref_point(points, b)[j];
    return false;
}

/* Of rows that tie, the lowest by coordinates. Some metrics have coordinates of their own. */
static int closest(Reference *reference, const RefNeighbor *left, int count)
{
    Real least = INFINITY;
    int best = -1;

    for (int i = 0; i < count; i++)
        least = fminl(left[i].distance, least);
    for (int i = 0; i < count; i++) {
        if (left[i].distance > least * LOF_TIE)
            continue;
        if (best >= 0 && reference->space.options.metric > LOF_MINKOWSKI)
            reference->undecided |= between(reference, left[i].row, left[best].row) > 0;
        if (best < 0 || precedes(&reference->points, left[i].row, left[best].row))
            best = i;
    }
    return best;
}

Real ref_chaining_distance(Reference *reference, int row, int k)
{
    int size = ref_fit(reference, row, k)->size;
    RefNeighbor *left = NEW(RefNeighbor, size);
    Real sum = 0;

    for (int i = 0; i < size; i++)
        left[i] = reference->lists[row].items[i];
    for (int count = size; count > 0;) {
        int next = closest(reference, left, count);
        RefNeighbor step = left[next];

        sum += step.distance * 2 * count / (size * (size + 1.0L));
        left[next] = left[--count];
        for (int i = 0; i < count; i++)
            left[i].distance = fminl(left[i].distance, between(reference, step.row, left[i].row));
    }
    return sum;
}
