/* An exponential tail, fitted to the peaks over a threshold by a forward search. */
#include "core/auto_features/tail.h"

#define VALUES_PER_PEAK 16
#define BELIEVED 10     /* the surprise up to which a value joins the fit */
#define LEAST_SCALE 0.1 /* as a share of the anchor */
#define LEAST_SCALE_AT_PILE 0.35
#define DOUBTED_MEASURES 0.03 /* share */
#define LEAST_PEAKS 16
#define MOST_ROUNDS 12

/* The values on one side of the centre, from the nearest outward. */
typedef struct Side {
    const double *nearest;
    int32_t step;
    int32_t count;
    double centre;
    int32_t total; /* on both sides, and at the centre */
} Side;

static double distance_at(const Side *side, int32_t position)
{
    return (side->nearest[position * side->step] - side->centre) * side->step;
}

static int32_t count_within(const Side *side, double distance)
{
    int32_t low = 0;
    for (int32_t high = side->count; low < high;) {
        int32_t middle = (low + high) / 2;
        if (distance_at(side, middle) <= distance)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The tail of the `believed` nearest values, of which there is at least one. */
static TailSide fit_peaks(const Side *side, int32_t believed, double least_scale)
{
    int32_t first = LOF_MAX(believed - LOF_MAX(believed / VALUES_PER_PEAK, LEAST_PEAKS), 0);
    int32_t wanted = believed - first;
    while (first > 0 && distance_at(side, first - 1) == distance_at(side, first))
        first--;
    double anchor = first > 0 ? distance_at(side, first - 1) : 0;
    int32_t peaks = believed - first;
    double mean = 0;
    for (int32_t i = first; i < believed; i++)
        mean += (distance_at(side, i) - anchor) / peaks;

    /* Few peaks may have a small mean by chance, and a range that ends sharply is no wall. */
    bool is_second_pile = side->count < side->total / 4 && peaks > 2 * wanted;
    double scale = LOF_MAX(mean * (1 + 3.0 / peaks),
                           anchor * (is_second_pile ? LEAST_SCALE_AT_PILE : LEAST_SCALE));
    return (TailSide){anchor, quick_log((double) side->total / peaks), LOF_MAX(scale, least_scale)};
}

static TailSide fit_side(const Side *side, int32_t believed, double least_scale)
{
    if (believed == 0)
        return (TailSide){0, 0, least_scale};
    TailSide tail = fit_peaks(side, believed, least_scale);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double reach = tail.anchor + tail.scale * (BELIEVED - tail.at_anchor);
        int32_t reached = count_within(side, reach);
        if (reached <= believed)
            break;
        believed = reached;
        tail = fit_peaks(side, believed, least_scale);
    }
    return tail;
}

/* The median distance of the values that are not at the centre, near enough. */
static double typical_distance(const Side sides[2])
{
    const Side *larger = &sides[sides[1].count > sides[0].count];
    return larger->count > 0 ? distance_at(larger, (larger->count - 1) / 2) : 0;
}

static int32_t first_believed(const Side *side, double doubted, double typical)
{
    int32_t believed = side->count - (int32_t) ceil(doubted * side->total);
    if (believed >= side->count / 2 && believed > 0)
        return believed;

    /* Most values are piled at the centre. The others are believed unless they are very few. */
    if (rarity(side->count - 1, side->total) >= FLAGGED || side->count < 2)
        return 0;
    return LOF_MIN(side->count - (side->count + 4) / 5, count_within(side, 10 * typical));
}

Tail lof_tail_fit(const double *sorted, int32_t count, double doubted, double least_scale)
{
    double centre = sorted_quantile(sorted, count, 0.5);
    int32_t below = 0;
    int32_t above = 0;
    for (int32_t i = 0; i < count; i++) {
        below += sorted[i] < centre;
        above += sorted[i] > centre;
    }
    Side sides[2] = {{sorted + LOF_MAX(below - 1, 0), -1, below, centre, count},
                     {sorted + count - above, 1, above, centre, count}};
    TailSide fitted[2];
    least_scale = LOF_MAX(least_scale, TINY_NUMBER);
    for (int s = 0; s < 2; s++) {
        int32_t believed = first_believed(&sides[s], doubted, typical_distance(sides));
        fitted[s] = fit_side(&sides[s], believed, least_scale);
    }
    for (int s = 0; s < 2; s++) {
        if (fitted[s].at_anchor == 0)
            fitted[s].scale = LOF_MAX(fitted[s].scale, fitted[!s].scale);
    }
    return (Tail){centre, fitted[0], fitted[1]};
}

VECTORISED void lof_tail_judge(const Tail *tail, const double *values, int32_t count,
                               double *surprises)
{
    const Tail t = *tail;
    double inner_below = t.below.at_anchor / LOF_MAX(t.below.anchor, t.below.scale);
    double inner_above = t.above.at_anchor / LOF_MAX(t.above.anchor, t.above.scale);
    double outer_below = 1 / t.below.scale;
    double outer_above = 1 / t.above.scale;
    for (int32_t i = 0; i < count; i++) {
        double offset = values[i] - t.centre;
        bool is_above = offset > 0;
        double distance = fabs(offset);
        double inner = distance * (is_above ? inner_above : inner_below);
        double at_anchor = is_above ? t.above.at_anchor : t.below.at_anchor;
        double beyond = distance - (is_above ? t.above.anchor : t.below.anchor);
        double outer = beyond * (is_above ? outer_above : outer_below);
        double surprise = LOF_MIN(inner, at_anchor) + LOF_MAX(outer, 0);
        surprises[i] = distance > 0 ? LOF_MIN(surprise, HUGE_NUMBER) : 0;
    }
}

VECTORISED void lof_temper(double *surprises, int32_t count, double knee, double width)
{
    for (int32_t i = 0; i < count; i++) {
        double beyond = surprises[i] - knee;
        double tempered = knee + width * quick_log(1 + LOF_MAX(beyond, 0) / width);
        surprises[i] = beyond > 0 ? tempered : surprises[i];
    }
}

Tail lof_tail_fit_upper(double *values, int32_t count)
{
    lof_auto_sort(values, count);
    double least_scale = 0.05 * LOF_MAX(sorted_quantile(values, count, 0.5), 0.5);
    return lof_tail_fit(values, count, DOUBTED_MEASURES, least_scale);
}
