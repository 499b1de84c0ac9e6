#include "core/explain/explain.h"

#include "core/analysis/pipeline.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/knn/visit.h"

/* A neighbour is apart in a column if it is at least this much of the mean gap away. */
#define APART 0.25
#define HALF_DEGREE (M_PI / 360)

typedef struct Inquiry {
    LofEnv *env;
    const LofAnalysis *analysis;
    const LofAnalysis *reference;
    LofContribution *contributions;
    LofClosest *closest;
    int32_t dims;
    double *parts;        /* of one distance, by column */
    double *half_offsets; /* from the row to its neighbours' mean, by column */
    double *half_gaps;    /* the mean size of the offsets to the neighbours, by column */
    double *heading;      /* under mahalanobis: the whitened gaps, summed */
    int64_t spent;
} Inquiry;

double lof_filled_value(const LofAnalysis *analysis, int32_t row, int32_t column)
{
    double value = lof_value(&analysis->data.rows, row, column);
    return isnan(value) ? analysis->reference->data.space.medians[column] : value;
}

static double value_at_point(const Inquiry *inquiry, int32_t point, int32_t column)
{
    const LofAnalysis *reference = inquiry->reference;
    return lof_filled_value(reference, reference->data.distinct.row_of_point[point], column);
}

void lof_range_add(LofRange *range, double value, int32_t rows)
{
    range->low = range->rows > 0 ? LOF_MIN(value, range->low) : value;
    range->high = range->rows > 0 ? LOF_MAX(value, range->high) : value;
    range->rows += rows;
}

void lof_closest_offer(LofClosest *closest, int32_t row, double distance)
{
    bool is_full = closest->count == LOF_CLOSEST_ROWS;
    if (isnan(distance) || (is_full && distance >= closest->distances[LOF_CLOSEST_ROWS - 1]))
        return;
    int32_t place = is_full ? LOF_CLOSEST_ROWS - 1 : closest->count++;
    for (; place > 0 && distance < closest->distances[place - 1]; place--) {
        closest->rows[place] = closest->rows[place - 1];
        closest->distances[place] = closest->distances[place - 1];
    }
    closest->rows[place] = row;
    closest->distances[place] = distance;
}

static void find_ranges(Inquiry *inquiry, const LofNeighborhood *neighborhood, int32_t count,
                        double total_rows)
{
    for (int32_t i = 0; i < count && lof_pace(inquiry->env, &inquiry->spent, inquiry->dims); i++) {
        int32_t rows = lof_weight(neighborhood->weights, neighborhood->ids[i]);
        for (int32_t j = 0; j < inquiry->dims; j++) {
            LofContribution *contribution = &inquiry->contributions[j];
            double value = value_at_point(inquiry, neighborhood->ids[i], j);
            lof_range_add(&contribution->all, value, rows);
            double part = (value / 2 - contribution->value / 2) * (rows / total_rows);
            inquiry->half_offsets[j] += part;
            inquiry->half_gaps[j] += fabs(part);
        }
    }
    for (int32_t i = 0; i < count && lof_pace(inquiry->env, &inquiry->spent, inquiry->dims); i++) {
        for (int32_t j = 0; j < inquiry->dims; j++) {
            LofContribution *contribution = &inquiry->contributions[j];
            double value = value_at_point(inquiry, neighborhood->ids[i], j);
            double offset = copysign(inquiry->half_gaps[j], inquiry->half_offsets[j]);
            if (offset != 0 && (value / 2 - contribution->value / 2) / offset >= APART)
                lof_range_add(&contribution->apart, value,
                              lof_weight(neighborhood->weights, neighborhood->ids[i]));
        }
    }
}

/* Turns the sizes in `parts` into the terms of a p-norm, and adds their shares of `amount`. */
static void share_out(const Inquiry *inquiry, double p, double amount)
{
    double *parts = inquiry->parts;
    double largest = lof_largest_magnitude(parts, inquiry->dims);
    if (largest == 0)
        return;
    double sum = 0;
    for (int32_t j = 0; j < inquiry->dims; j++) {
        double size = fabs(parts[j]) / largest;
        parts[j] = p == 2 ? size * size : isinf(p) ? size * LOF_TIE >= 1 : pow(size, p);
        sum += parts[j];
    }
    for (int32_t j = 0; j < inquiry->dims; j++)
        inquiry->contributions[j].share += amount * parts[j] / sum;
}

static void split_norm(const Inquiry *inquiry, const double *own, const double *other)
{
    const double *weights = inquiry->reference->data.space.geometry.weights;
    for (int32_t j = 0; j < inquiry->dims; j++)
        inquiry->parts[j] = lof_saturate((own[j] / 2 - other[j] / 2) * weights[j]);
}

/* The squares of these are the two terms of the haversine formula. */
static void split_arc(const Inquiry *inquiry, int32_t point)
{
    double latitudes[] = {inquiry->contributions[0].value, value_at_point(inquiry, point, 0)};
    double east =
        fmod(inquiry->contributions[1].value, 360) - fmod(value_at_point(inquiry, point, 1), 360);
    double cosines = cos(2 * HALF_DEGREE * latitudes[0]) * cos(2 * HALF_DEGREE * latitudes[1]);
    inquiry->parts[0] = sin(HALF_DEGREE * (latitudes[0] - latitudes[1]));
    inquiry->parts[1] = sin(HALF_DEGREE * remainder(east, 360)) * sqrt(fabs(cosines));
}

