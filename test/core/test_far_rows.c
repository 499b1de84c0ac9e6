/* Rows so far from the others that float32, or even float8, finds those all equally far. */
#include <math.h>

#include "support/faults.h"
#include "support/harness.h"
#include "support/verify.h"

static Table uniform_table(Random *random, int count, int dims)
{
    Table table = new_table(count, dims);

    for (int i = 0; i < count * dims; i++)
        table.values[i] = random_real(random, 0, 1);
    return table;
}

/* Many rows lie at the top of the first column, in steps that float32 cannot tell apart. */
static void new_rows_far_from_a_face(Random *random)
{
    static const LofMetric metrics[] = {LOF_EUCLIDEAN, LOF_MANHATTAN, LOF_EUCLIDEAN, LOF_CHEBYSHEV};
    int dims = random_wide_int(random, 1, 12);
    Input input = {uniform_table(random, 200, dims), plain_options(random_wide_int(random, 1, 20)),
                   uniform_table(random, 80, dims)};
    double step = random_wide_real(random, 1e-9, 1e-5);

    input.options.metric = metrics[random_turn(random, LENGTH(metrics))];
    input.options.scale = random_chance(random, 0.3) ? LOF_SCALE_STANDARD : LOF_SCALE_NONE;
    for (int row = 0; row < 70; row++)
        table_row(&input.table, row)[0] = 1 + row * step;
    for (int row = 0; row < input.new_rows.count; row++) {
        double *values = table_row(&input.new_rows, row);

        values[0] = random_wide_real(random, 2, 1e15);
        if (random_chance(random, 0.3))
            values[dims - 1] = random_sign(random) * random_wide_real(random, 2, 1e15);
    }
    describe_input(&input, "a face");
    verify_everywhere(&input);
}

/* Some rows are copies, so that runs have weights. Fewer or more than k share each sentinel. */
static Input sentinel_input(Random *random)
{
    static const double sentinels[] = {1e14, 0x1p63, -1e30, 1e30, 3.4e38, 1e200};
    double sentinel = RANDOM_PICK(random, sentinels);
    int dims = random_int(random, 2, 8);
    Input input = {uniform_table(random, 300, dims), plain_options(random_wide_int(random, 1, 12)),
                   uniform_table(random, 8, dims)};

    input.options.method = (LofMethod) random_turn(random, LOF_METHOD_KNN_WEIGHT + 1);
    input.options.duplicates = (LofDuplicates) random_turn(random, LOF_DUPLICATES_AUTO + 1);
    /* Beside a sentinel LoOP's other scores are all but 0, so no k of a range is clearly best. */
    if (input.options.method != LOF_METHOD_LOOP && random_chance(random, 0.5))
        input.options.k_max += random_int(random, 1, 9);
    for (int left = random_wide_int(random, 1, 120); left > 0; left--)
        table_row(&input.table, random_int(random, 0, 299))[random_int(random, 0, dims - 1)] =
            sentinel;
    for (int left = random_chance(random, 0.5) ? 30 : 0; left > 0; left--)
        copy_row(&input.table, random_int(random, 0, 299), &input.table, left % 4);
    for (int row = 0; row < input.new_rows.count; row++)
        table_row(&input.new_rows, row)[row % dims] = sentinel * (row < 4 ? 1 : -row);
    describe_input(&input, "sentinels");
    return input;
}

static void every_row_ties(Random *random)
{
    Input input = sentinel_input(random);

    verify_everywhere(&input);
}

static void faults_among_far_rows(Random *random)
{
    Input input = {uniform_table(random, 140, 2), plain_options(3), uniform_table(random, 4, 2)};

    table_row(&input.table, 0)[0] = random_turn(random, 2) ? 1e30 : 1;
    for (int row = 0; row < input.new_rows.count; row++)
        table_row(&input.new_rows, row)[1] = row % 2 ? 1e6 : 1e30;
    check_faults(digest_input, &input, (Setup){LOF_PATH_AUTO, LOF_ISA_AUTO, 1, false});
}

/* The filters can serve these queries, and must still give the bits that float8 does. */
static void a_speck_at_an_ordinary_distance(Random *random)
{
    int count = random_turn(random, 2) ? 300 : 70;
    int others = count > 70 ? 12 : 0;
    Input input = {uniform_table(random, count, random_int(random, 2, 8)), plain_options(20),
                   .new_rows = {0}};
    double width = random_wide_real(random, 3e-15, 1e-13);

    for (int i = others * input.table.dims; i < input.table.count * input.table.dims; i++)
        input.table.values[i] *= width;
    input.new_rows = uniform_table(random, 10, input.table.dims);
    describe_input(&input, "a speck");
    verify_everywhere(&input);
}

/* On one thread, the core checks for a cancel after each fixed amount of work. */
static long checks_to_score(const LofAnalysis *reference, const Table *new_rows)
{
    LofRows rows = rows_of(new_rows);
    TestHost host;
    LofEnv *env = host_open(&host, (Setup){LOF_PATH_AUTO, LOF_ISA_AUTO, 1, false});

    CHECK(lof_analyse_against(env, reference, &rows), "the core failed");
    long checks = host.chances[FAULT_CANCEL];

    host_close(&host);
    return checks;
}

/* Each far row may take a check of its own. Measuring or summing every point would take more. */
static void far_rows_do_not_visit_every_point(Random *random)
{
    Table table = uniform_table(random, 300000, 2);
    Table new_rows = uniform_table(random, 500, 2);
    LofRows rows = rows_of(&table);
    LofOptions options = plain_options(5);
    TestHost host;
    LofAnalysis *reference = lof_analyse(host_open(&host, DEFAULT_SETUP), &rows, &options);

    for (int turn = 0; reference && turn < 2; turn++) {
        double height = turn ? 1e30 : 1e6;

        for (int row = 0; row < new_rows.count; row++)
            table_row(&new_rows, row)[0] = height;
        long checks = checks_to_score(reference, &new_rows);

        CHECK(checks < 2L * new_rows.count, "rows at %g took %ld checks", height, checks);
    }
    CHECK(reference, "the core failed");
    host_close(&host);
}

int main(void)
{
    PROPERTY(new_rows_far_from_a_face, 24);
    PROPERTY(every_row_ties, 20);
    PROPERTY(faults_among_far_rows, 2);
    PROPERTY(a_speck_at_an_ordinary_distance, 4);
    PROPERTY(far_rows_do_not_visit_every_point, 1);
    return exit_status();
}
