/* The approximate search, in cells that are small enough for small tables. */
#include <math.h>
#include <stdlib.h>

#include "core/analysis/pipeline.h"
#include "core/approximate/plan.h"
#include "core/approximate/refine.h"
#include "support/digest.h"
#include "support/faults.h"
#include "support/harness.h"
#include "support/inputs.h"

#define CELL 32

static bool digest_in_cells(LofEnv *env, const void *input, uint64_t *digest)
{
    env->host.cell_size = CELL;
    return digest_input(env, input, digest);
}

/* The scores of the rows, and then of the new rows. */
static double *scores_of(const Input *input, LofMethod method, int cell_size)
{
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);
    LofOptions options = input->options;
    LofRows rows = rows_of(&input->table);
    LofRows new_rows = rows_of(&input->new_rows);
    double *scores = NEW(double, rows.count + new_rows.count);

    env->host.cell_size = cell_size;
    options.method = method;
    LofAnalysis *analysis = lof_analyse(env, &rows, &options);

    lof_row_scores(env, analysis, scores);
    if (new_rows.count > 0)
        lof_row_scores(env, lof_analyse_against(env, analysis, &new_rows), scores + rows.count);
    host_close(&host);
    return scores;
}

static Input any_shape(Random *random, int count)
{
    static const LofMetric metrics[] = {LOF_EUCLIDEAN, LOF_EUCLIDEAN, LOF_COSINE};
    const Shape *shape = &shapes[random_turn(random, shape_count)];
    Input input =
        plain_input(random, shape, count, random_int(random, 8, 40), random_int(random, 1, 8));

    input.options.method = LOF_METHOD_APPROXIMATE;
    input.options.metric = RANDOM_PICK(random, metrics);
    input.options.duplicates = (LofDuplicates) random_int(random, 0, LOF_DUPLICATES_AUTO);
    input.options.k_max += random_chance(random, 0.3) ? 3 : 0;
    add_new_rows(random, &input, 20);
    describe_input(&input, shape->name);
    return input;
}

/* Clusters of several widths, in which no two distances tie. */
static Input clustered(Random *random, int count, int clusters, int dims)
{
    Input input = {.table = new_table(count, dims), .options = plain_options(10)};
    Table centres = new_table(clusters, dims);

    for (int i = 0; i < clusters * dims; i++)
        centres.values[i] = random_normal(random);
    for (int row = 0; row < count; row++)
        for (int j = 0; j < dims; j++)
            table_row(&input.table, row)[j] = table_row(&centres, row % clusters)[j] +
                                              random_normal(random) * (3 + row % clusters % 4) / 10;
    return input;
}

static void exact_if_every_cell_is_visited(Random *random)
{
    int count = random_int(random, 200, 900);
    Input input =
        clustered(random, count + 30, random_int(random, 1, 9), random_int(random, 12, 70));

    input.new_rows = (Table){table_row(&input.table, count), 30, input.table.dims};
    input.table.count = count;
    input.options.k_max += random_int(random, 0, 1) * random_wide_int(random, 1, 150);
    input.options.metric =
        RANDOM_PICK(random, ((LofMetric[]){LOF_EUCLIDEAN, LOF_COSINE, LOF_MAHALANOBIS}));
    for (int copy = random_int(random, -20, 20); copy > 0; copy--)
        copy_row(&input.table, copy, &input.table, 0);
    const double *got = scores_of(&input, LOF_METHOD_APPROXIMATE, count / LOF_FIRST_DEPTH - 5);
    const double *want = scores_of(&input, LOF_METHOD_LOF, 0);
    int differing = 0;

    /* Distances that agree to six digits may change places, and now and then two do. */
    for (int row = 0; row < count + 30; row++)
        differing += !close_to(got[row], want[row], 1e-6);
    CHECK(differing <= 1, "%d scores differ", differing);
}

static int compare_descending(const void *a, const void *b)
{
    return (*(const double *) a < *(const double *) b) -
           (*(const double *) a > *(const double *) b);
}

static double nth_highest(const double *scores, int count, int n)
{
    double *sorted = memcpy(NEW(double, count), scores, count * sizeof *scores);

    qsort(sorted, count, sizeof *sorted, compare_descending);
    return sorted[n - 1];
}

