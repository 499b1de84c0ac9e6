#include "reference_copies.h"

#include <math.h>
#include <string.h>

#include "harness.h"

/* From the most alike to the least. */
typedef enum Likeness {
    IDENTICAL,
    NOISE,
    BORDERLINE,
    DIFFERENT
} Likeness;

static Likeness compare_values(double a, double b, double quartile_range)
{
    double gap = fabs(a - b);

    if (gap == 0)
        return IDENTICAL;
    if ((gap > 1e-9 * quartile_range || gap > 2e-11 + 2e-13 * fabs(a)) && gap > 2e-15 * fabs(a))
        return DIFFERENT;
    return (gap <= 1e-11 * quartile_range && gap <= 1e-12 + 1e-14 * fabs(a)) ||
                   gap <= 5e-16 * fabs(a)
               ? NOISE
               : BORDERLINE;
}

static Likeness compare_rows(const Reference *reference, const double *point, int row)
{
    const double *other = ref_point(&reference->points, row);
    Likeness least = ref_usable(&reference->points, row) ? IDENTICAL : DIFFERENT;

    for (int j = 0; j < reference->points.dims && least != DIFFERENT; j++) {
        Likeness likeness = compare_values(point[j], other[j], reference->quartile_ranges[j]);

        least = likeness > least ? likeness : least;
    }
    return least;
}

/* Sets a row's place, and returns whether no earlier row is identical to it. */
static bool place_row(Reference *reference, int row)
{
    bool novel = true;

    reference->place[row] = row;
    for (int other = 0; other < row && novel; other++) {
        Likeness likeness = compare_rows(reference, ref_point(&reference->points, row), other);

        reference->undecided |= likeness == BORDERLINE;
        if (likeness <= NOISE)
            reference->place[row] = reference->place[other];
        novel = likeness != IDENTICAL;
    }
    return novel;
}

/*
 * Noise is looked for only when it makes some k-distance tiny. Where there is noise that does not,
 * an implementation may merge it or leave it.
 */
static bool merging_is_optional(const Reference *reference, const int *rows, const int *variants)
{
    const LofOptions *options = &reference->space.options;
    const int *sizes = options->duplicates == LOF_DUPLICATES_DISTINCT ? variants : rows;
    bool noisy = false;

    for (int place = 0; place < reference->points.count; place++) {
        if (variants[place] > 1 && sizes[place] > options->k_max)
            return false;
        noisy |= variants[place] > 1;
    }
    return noisy;
}

/* Any one of the merged rows may stand for them all. This takes the lowest, as the core does. */
static void move_places_to_lowest(const Reference *reference)
{
    const RefPoints *points = &reference->points;

    for (int row = 0; row < points->count; row++) {
        if (!ref_usable(points, row))
            continue;

        const double *own = ref_point(points, row);
        double *place = ref_point(points, reference->place[row]);
        int j = 0;

        while (j < points->dims - 1 && own[j] == place[j])
            j++;
        if (own[j] < place[j])
            memcpy(place, own, points->dims * sizeof(double));
    }
}

void ref_find_places(Reference *reference)
{
    const RefPoints *points = &reference->points;
    double *ranges = NEW(double, points->dims);
    int *rows = NEW(int, points->count);
    int *variants = NEW(int, points->count);

    reference->place = NEW(int, points->count);
    reference->quartile_ranges = ranges;
    reference->variants = variants;
    for (int j = 0; j < points->dims; j++)
        ranges[j] = ref_range_of_different(points, j);
    for (int row = 0; row < points->count; row++)
        if (ref_usable(points, row)) {
            bool novel = place_row(reference, row);

            reference->largest_pile =
                (int) fmax(reference->largest_pile, ++rows[reference->place[row]]);
            variants[reference->place[row]] += novel;
            reference->places += reference->place[row] == row;
        }
    reference->undecided |= merging_is_optional(reference, rows, variants);

    move_places_to_lowest(reference);
    for (int row = 0; row < points->count; row++) {
        if (variants[row] > 1)
            reference->tolerance = 1e-7;
        if (ref_usable(points, row))
            memmove(ref_point(points, row), ref_point(points, reference->place[row]),
                    points->dims * sizeof(double));
    }
}

bool ref_is_within_noise(const Reference *new_rows, int row)
{
    const Reference *fitted = new_rows->fitted;

    for (int other = 0; other < fitted->points.count; other++) {
        Likeness likeness = compare_rows(fitted, ref_point(&new_rows->points, row), other);

        if (likeness != DIFFERENT && (likeness != IDENTICAL || fitted->variants[other] > 1))
            return true;
    }
    return false;
}
