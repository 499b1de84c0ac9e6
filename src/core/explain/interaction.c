#include "core/explain/interaction.h"

#include "core/analysis/pipeline.h"
#include "core/base/numbers.h"

#define SAMPLE 1024
#define MAX_PEERS 16
#define MIN_PEERS 5

/* The sampled rows that are nearest in one column, nearest first. */
typedef struct Peers {
    int32_t count;
    int32_t rows[MAX_PEERS];
    double gaps[MAX_PEERS];
} Peers;

static double half_gap(double value, LofRange range)
{
    return LOF_MAX(range.low / 2 - value / 2, value / 2 - range.high / 2);
}

static Peers find_peers(const LofAnalysis *analysis, int32_t row, int32_t column)
{
    const LofAnalysis *reference = analysis->reference;
    const LofDistinctPoints *distinct = &reference->data.distinct;
    int32_t own_point = reference == analysis ? lof_row_point(analysis, row) : -1;
    int32_t samples = LOF_MIN(distinct->points.count, SAMPLE);
    int32_t wanted = LOF_CLAMP(samples / 8, MIN_PEERS, MAX_PEERS);
    double value = lof_filled_value(analysis, row, column);
    Peers peers = {0};
    for (int32_t i = 0; i < samples; i++) {
        int32_t point = lof_sample_position(i, samples, distinct->points.count);
        double gap = fabs(lof_filled_value(reference, distinct->row_of_point[point], column) / 2 -
                          value / 2);
        if (point == own_point || (peers.count == wanted && gap >= peers.gaps[wanted - 1]))
            continue;
        peers.count += peers.count < wanted;
        int32_t place = peers.count - 1;
        for (; place > 0 && peers.gaps[place - 1] > gap; place--) {
            peers.gaps[place] = peers.gaps[place - 1];
            peers.rows[place] = peers.rows[place - 1];
        }
        peers.gaps[place] = gap;
        peers.rows[place] = distinct->row_of_point[point];
    }
    return peers;
}

/* A value is common if its peers come much closer to it than the middle of its neighbours does. */
static bool is_common(const LofContribution *contribution, const Peers *peers)
{
    double middle = contribution->apart.low / 2 + contribution->apart.high / 2;
    return peers->count >= MIN_PEERS && contribution->apart.rows > 0 &&
           peers->gaps[peers->count - 1] < fabs(middle / 2 - contribution->value / 2) / 2;
}

LofInteraction lof_find_interaction(const LofAnalysis *analysis, int32_t row,
                                    const LofContribution *contributions, int32_t main_column)
{
    const LofAnalysis *reference = analysis->reference;
    LofInteraction interaction = {.column = -1};

    /* A direction or a place is not a set of values that could each be common. */
    if (reference->data.space.geometry.form != LOF_FORM_NORM)
        return interaction;
    Peers peers = find_peers(analysis, row, main_column);
    if (!is_common(&contributions[main_column], &peers))
        return interaction;

    double widest = 0;
    for (int32_t j = 0; j < analysis->data.rows.dims; j++) {
        LofRange range = {0};
        for (int32_t i = 0; i < peers.count; i++)
            lof_range_add(&range, lof_filled_value(reference, peers.rows[i], j), 1);
        double gap = half_gap(contributions[j].value, range);
        double scaled = gap * reference->data.space.scaling.weights[j];

        /* Chance alone often puts a value outside the range of a few rows, but seldom far. */
        if (j != main_column && gap > (range.high / 2 - range.low / 2) / 2 && scaled > widest) {
            widest = scaled;
            interaction = (LofInteraction){j, range};
        }
    }
    return interaction;
}
