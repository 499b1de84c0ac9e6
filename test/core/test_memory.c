/* The environment's allocator, and how the pipeline's memory grows. */
#include <string.h>

#include "core/analysis/analysis.h"
#include "support/harness.h"
#include "support/host.h"
#include "support/inputs.h"

/* The most memory allowed on one thread. A row has dims + k values. */
#define BYTES_PER_ROW 1500
#define BYTES_PER_VALUE 48

static void blocks_are_aligned_and_keep_their_bytes(Random *random)
{
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);
    int before = random_wide_int(random, 1, 5000) - 1;
    int after = random_wide_int(random, 1, 5000) - 1;
    unsigned char *block = LOF_NEW_ZEROED(env, unsigned char, before);

    CHECK(block && (uintptr_t) block % 64 == 0, "a block is at %p", (void *) block);
    for (int i = 0; block && i < before; i++) {
        CHECK(block[i] == 0, "byte %d is not zero", i);
        block[i] = (unsigned char) i;
    }
    block = lof_resize(env, block, after, 1);
    CHECK(block && (uintptr_t) block % 64 == 0, "a resized block is at %p", (void *) block);
    for (int i = 0; block && i < before && i < after; i++)
        CHECK(block[i] == (unsigned char) i, "byte %d changed", i);
    lof_free(env, block);
    CHECK(host.live_bytes == 0, "%zu bytes outlived lof_free()", host.live_bytes);
    host_close(&host);
}

static void sizes_that_overflow_are_refused(void)
{
    static const size_t sizes[][2] = {{SIZE_MAX / 8 + 2, 8}, {SIZE_MAX - 8, 1}, {2, SIZE_MAX / 2}};

    for (int i = 0; i < LENGTH(sizes); i++) {
        TestHost host;
        LofEnv *env = host_open(&host, DEFAULT_SETUP);

        CHECK(!lof_alloc(env, sizes[i][0], sizes[i][1]) && env->status == LOF_NO_MEMORY,
              "%zu x %zu bytes were granted", sizes[i][0], sizes[i][1]);
        host_close(&host);
    }
}

static void the_first_failure_sticks_until_release(void)
{
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);
    char *block = memcpy(LOF_NEW(env, char, 5), "kept", 5);

    CHECK(!lof_fail(env, LOF_CANCELED) && !lof_fail(env, LOF_NO_MEMORY), "lof_fail() gave true");
    CHECK(!lof_alloc(env, 1, 1) && !lof_resize(env, block, 10, 1), "memory came after a failure");
    CHECK(env->status == LOF_CANCELED, "the status became %d", (int) env->status);
    CHECK(strcmp(block, "kept") == 0, "a failed resize lost its block");
    lof_env_release(env);
    CHECK(lof_alloc(env, 1, 1), "the environment cannot be used again");
    host_close(&host);
}

/* Different rows of flags are all 1 apart under chebyshev. */
static Input flags_that_all_tie(Random *random, int count)
{
    Input input = {.table = new_table(count, 12), .options = plain_options(3)};

    input.options.metric = LOF_CHEBYSHEV;
    for (int row = 0; row < count; row++)
        for (int j = 0; j < input.table.dims; j++)
            table_row(&input.table, row)[j] = (row >> j) & 1;
    shuffle_rows(random, &input.table);
    return input;
}

/*
 * Under euclidean all pairs can tie only with a column for each row, which would hide their cost.
 * So a fifth of the rows lie far off in different directions, and each ties with all the rest.
 */
static Input far_rows_that_tie(Random *random, int count)
{
    Input input = plain_input(random, shape_named("uniform"), count, 48, 3);

    for (int row = 0; row < count; row += 5)
        for (int j = 0; j < input.table.dims; j++)
            table_row(&input.table, row)[j] = 1e13 * random_sign(random);
    return input;
}

static double peak_bytes(Input input, LofMethod method, LofPath path)
{
    LofRows rows = rows_of(&input.table);
    Setup setup = {path, LOF_ISA_AUTO, 1, false};
    TestHost host;
    LofEnv *env = host_open(&host, setup);
    LofAnalysis *analysis;
    double pairs = 0;

    input.options.method = method;
    describe_input(&input, "tied");
    describe_step("%s", setup_name(setup));
    analysis = lof_analyse(env, &rows, &input.options);
    if (CHECK(analysis && lof_rank_rows(env, analysis), "the core failed"))
        for (int row = 0; row < rows.count; row++)
            pairs += lof_row_detail(analysis, row).neighbors;
    CHECK(pairs > 0.1 * rows.count * rows.count, "only %g pairs tie", pairs);
    host_close(&host);
    return (double) host.peak_bytes;
}

/* Storing the tied pairs would take 16 times the memory for 4 times the rows. */
static void check_growth(Random *random, Input (*make)(Random *, int), LofPath path)
{
    LofMethod method = (LofMethod) random_int(random, LOF_METHOD_LOF, LOF_METHOD_KNN_WEIGHT);
    Input input = make(random, 2400);
    double quarter = peak_bytes(make(random, 600), method, path);
    double whole = peak_bytes(input, method, path);
    double allowed = BYTES_PER_ROW + BYTES_PER_VALUE * (input.table.dims + input.options.k);

    CHECK(whole <= 6 * quarter, "4 times the rows took %.0f bytes after %.0f", whole, quarter);
    CHECK(whole <= allowed * input.table.count, "it took %.0f bytes", whole);
}

static void memory_is_linear_when_all_pairs_tie(Random *random)
{
    check_growth(random, flags_that_all_tie, LOF_PATH_AUTO);
}

static void memory_is_linear_when_far_rows_tie(Random *random)
{
    check_growth(random, far_rows_that_tie,
                 search_paths[random_turn(random, LENGTH(search_paths))]);
}

int main(void)
{
    PROPERTY(blocks_are_aligned_and_keep_their_bytes, 200);
    TEST(sizes_that_overflow_are_refused);
    TEST(the_first_failure_sticks_until_release);
    PROPERTY(memory_is_linear_when_all_pairs_tie, 2);
    PROPERTY(memory_is_linear_when_far_rows_tie, LENGTH(search_paths));
    return exit_status();
}
