/* DBSCAN and OPTICS, against their definitions on the distance between every pair of rows. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/cluster/cluster.h"
#include "support/faults.h"
#include "support/harness.h"
#include "support/verify.h"

typedef struct Pairs {
    int count;
    RefPoints points;
    double *distances; /* Infinity for a missing row, and beyond eps */
    double *core_distances;
    double tolerance;
    bool undecided;
} Pairs;

static double *row_of(const Pairs *pairs, int row)
{
    return pairs->distances + (size_t) row * pairs->count;
}

static Pairs measure_pairs(const LofClustering *input)
{
    RefSpace space = ref_space(&input->rows, &input->options);
    int count = input->rows.count;
    Pairs pairs = {count,
                   ref_points(&space, &input->rows),
                   NEW(double, ((size_t) count * count)),
                   NEW(double, count),
                   1e-8,
                   space.ill_conditioned};

    for (int a = 0; a < count; a++)
        for (int b = 0; b <= a; b++) {
            Real distance = INFINITY;

            if (ref_usable(&pairs.points, a) && ref_usable(&pairs.points, b))
                distance = fminl(
                    ref_distance(&space, ref_point(&pairs.points, a), ref_point(&pairs.points, b)),
                    DBL_MAX);
            row_of(&pairs, a)[b] = row_of(&pairs, b)[a] = (double) distance;
            /* Where a metric's own coordinates round, they decide what is at distance 0. */
            pairs.undecided |=
                input->options.metric > LOF_MINKOWSKI && distance > 0 && distance < 1e-12;
        }
    return pairs;
}

/* Picks an eps that is 0, unbounded, or some row's distance to a near or far row, and applies it.
 */
static void choose_eps(Random *random, LofClustering *input, Pairs *pairs)
{
    int count = pairs->count;
    double *sorted = NEW(double, count);

    memcpy(sorted, row_of(pairs, random_int(random, 0, count - 1)), count * sizeof(double));
    qsort(sorted, count, sizeof(double), compare_doubles);
    input->eps =
        random_chance(random, 0.1) ? INFINITY : sorted[random_wide_int(random, 1, count) - 1];
    if (input->options.metric > LOF_MINKOWSKI || input->options.scale != LOF_SCALE_NONE)
        input->eps *= 1 + 1e-6;
    describe_step("min_points %d, eps %.17g", input->min_points, input->eps);
    for (int row = 0; row < count; row++) {
        double *distances = row_of(pairs, row);

        for (int other = 0; other < count; other++)
            sorted[other] = distances[other] =
                distances[other] <= input->eps * LOF_TIE ? distances[other] : INFINITY;
        qsort(sorted, count, sizeof(double), compare_doubles);
        pairs->core_distances[row] =
            input->min_points <= count ? sorted[input->min_points - 1] : INFINITY;
    }
}

static bool is_core(const Pairs *pairs, int row)
{
    return isfinite(pairs->core_distances[row]);
}

static void spread_label(const Pairs *pairs, int *labels, int row, int label)
{
    labels[row] = label;
    for (int other = 0; other < pairs->count; other++)
        if (!labels[other] && is_core(pairs, other) && isfinite(row_of(pairs, row)[other]))
            spread_label(pairs, labels, other, label);
}

/* The row itself if it is a core, else the first of the nearest cores, or -1. */
static int core_of(const Pairs *pairs, int row)
{
    const double *distances = row_of(pairs, row);
    double least = INFINITY;

    for (int other = 0; other < pairs->count; other++)
        least = is_core(pairs, other) ? fmin(distances[other], least) : least;
    for (int other = 0; other < pairs->count && isfinite(least); other++)
        if (is_core(pairs, other) && distances[other] <= (Real) least * LOF_TIE)
            return other;
    return -1;
}

static void verify_dbscan(const Pairs *pairs, const int32_t *clusters)
{
    int *labels = NEW(int, pairs->count);
    int *numbers = NEW(int, pairs->count + 1);
    int last = 0;

    for (int row = 0; row < pairs->count; row++)
        if (!labels[row] && is_core(pairs, row))
            spread_label(pairs, labels, row, row + 1);
    for (int row = 0; row < pairs->count; row++) {
        int core = core_of(pairs, row);
        int label = core < 0 ? 0 : labels[core];

        if (label && !numbers[label])
            numbers[label] = ++last;
        CHECK(clusters[row] == numbers[label], "row %d is in cluster %d, not %d", row,
              clusters[row], numbers[label]);
    }
}

static bool lengths_agree(const Pairs *pairs, double got, double want)
{
    return close_to(got, want, pairs->tolerance) || (got < DBL_MIN && want < DBL_MIN);
}

