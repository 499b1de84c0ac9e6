#include "core/auto_checks/tree.h"

#include "core/base/parallel.h"

#define DEPTH 6
#define LEAST_GAIN 25 /* in twice the log-likelihood */
#define LEAST_GAIN_PER_ROW 0.02
#define LEAST_VARIANCE 0.003 /* of residuals that range from -2 to 2 */
#define CLIPPED 0.02         /* share at each end */
#define SETTLED_SHARE 0.97
#define EDGE_ROWS 512
#define MOST_NODES ((2 << MOST_DEPTH) - 1)

_Static_assert(DEPTH <= MOST_DEPTH, "a stored model must be readable");

typedef struct Moments {
    float count;
    float sum;
    float squares;
    float unused; /* so that adding two is one instruction */
} Moments;

typedef struct Growth {
    LofEnv *env;
    const Condition *const *conditions;
    int32_t condition_count;
    int32_t least_leaf;
    int32_t *rows;
    uint8_t *fine_bins;
    Moments *moments; /* of each row of the sample */
    Node nodes[MOST_NODES];
    int32_t node_count;
    int32_t depth;
} Growth;

typedef struct Split {
    double gain;
    const Condition *condition;
    int32_t first; /* the one bin of a category that is within it, or the first of a number's */
} Split;

static void bin_numbers(Condition *condition, const double *values, int32_t count)
{
    double sorted[EDGE_ROWS];
    int32_t present = lof_auto_copy_present(sorted, values, LOF_MIN(count, EDGE_ROWS));
    lof_auto_sort(sorted, present);
    double lows[BINS];
    int32_t bins = 1;
    lows[0] = -INFINITY;
    for (int32_t i = 1, begun = 0; i < present && bins < BINS; i++) {
        bool has_its_share = 3 * (i - begun) * (BINS + 1 - bins) >= 2 * (present - begun);
        bool is_too_early = bins > BINS * i / present && 2 * BINS * (i - begun) < present;
        if (sorted[i] > sorted[i - 1] && has_its_share && !is_too_early) {
            lows[bins++] = sorted[i];
            begun = i;
        }
    }
    condition->bin_count = bins;
    for (; bins < BINS; bins++)
        lows[bins] = INFINITY;
    for (int32_t i = 0; i < count; i++) {
        int32_t bin = 0;
        for (int32_t step = BINS / 2; step > 0; step /= 2)
            bin += values[i] >= lows[bin + step] ? step : 0;
        condition->bins[i] = isnan(values[i]) ? BINS : LOF_MIN(bin, condition->bin_count - 1);
    }
}

void lof_condition_bin(Condition *condition, const double *values, int32_t count)
{
    condition->values = values;
    if (!condition->is_category) {
        bin_numbers(condition, values, count);
        return;
    }
    condition->bin_count = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t bin = condition->bins[i] = (uint8_t) LOF_MIN(values[i], BINS);
        condition->bin_count = LOF_MAX(condition->bin_count, LOF_MIN(bin + 1, BINS));
    }
}

static Moments add(Moments a, Moments b)
{
    return (Moments){a.count + b.count, a.sum + b.sum, a.squares + b.squares, a.unused + b.unused};
}

/* Twice the negative log-likelihood of a normal distribution, whose variance has a floor. */
LOF_INLINE double loss_of(double count, double sum, double squares, double floor)
{
    double share = 1 / (count + 1e-9);
    return count * quick_log(fabs(squares - sum * sum * share) * share + floor);
}

