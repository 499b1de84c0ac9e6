/* Changes to the input that must change no score. */
#include <math.h>

#include "support/harness.h"
#include "support/verify.h"

static bool is_decided(const Input *input)
{
    LofRows rows = rows_of(&input->table);
    bool undecided = ref_analyse(&rows, &input->options)->undecided;

    if (undecided)
        case_undecided();
    return !undecided;
}

/* `order` gives each changed row's place in the original, or is NULL. */
static void check_same_scores(const Input *input, const Input *changed, const int *order)
{
    const double *before = core_scores(input, DEFAULT_SETUP);
    const double *after = core_scores(changed, DEFAULT_SETUP);

    for (int row = 0; row < input->table.count; row++) {
        double want = before[order ? order[row] : row];
        bool is_loop = input->options.method == LOF_METHOD_LOOP;

        CHECK(close_to(after[row], want, 1e-9) || (is_loop && fabs(after[row] - want) <= 1e-9),
              "row %d scores %.17g, not %.17g", row, after[row], want);
    }
}

static Input copy_input(const Input *input)
{
    return (Input){.table = copy_table(&input->table), .options = input->options};
}

static void row_order(Random *random)
{
    Input input = any_input(random, random_wide_int(random, 5, 400), 10);
    Input shuffled = copy_input(&input);
    const int *order = shuffle_rows(random, &shuffled.table);

    if (is_decided(&input))
        check_same_scores(&input, &shuffled, order);
}

/* A step of 1 is noise in column 0 but not in column 1, so each k-distance is a tie of the two. */
static void row_order_where_noise_ties(Random *random)
{
    static const double corner[][2] = {{0, 0}, {1, 0}, {0, 1}, {1, -1}};
    Input input = {.table = new_table(20, 2), .options = plain_options(1)};

    input.options.metric = LOF_CHEBYSHEV;
    input.options.method = LOF_METHOD_KNN;
    for (int row = 0; row < input.table.count; row++) {
        table_row(&input.table, row)[0] = row < LENGTH(corner) ? corner[row][0] : row * 1e12;
        table_row(&input.table, row)[1] = row < LENGTH(corner) ? corner[row][1] : row;
    }
    Input shuffled = copy_input(&input);

    check_same_scores(&input, &shuffled, shuffle_rows(random, &shuffled.table));
}

static Input moderate_input(Random *random)
{
    static const char *const names[] = {"clusters", "piles", "integers", "sparse_flags"};
    const Shape *shape = shape_named(names[random_turn(random, LENGTH(names))]);
    int dims = random_wide_int(random, 2, 12);
    Input input = plain_input(random, shape, random_int(random, 100, 300), dims, 7);

    input.options.p = 3;
    input.options.method = (LofMethod) random_int(random, LOF_METHOD_LOF, LOF_METHOD_LOOP);
    input.options.scale = (LofScale) random_int(random, LOF_SCALE_NONE, LOF_SCALE_ROBUST);
    return input;
}

static void unit_of_the_data(Random *random)
{
    static const LofMetric metrics[] = {LOF_EUCLIDEAN, LOF_MANHATTAN, LOF_CHEBYSHEV, LOF_MINKOWSKI,
                                        LOF_MAHALANOBIS};
    static const double factors[] = {1e-150, 1e150, 1e-290, 1e290};
    Input input = moderate_input(random);
    double factor = factors[random_turn(random, LENGTH(factors))];
    Input scaled;

    input.options.metric = metrics[random_turn(random, LENGTH(metrics))];
    describe_input(&input, "moderate");
    describe_step("times %g", factor);
    scaled = copy_input(&input);
    scale_table(&scaled.table, factor);
    check_same_scores(&input, &scaled, NULL);
}

/* A scale or a covariance takes out each column's unit, however far apart the units are. */
static void unit_of_each_column(Random *random)
{
    Input input = moderate_input(random);
    Input scaled;

    if (input.options.scale == LOF_SCALE_NONE)
        input.options.metric = LOF_MAHALANOBIS;
    describe_input(&input, "moderate");
    scaled = copy_input(&input);
    for (int j = 0; j < input.table.dims; j++) {
        double unit = random_wide_real(random, 1e-200, 1e200);

        for (int row = 0; row < input.table.count; row++)
            table_row(&scaled.table, row)[j] *= unit;
    }
    check_same_scores(&input, &scaled, NULL);
}

static void length_under_cosine(Random *random)
{
    Input input = plain_input(random, shape_named("piles"), 200, random_int(random, 3, 40), 5);
    Input scaled;

    input.options.metric = LOF_COSINE;
    scaled = copy_input(&input);
    for (int row = 0; row < input.table.count; row++) {
        Table one_row = {table_row(&scaled.table, row), 1, input.table.dims};

        scale_table(&one_row, random_wide_real(random, 1e-290, 1e290));
    }
    check_same_scores(&input, &scaled, NULL);
}

/* The sentinel is no row's neighbour, so the others score as if it were not there. */
static void one_sentinel(Random *random)
{
    static const double sentinels[] = {1e30, -1e30, 1e300, -1.7e308};
    int dims = random_wide_int(random, 1, 60);
    Input input = plain_input(random, shape_named("clusters"), 401, dims, 10);
    Input with_sentinel;

    input.options.metric = (LofMetric) random_turn(random, LOF_MINKOWSKI + 1);
    input.options.p = 3;
    scale_table(&input.table, random_wide_real(random, 1e-200, 1));
    table_row(&input.table, 400)[0] = sentinels[random_turn(random, LENGTH(sentinels))];
    describe_input(&input, "clusters");
    with_sentinel = input;
    input.table.count--;
    check_same_scores(&input, &with_sentinel, NULL);
}

int main(void)
{
    PROPERTY(row_order, 420);
    PROPERTY(row_order_where_noise_ties, 20);
    PROPERTY(unit_of_the_data, 80);
    PROPERTY(unit_of_each_column, 40);
    PROPERTY(length_under_cosine, 10);
    PROPERTY(one_sentinel, 32);
    return exit_status();
}