/* Ties leave a choice, so this follows the order given, and checks that each step is allowed. */
static void verify_optics(const Pairs *pairs, const LofOpticsRow *rows)
{
    double *reach = NEW(double, pairs->count);
    int usable = 0;

    for (int row = 0; row < pairs->count; row++) {
        reach[row] = INFINITY;
        usable += ref_usable(&pairs->points, row);
        CHECK((rows[row].position > 0) == ref_usable(&pairs->points, row) &&
                  lengths_agree(pairs, rows[row].core_distance, pairs->core_distances[row]),
              "row %d has position %d and core distance %.17g, not %.17g", row, rows[row].position,
              rows[row].core_distance, pairs->core_distances[row]);
    }
    for (int position = 1; position <= usable && !case_failed(); position++) {
        double least = INFINITY;
        int next = -1;

        for (int row = 0; row < pairs->count; row++) {
            least = rows[row].position >= position ? fmin(reach[row], least) : least;
            next = rows[row].position == position ? row : next;
        }
        if (!CHECK(next >= 0, "no row has position %d", position))
            return;
        CHECK(lengths_agree(pairs, rows[next].reachability, reach[next]) &&
                  lengths_agree(pairs, reach[next], least),
              "row %d has reachability %.17g, not %.17g; the least is %.17g", next,
              rows[next].reachability, reach[next], least);
        for (int row = 0; row < pairs->count; row++)
            reach[row] =
                fmin(fmax(pairs->core_distances[next], row_of(pairs, next)[row]), reach[row]);
    }
}

static LofClustering any_clustering(Random *random, int count, int most_dims, Pairs *pairs)
{
    Input any = any_input(random, (int) fmax(count, 3), most_dims);
    LofClustering input = {rows_of(&any.table), any.options,
                           .min_points = random_wide_int(random, 1, 30)};

    input.rows.count = count;
    *pairs = measure_pairs(&input);
    choose_eps(random, &input, pairs);
    return input;
}

static void verify_both(Random *random, int count, int most_dims)
{
    Pairs pairs;
    LofClustering input = any_clustering(random, count, most_dims, &pairs);
    int32_t *clusters = NEW(int32_t, count);
    LofOpticsRow *rows = NEW(LofOpticsRow, count);
    LofCounts counts;
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);

    CHECK(lof_dbscan(env, &input, clusters, &counts) && lof_optics(env, &input, rows, &counts),
          "the core failed");
    host_close(&host);
    /* Whether a single row is on the centre, and so missing, depends on whether one stops to scale.
     */
    if (pairs.undecided || (counts.too_few && input.options.metric == LOF_COSINE &&
                            input.options.scale != LOF_SCALE_NONE)) {
        case_undecided();
        return;
    }
    verify_dbscan(&pairs, clusters);
    verify_optics(&pairs, rows);
}

static void few_rows(Random *random)
{
    verify_both(random, random_wide_int(random, 1, 40), 4);
}

static void many_leaves(Random *random)
{
    verify_both(random, random_wide_int(random, 100, 700), 5);
}

static void many_columns(Random *random)
{
    verify_both(random, random_wide_int(random, 100, 250), 100);
}

static bool digest_both(LofEnv *env, const void *argument, uint64_t *digest)
{
    const LofClustering *input = argument;
    int32_t *clusters = LOF_NEW(env, int32_t, input->rows.count);
    LofOpticsRow *rows = LOF_NEW(env, LofOpticsRow, input->rows.count);
    LofCounts counts;

    if (!lof_dbscan(env, input, clusters, &counts) || !lof_optics(env, input, rows, &counts))
        return false;
    for (int row = 0; row < input->rows.count; row++) {
        digest_value(digest, clusters[row]);
        digest_value(digest, rows[row].position);
        digest_value(digest, rows[row].core_distance);
        digest_value(digest, rows[row].reachability);
    }
    return true;
}

static void same_bits_everywhere(Random *random)
{
    Pairs pairs;
    LofClustering input = any_clustering(random, random_int(random, 300, 700), 12, &pairs);

    check_same_bits_everywhere(digest_both, &input);
}

static void faults(Random *random)
{
    Pairs pairs;
    LofClustering input = any_clustering(random, random_int(random, 70, 200), 4, &pairs);

    check_faults(digest_both, &input, DEFAULT_SETUP);
}

static size_t peak_bytes(LofClustering *input, double eps)
{
    TestHost host;
    uint64_t digest = 0;

    input->eps = eps;
    CHECK(digest_both(host_open(&host, DEFAULT_SETUP), input, &digest), "the core failed");
    host_close(&host);
    return host.peak_bytes;
}

static void memory_ignores_eps(Random *random)
{
    Input plain = plain_input(random, shape_named("uniform"), 20000, 2, 5);
    LofClustering input = {rows_of(&plain.table), plain.options, .min_points = 5};
    size_t narrow = peak_bytes(&input, 0);
    size_t wide = peak_bytes(&input, INFINITY);

    CHECK(wide <= narrow + narrow / 10, "all pairs take %zu bytes, and none %zu", wide, narrow);
}

int main(void)
{
    PROPERTY(few_rows, 1000);
    PROPERTY(many_leaves, 70);
    PROPERTY(many_columns, 28);
    PROPERTY(same_bits_everywhere, 10);
    PROPERTY(faults, 4);
    PROPERTY(memory_ignores_eps, 1);
    return exit_status();
}
