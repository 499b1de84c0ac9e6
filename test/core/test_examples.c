/* Small inputs with answers worked out on paper. They hold the brute force to account as well. */
#include <float.h>
#include <math.h>

#include "support/harness.h"
#include "support/verify.h"

#define VALUES(...) ((double[]){__VA_ARGS__})
#define TABLE(dims, ...) ((Table){VALUES(__VA_ARGS__), LENGTH(VALUES(__VA_ARGS__)) / (dims), dims})

/* Checks one field of the first rows. */
#define CHECK_FIELD(details, field, ...)                                                           \
    for (int row = 0; row < LENGTH(VALUES(__VA_ARGS__)); row++)                                    \
    CHECK(close_to((details)[row].field, VALUES(__VA_ARGS__)[row], 1e-9),                          \
          "row %d has " #field " %.17g, not %.17g", row, (double) (details)[row].field,            \
          VALUES(__VA_ARGS__)[row])

/* Of the new rows, if there are any. */
static const LofDetail *details_of(const Input *input)
{
    LofRows rows = rows_of(&input->table);
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);
    LofAnalysis *analysis = lof_analyse(env, &rows, &input->options);
    LofDetail *details = NEW(LofDetail, input->table.count + input->new_rows.count);

    if (analysis && lof_rank_rows(env, analysis) && input->new_rows.count > 0) {
        rows = rows_of(&input->new_rows);
        analysis = lof_analyse_against(env, analysis, &rows);
    }
    if (CHECK(analysis && lof_rank_rows(env, analysis), "the core failed"))
        for (int row = 0; row < rows.count; row++)
            details[row] = lof_row_detail(analysis, row);
    host_close(&host);

    describe_input(input, "example");
    verify_everywhere(input);
    return details;
}

static void four_corners(void)
{
    Input input = {.table = TABLE(2, 0, 0, 1, 0, 1, 1, 0, 3), .options = plain_options(2)};
    const LofDetail *details;

    input.options.metric = LOF_MANHATTAN;
    details = details_of(&input);
    CHECK_FIELD(details, k_distance, 2, 1, 2, 3);
    CHECK_FIELD(details, lrd, 2.0 / 3, 0.5, 2.0 / 3, 1.0 / 3);
    CHECK_FIELD(details, score, 0.875, 4.0 / 3, 0.875, 2);
    CHECK_FIELD(details, rank, 3, 2, 3, 1);
    CHECK_FIELD(details, is_outlier, 0, 0, 0, 1);
}

static void each_method(void)
{
    /* With k = 1 the mean distances are 1, 1 and 2, so PLOF is 0, 0 and 1, and nPLOF is sqrt 3. */
    const double last_scores[] = {2, 2, erf(1 / sqrt(6)), 2, 2};
    Input input = {.table = TABLE(1, 0, 1, 3), .options = plain_options(1)};

    for (int method = 0; method < LENGTH(last_scores); method++) {
        double first = method == LOF_METHOD_LOOP ? 0 : 1;
        const LofDetail *details;

        input.options.method = (LofMethod) method;
        details = details_of(&input);
        CHECK_FIELD(details, score, first, first, last_scores[method]);
        /* The last row is twice as far from an ordinary score as the cut is: odds of 4 to 1. */
        CHECK(details[0].probability == 0 &&
                  close_to(details[2].probability, method == LOF_METHOD_LOOP ? last_scores[2] : 0.8,
                           1e-9),
              "the probabilities are %g and %g", details[0].probability, details[2].probability);
    }
}

static void a_row_beside_a_pile(void)
{
    Input input = {.table = TABLE(1, 5, 5, 5, 6, 20, 21, 23, 60), .options = plain_options(2)};
    const LofDetail *details = details_of(&input);

    CHECK_FIELD(details, score, 1, 1, 1, 1.5);
    CHECK_FIELD(details, k_distance, 2.0 / 3, 2.0 / 3, 2.0 / 3, 1);
    CHECK_FIELD(details, neighbors, 2, 2, 2, 3);
    CHECK_FIELD(details, copies, 2, 2, 2, 0);

    input.options.duplicates = LOF_DUPLICATES_DISTINCT;
    details = details_of(&input);
    CHECK_FIELD(details, score, 2.225, 2.225, 2.225, 2.225);
    CHECK_FIELD(details, k_distance, 15, 15, 15, 14);

    input.options.duplicates = LOF_DUPLICATES_INFINITE;
    details = details_of(&input);
    CHECK_FIELD(details, score, 1, 1, 1, INFINITY);
    CHECK_FIELD(details, probability, 0, 0, 0, 1);
}

static void rounding_noise_makes_copies(void)
{
    Input input = {.table = TABLE(1, 0.3, 0.3, 0.1 + 0.2, 0.4, 0.5, 0.6, 100),
                   .options = plain_options(2)};
    const LofDetail *details = details_of(&input);

    CHECK_FIELD(details, copies, 2, 2, 2, 0);
    CHECK_FIELD(details, score, 1, 1, 1, 31.0 / 24, 1.25, 1.25, 663);
}

/* Noise of 1e-15 of the value counts even where the interquartile range is 0. */
static void noise_in_a_stuck_column(void)
{
    Input input = {.table = TABLE(1, 0.1 + 0.2, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 1.3),
                   .options = plain_options(2)};
    const LofDetail *details = details_of(&input);

    CHECK_FIELD(details, score, 1, 1, 1, 1, 1, 1, 1, 3.5);
}