VECTORISED static void try_splits(const Growth *growth, const Condition *condition,
                                  const Moments *bins, Split *best)
{
    Moments within[BINS];
    Moments all = condition->is_category ? bins[BINS] : (Moments){0};
    int32_t count = condition->bin_count;
    for (int32_t bin = count - 1; bin >= 0; bin--) {
        all = add(all, bins[bin]);
        within[bin] = condition->is_category ? bins[bin] : all;
    }
    double gains[BINS];
    double floor = LEAST_VARIANCE;
    double whole = loss_of(all.count, all.sum, all.squares, floor);
    for (int32_t bin = 0; bin < count; bin++) {
        Moments in = within[bin];
        gains[bin] =
            whole - loss_of(in.count, in.sum, in.squares, floor) -
            loss_of(all.count - in.count, all.sum - in.sum, all.squares - in.squares, floor);
    }
    for (int32_t bin = 0; bin < count; bin++) {
        float smaller = LOF_MIN(within[bin].count, all.count - within[bin].count);
        if (gains[bin] > best->gain && smaller >= (float) growth->least_leaf)
            *best = (Split){gains[bin], condition, bin};
    }
}

static Split best_split(const Growth *growth, const int32_t *rows, int32_t count)
{
    Split best = {.gain = LEAST_GAIN + LEAST_GAIN_PER_ROW * count};
    for (int32_t c = 0; c < growth->condition_count; c++) {
        const uint8_t *bin_of = growth->conditions[c]->bins;
        Moments bins[BINS + 1] = {0};
        for (int32_t i = 0; i < count; i++)
            bins[bin_of[rows[i]]] = add(bins[bin_of[rows[i]]], growth->moments[rows[i]]);
        try_splits(growth, growth->conditions[c], bins, &best);
    }
    return best;
}

/* Moves the rows whose values are within a range to the front, and counts them. */
static int32_t bring_forward(int32_t *rows, int32_t count, const double *values, double low,
                             double high)
{
    int32_t front = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t row = rows[i];
        rows[i] = rows[front];
        rows[front] = row;
        front += (values[row] >= low) & (values[row] <= high);
    }
    return front;
}

/* Tries finer bins around the best coarse cut, which would leave strays on the wrong side. */
static void refine_cut(const Growth *growth, const int32_t *rows, int32_t count, Split split,
                       Node *node)
{
    const Condition *condition = split.condition;
    const double *values = condition->values;
    double least = INFINITY;
    double most = -INFINITY;
    for (int32_t i = 0; i < count; i++) {
        bool is_near = (unsigned) (condition->bins[rows[i]] - split.first + 1) < 2;
        least = is_near && values[rows[i]] < least ? values[rows[i]] : least;
        most = is_near && values[rows[i]] > most ? values[rows[i]] : most;
    }
    Condition fine = {.bin_count = BINS};
    Moments bins[BINS + 1] = {0};
    double unit = (BINS - 2.001) / LOF_MAX(most - least, TINY_NUMBER);
    uint8_t *bin_of = growth->fine_bins;
    for (int32_t i = 0; i < count; i++) {
        double place = 1 + (values[rows[i]] - least) * unit;
        bin_of[i] = (uint8_t) LOF_CLAMP(place, 0, BINS - 1);
        bins[bin_of[i]] = add(bins[bin_of[i]], growth->moments[rows[i]]);
    }
    Split best = {.gain = split.gain * 1.001};
    try_splits(growth, &fine, bins, &best);
    node->seen[0] = -INFINITY;
    node->low = node->high = INFINITY;
    for (int32_t i = 0; i < count; i++) {
        double value = values[rows[i]];
        if (best.condition ? bin_of[i] >= best.first : condition->bins[rows[i]] >= split.first)
            node->low = LOF_MIN(value, node->low);
        else
            node->seen[0] = LOF_MAX(value, node->seen[0]);
    }
}

/* Parting rows that nearly all have one value would only give the exceptions a leaf to hide in. */
static bool is_settled(const Growth *growth, const int32_t *rows, int32_t count)
{
    int32_t most = 0;
    for (int32_t tried = 0; tried < 2; tried++) {
        float value = growth->moments[rows[tried * (count - 1)]].sum;
        int32_t equal = 0;
        for (int32_t i = 0; i < count; i++)
            equal += growth->moments[rows[i]].sum == value;
        most = LOF_MAX(most, equal);
    }
    return most > SETTLED_SHARE * count;
}