/* Opposite gaps are turned to agree, or a row between two clusters would have no heading. */
static void add_to_heading(const Inquiry *inquiry, const double *own, const double *other,
                           double factor)
{
    int32_t width = inquiry->reference->data.space.whitening.width;
    double agreement = 0;
    for (int32_t c = 0; c < width; c++)
        agreement += inquiry->heading[c] * ((own[c] - other[c]) * factor);
    for (int32_t c = 0; c < width; c++)
        inquiry->heading[c] += (own[c] - other[c]) * copysign(factor, agreement);
}

/*
 * A Mahalanobis distance is no sum over columns. A column's part is how far the squared length of
 * the heading would fall if that column alone were corrected, which is greatest for one that alone
 * is wrong. Splitting the heading, and not each gap, costs no more than whitening the row did.
 */
static void split_heading(const Inquiry *inquiry)
{
    const LofWhitening *whitening = &inquiry->reference->data.space.whitening;
    const double *of_constant = inquiry->heading + whitening->mixed;
    for (int32_t j = 0; j < inquiry->dims && lof_checkpoint(inquiry->env); j++) {
        if (lof_whitening_is_constant(whitening, j)) {
            inquiry->parts[j] = *of_constant++;
            continue;
        }
        const double *axis = whitening->matrix + (size_t) j * whitening->rank;
        double length = sqrt(lof_sum_of_squares(axis, whitening->mixed));
        double along = lof_dot(axis, inquiry->heading, whitening->mixed);
        inquiry->parts[j] = length > 0 ? along / length : 0;
    }
    share_out(inquiry, 2, 1);
}

static void find_shares(Inquiry *inquiry, const LofNeighborhood *neighborhood, int32_t count)
{
    const LofSpace *space = &inquiry->reference->data.space;
    const LofPoints *queries = &inquiry->analysis->data.distinct.points;
    const LofPoints *points = &inquiry->reference->data.distinct.points;
    double own_room[lof_room(queries->float4s, queries->width)];
    double room[lof_room(points->float4s, points->width)];
    const double *own = lof_read_point(inquiry->env, queries, neighborhood->query, own_room);
    double farthest = count > 0 ? neighborhood->distances[count - 1] : 0;
    for (int32_t i = 0; i < count && lof_pace(inquiry->env, &inquiry->spent, inquiry->dims); i++) {
        if (neighborhood->distances[i] == 0)
            continue;
        const double *other = lof_read_point(inquiry->env, points, neighborhood->ids[i], room);
        double rows = lof_weight(neighborhood->weights, neighborhood->ids[i]);
        if (space->metric == LOF_MAHALANOBIS) {
            add_to_heading(inquiry, own, other, rows / LOF_MAX(farthest, 1e-290));
            continue;
        }
        if (space->metric == LOF_HAVERSINE)
            split_arc(inquiry, neighborhood->ids[i]);
        else
            split_norm(inquiry, own, other);
        share_out(inquiry, space->geometry.p, rows * (neighborhood->distances[i] / farthest));
    }
    if (space->metric == LOF_MAHALANOBIS)
        split_heading(inquiry);
}

static void examine(void *context, int worker, const LofNeighborhood *neighborhood)
{
    (void) worker;
    Inquiry *inquiry = context;
    int32_t level = lof_best_level(&inquiry->analysis->scores, neighborhood->query);
    int32_t count = (int32_t) neighborhood->ends[level];
    for (int32_t j = 0; j < inquiry->dims && neighborhood->own_copies > 0; j++)
        lof_range_add(&inquiry->contributions[j].all, inquiry->contributions[j].value,
                      neighborhood->own_copies);
    for (int32_t i = 0; inquiry->closest && i < count; i++)
        lof_closest_offer(inquiry->closest,
                          inquiry->reference->data.distinct.row_of_point[neighborhood->ids[i]],
                          neighborhood->distances[i]);
    find_ranges(inquiry, neighborhood, count, neighborhood->rows[level]);
    find_shares(inquiry, neighborhood, count);
}

static void normalise_shares(LofContribution *contributions, int32_t dims)
{
    double sum = 0;
    for (int32_t j = 0; j < dims; j++)
        sum += contributions[j].share;
    for (int32_t j = 0; j < dims; j++)
        contributions[j].share = sum > 0 ? contributions[j].share / sum : 1.0 / dims;
}

bool lof_explain(LofEnv *env, const LofAnalysis *analysis, int32_t row,
                 LofContribution *contributions, LofClosest *closest)
{
    size_t dims = analysis->data.rows.dims;
    double *scratch = LOF_NEW_ZEROED(env, double, 4 * dims);
    if (!scratch)
        return false;
    for (int32_t j = 0; j < analysis->data.rows.dims; j++)
        contributions[j] =
            (LofContribution){.value = lof_filled_value(analysis, row, j),
                              .filled = isnan(lof_value(&analysis->data.rows, row, j))};

    Inquiry inquiry = {.env = env,
                       .analysis = analysis,
                       .reference = analysis->reference,
                       .contributions = contributions,
                       .closest = closest,
                       .dims = analysis->data.rows.dims,
                       .parts = scratch,
                       .half_offsets = scratch + dims,
                       .half_gaps = scratch + 2 * dims,
                       .heading = scratch + 3 * dims};
    lof_knn_visit_one(env, &analysis->knn, lof_row_point(analysis, row), examine, &inquiry);
    normalise_shares(contributions, analysis->data.rows.dims);
    lof_free(env, scratch);
    return lof_ok(env);
}