/* A sentinel in one row of twenty may not spoil the cells for the others. */
static void finds_the_top_scorers(Random *random)
{
    enum {
        COUNT = 10000,
        TOP = 100
    };
    Input input = clustered(random, COUNT, 10, 32);
    int found = 0;
    int differing = 0;

    bool has_sentinels = random_turn(random, 2);

    for (int row = 0; row < COUNT && has_sentinels; row += 20)
        table_row(&input.table, row)[row % 3] = -9999;
    const double *got = scores_of(&input, LOF_METHOD_APPROXIMATE, 2 * CELL);
    const double *want = scores_of(&input, LOF_METHOD_LOF, 0);
    double cuts[] = {nth_highest(got, COUNT, TOP), nth_highest(want, COUNT, TOP)};

    for (int row = 0; row < COUNT; row++) {
        found += got[row] >= cuts[0] && want[row] >= cuts[1];
        differing += got[row] != want[row];
    }
    CHECK(found >= 0.95 * TOP, "it found %d of the top %d", found, TOP);
    CHECK(differing > 0, "the search was exact");
}

static void same_bits_everywhere(Random *random)
{
    Input input = any_shape(random, random_int(random, 300, 600));
    uint64_t digests[LOF_ISA_AVX512 + 1] = {0};

    for (int isa = LOF_ISA_BASELINE; isa <= (int) lof_best_isa(); isa++) {
        TestHost host;
        Setup setup = {LOF_PATH_AUTO, (LofIsa) isa, 2 * isa - 1, false};

        CHECK(digest_in_cells(host_open(&host, setup), &input, &digests[isa]), "the core failed");
        CHECK(digests[isa] == digests[LOF_ISA_BASELINE], "%s differs", setup_name(setup));
        host_close(&host);
    }
}

/* Standard scaling rounds differently in another order, and integers tie. */
static void row_order(Random *random)
{
    static const char *const names[] = {"clusters", "piles", "integers", "sparse_flags", "uniform"};
    const Shape *shape = shape_named(names[random_turn(random, LENGTH(names))]);
    Input input = plain_input(random, shape, 1000, random_int(random, 12, 40), 5);

    input.options.scale = (LofScale) random_turn(random, 2);
    input.options.metric = random_turn(random, 2) ? LOF_COSINE : LOF_EUCLIDEAN;
    const double *before = scores_of(&input, LOF_METHOD_APPROXIMATE, CELL);
    const int *order = shuffle_rows(random, &input.table);
    const double *after = scores_of(&input, LOF_METHOD_APPROXIMATE, CELL);

    for (int row = 0; row < input.table.count; row++)
        CHECK(close_to(after[row], before[order[row]], 1e-9), "row %d scores %.17g, not %.17g", row,
              after[row], before[order[row]]);
}

static void a_new_row_scores_the_same_alone(Random *random)
{
    Input input = clustered(random, 2030, 1, 40);

    input.table.count = 2000;
    input.new_rows = (Table){table_row(&input.table, 2000), 30, 40};
    const double *together = scores_of(&input, LOF_METHOD_APPROXIMATE, CELL);

    input.new_rows.count = 1;
    CHECK(scores_of(&input, LOF_METHOD_APPROXIMATE, CELL)[2000] == together[2000], "it differs");
}

static bool is_approximated(LofEnv *env, const Table *table, int count, int dims, int k)
{
    LofGeometry geometry = {dims, dims, LOF_NORM_2, 2, .weights = lof_unit_weights(env, dims)};

    /* Only the first few thousand points are read. */
    return lof_plan_cells(env, &geometry,
                          (LofPoints){table->values, .count = count, .width = table->dims}, k);
}

static void exact_where_that_is_as_quick(Random *random)
{
    Table table = clustered(random, 4096, 300, 64).table;
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);

    CHECK(is_approximated(env, &table, 1000000, 64, 20), "a large table is searched exactly");
    CHECK(!is_approximated(env, &table, 50000, 64, 20), "a small one is not");
    CHECK(!is_approximated(env, &table, 1000000, 64, 5000), "nor one with a large k");
    for (int row = 0; row < table.count; row++)
        for (int j = 3; j < table.dims; j++)
            table_row(&table, row)[j] = table_row(&table, row)[j % 3] * j;
    CHECK(!is_approximated(env, &table, 1000000, 64, 20), "nor one that varies in three ways");
    host_close(&host);
}

static void faults(Random *random)
{
    Input input = any_shape(random, 5 * CELL);

    check_faults(digest_in_cells, &input, (Setup){LOF_PATH_AUTO, LOF_ISA_AUTO, 1, false});
}

int main(void)
{
    PROPERTY(exact_if_every_cell_is_visited, 12);
    PROPERTY(finds_the_top_scorers, 2);
    PROPERTY(same_bits_everywhere, 2 * shape_count);
    PROPERTY(row_order, 20);
    PROPERTY(a_new_row_scores_the_same_alone, 1);
    PROPERTY(exact_where_that_is_as_quick, 1);
    PROPERTY(faults, 1);
    return exit_status();
}