static int32_t grow_node(Growth *growth, int32_t *rows, int32_t count, int32_t depth)
{
    int32_t index = growth->node_count++;
    Node *node = &growth->nodes[index];
    *node = (Node){.next = {index, index}};
    growth->depth = LOF_MAX(growth->depth, depth);
    if (depth == DEPTH || count < 2 * growth->least_leaf || is_settled(growth, rows, count) ||
        !lof_checkpoint(growth->env))
        return index;
    Split split = best_split(growth, rows, count);
    const Condition *condition = split.condition;
    if (!condition)
        return index;

    node->feature = condition->feature;
    node->low = node->high = split.first;
    if (!condition->is_category) {
        count = bring_forward(rows, count, condition->values, -INFINITY, INFINITY);
        refine_cut(growth, rows, count, split, node);
    }
    int32_t within = bring_forward(rows, count, condition->values, node->low, node->high);
    node->seen[1] = node->low;
    if (!condition->is_category)
        node->low = LOF_MAX(node->seen[0] / 2 + node->low / 2, nextafter(node->seen[0], INFINITY));
    node->next[1] = grow_node(growth, rows, within, depth + 1);
    node->next[0] = grow_node(growth, rows + within, count - within, depth + 1);
    return index;
}

/* Clips the extremes, so that no split chases them, and lists the rows that take part. */
static int32_t take_moments(Growth *growth, const double *residuals, int32_t count)
{
    double some[EDGE_ROWS];
    int32_t present = lof_auto_copy_present(some, residuals, LOF_MIN(count, EDGE_ROWS));
    double low = lof_auto_quantile(some, present, CLIPPED);
    double high = lof_auto_quantile(some, present, 1 - CLIPPED);
    int32_t listed = 0;
    for (int32_t i = 0; i < count && high > low; i++) {
        float value = (float) ((LOF_CLAMP(residuals[i], low, high) - low) / (high - low) * 4 - 2);
        growth->moments[i] = (Moments){1, value, value * value, 0};
        growth->rows[listed] = i;
        listed += !isnan(residuals[i]);
    }
    return listed;
}

bool lof_tree_grow(LofEnv *env, const Condition *const *conditions, int32_t condition_count,
                   const double *residuals, int32_t count, Rule *rule)
{
    Growth *growth = LOF_NEW(env, Growth, 1);
    int32_t *rows = LOF_NEW(env, int32_t, count);
    Moments *moments = LOF_NEW(env, Moments, count);
    uint8_t *fine_bins = LOF_NEW(env, uint8_t, count);
    if (!lof_ok(env))
        return false;
    *growth = (Growth){
        env, conditions, condition_count, .rows = rows, .fine_bins = fine_bins, .moments = moments};
    growth->least_leaf = (int32_t) LOF_MAX(0.7 * sqrt(count), 12);
    grow_node(growth, rows, condition_count > 0 ? take_moments(growth, residuals, count) : 0, 0);

    rule->depth = growth->depth;
    rule->segment_count = growth->node_count;
    rule->nodes = LOF_NEW(env, Node, growth->node_count);
    if (rule->nodes)
        memcpy(rule->nodes, growth->nodes, growth->node_count * sizeof(Node));
    lof_free(env, fine_bins);
    lof_free(env, moments);
    lof_free(env, rows);
    lof_free(env, growth);
    return lof_ok(env);
}

void lof_tree_descend(const LofAutoModel *model, const Rule *rule, const Block *block,
                      const double *predictions, int32_t *leaves)
{
    int32_t predicted = model->feature_count;
    memset(leaves, 0, block->count * sizeof *leaves);
    for (int32_t level = 0; level < rule->depth; level++) {
        for (int32_t i = 0; i < block->count; i++) {
            const Node *node = &rule->nodes[leaves[i]];
            const double *values =
                node->feature == predicted ? predictions : values_of(block, node->feature);
            int32_t next = node->next[(values[i] >= node->low) & (values[i] <= node->high)];
            leaves[i] = isnan(values[i]) ? leaves[i] : next;
        }
    }
}