static void a_tie_is_one_part_in_ten_billion(void)
{
    Input input = {.table = TABLE(2, 0, 0, 1, 0, 0, 1 + 9e-11, -1 - 11e-11, 0),
                   .options = plain_options(1)};
    const LofDetail *details = details_of(&input);

    CHECK_FIELD(details, neighbors, 2, 1, 1, 1);
}

static void contamination_flags_ties_but_no_sure_inlier(void)
{
    Input ends = {.table = TABLE(1, -50, 57, 0, 1, 2, 3, 4, 5, 6, 7), .options = plain_options(2)};
    Input even = {.table = TABLE(1, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6), .options = plain_options(1)};
    const LofDetail *details;

    ends.options.contamination = 0.1;
    details = details_of(&ends);
    CHECK_FIELD(details, is_outlier, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0);
    CHECK_FIELD(details, rank, 1, 1, 3, 3);

    even.options.contamination = 0.5;
    for (int method = 0; method <= LOF_METHOD_KNN_WEIGHT; method++) {
        even.options.method = (LofMethod) method;
        details = details_of(&even);
        CHECK_FIELD(details, is_outlier, 0, 0, 0, 0, 0, 0);
        CHECK_FIELD(details, rank, 1, 1, 1, 1, 1, 1);
        CHECK_FIELD(details, probability, 0, 0, 0, 0, 0, 0);
    }
}

/* A pile scores 1 at every k, and its k-distance grows with k. */
static void details_come_from_the_lowest_best_k(void)
{
    Input input = {.table = TABLE(1, 0, 0, 0, 0, 0, 10), .options = plain_options(2)};
    const LofDetail *details;

    input.options.k_max = 4;
    details = details_of(&input);
    CHECK_FIELD(details, k_distance, 4);

    input.options.k_max = 5;
    details = details_of(&input);
    CHECK_FIELD(details, status, LOF_ROW_TOO_FEW);
}

static void new_rows(void)
{
    Input input = {.table = TABLE(1, 5, 5, 5, 6, 20, 21, 23, 60),
                   .options = plain_options(2),
                   .new_rows = TABLE(1, 5, 3, 21)};
    const LofDetail *details = details_of(&input);

    CHECK_FIELD(details, score, 1, 3, 11.0 / 12);
    CHECK_FIELD(details, neighbors, 3, 3, 2);
    CHECK_FIELD(details, copies, 3, 0, 1);
}

/* The far rows are too alike for the filter, so the new row's candidates are many. */
static void a_new_row_on_a_known_place_still_reaches_k_others(void)
{
    enum {
        ROWS = 1300
    };
    Input input = {.table = {NEW(double, ROWS), ROWS, 1},
                   .new_rows = TABLE(1, 0),
                   .options = plain_options(2)};
    const LofDetail *details;

    for (int row = 0; row < ROWS; row++)
        input.table.values[row] = row < 2 ? row : 0x1p20 + (row - 2) * 0x1p-12;
    input.options.duplicates = LOF_DUPLICATES_DISTINCT;
    details = details_of(&input);
    CHECK_FIELD(details, k_distance, 0x1p20);
}

static void distances_on_the_globe(void)
{
    const double degree = 6371008.8 * M_PI / 180;
    Input input = {.table = TABLE(2, 0, 180, 0, -180, 0, -179, 0, 539, 90, 10, 90, -70, 88, 0),
                   .options = plain_options(2)};
    const LofDetail *details;

    input.options.metric = LOF_HAVERSINE;
    details = details_of(&input);
    CHECK_FIELD(details, copies, 1, 1, 0, 0, 1, 1, 0);
    CHECK_FIELD(details, k_distance, degree, degree, degree, degree, 2 * degree);
}

static void a_score_that_overflows_saturates(void)
{
    Input input = {.table = TABLE(1, 0, 1e-200, 2e-200, 3e-200, 4e-200, 1e200),
                   .options = plain_options(1)};
    const LofDetail *details = details_of(&input);

    CHECK_FIELD(details, score, 1, 1, 1, 1, 1, 1e30);
}

static void no_rows_or_no_values(void)
{
    Input input = {.table = new_table(0, 3), .options = plain_options(LOF_MAX_K)};
    const LofDetail *details;

    details_of(&input);
    input.table = TABLE(2, NAN, NAN, NAN, 1, 2, 3);
    input.options.missing = LOF_MISSING_MEDIAN;
    details = details_of(&input);
    CHECK_FIELD(details, status, LOF_ROW_MISSING, LOF_ROW_TOO_FEW, LOF_ROW_TOO_FEW);
}

int main(void)
{
    TEST(four_corners);
    TEST(each_method);
    TEST(a_row_beside_a_pile);
    TEST(rounding_noise_makes_copies);
    TEST(noise_in_a_stuck_column);
    TEST(a_tie_is_one_part_in_ten_billion);
    TEST(contamination_flags_ties_but_no_sure_inlier);
    TEST(details_come_from_the_lowest_best_k);
    TEST(new_rows);
    TEST(a_new_row_on_a_known_place_still_reaches_k_others);
    TEST(distances_on_the_globe);
    TEST(a_score_that_overflows_saturates);
    TEST(no_rows_or_no_values);
    return exit_status();
}
