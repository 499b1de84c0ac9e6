/*
 * Inputs built to break the low-precision filters: float32 in the tree, 8 and 16 bits in the dense
 * path and the scan. A filter that drops a true neighbour changes a count, a k-distance or a
 * density.
 */
#include <math.h>

#include "support/harness.h"
#include "support/verify.h"

static void place_at_distance(Random *random, double *x, const double *centre, int dims,
                              double distance)
{
    double squares = 0;

    for (int j = 0; j < dims; j++) {
        x[j] = random_normal(random);
        squares += x[j] * x[j];
    }
    for (int j = 0; j < dims; j++)
        x[j] = centre[j] + x[j] * distance / sqrt(squares);
}

/* Hubs, each with more than k rows at distances that differ by less than a filter can tell. */
static void near_ties(Random *random, Table *table, int k)
{
    static const double steps[] = {1.3e-11, 0.7e-10, 1e-9, 1e-8, 1e-7, 1e-5, 1e-3};
    double remoteness = random_wide_real(random, 0.1, 1e4);
    int size;

    for (int hub = 0; hub < table->count; hub += size) {
        double step = RANDOM_PICK(random, steps);

        size = k + random_wide_int(random, 3, 100);
        for (int j = 0; j < table->dims; j++)
            table_row(table, hub)[j] = remoteness * random_normal(random);
        for (int i = 1; i < size && hub + i < table->count; i++)
            place_at_distance(random, table_row(table, hub + i), table_row(table, hub), table->dims,
                              1 + i * step);
    }
}

/* Hubs with few enough rows at distance 1 to be ranked. Rounding puts their keys either side of 1.
 */
static void ties_at_a_power_of_two(Random *random, Table *table, int k)
{
    int size = k + 3;

    for (int row = 0; row < table->count; row++) {
        if (row % size > 0) {
            place_at_distance(random, table_row(table, row), table_row(table, row - row % size),
                              table->dims, 1);
            continue;
        }
        for (int j = 0; j < table->dims; j++)
            table_row(table, row)[j] = 3 * random_normal(random);
    }
}

static void fill_cluster(Random *random, Table *table, int first, int end, double remoteness,
                         double width)
{
    for (int j = 0; j < table->dims; j++) {
        double centre = remoteness * random_normal(random);

        for (int row = first; row < end && row < table->count; row++)
            table_row(table, row)[j] = centre + width * random_normal(random);
    }
}

/* Widths run from a few steps of a filter down to far less than one. */
static void tight_far_clusters(Random *random, Table *table, int k)
{
    double least = table->dims < 6 ? 1e-6 : 1e-8; /* any less is rounding noise */
    int size;

    for (int first = 0; first < table->count; first += size) {
        size = random_wide_int(random, k, table->count / 2);
        fill_cluster(random, table, first, first + size, 1, random_wide_real(random, least, 1e-2));
    }
}

/* The narrowest cluster sets the quartiles, so that none of them is rounding noise. */
static void clusters_of_many_scales(Random *random, Table *table, int k)
{
    double narrowest = random_wide_real(random, 1e-150, 1);
    double range = pow(10, random_wide_real(random, 5, 290));
    int size;

    fill_cluster(random, table, 0, table->count, 0, narrowest);
    for (int first = table->count * 4 / 5; first < table->count; first += size) {
        double width = narrowest * random_wide_real(random, 1, range);

        size = random_wide_int(random, 1, 3 * k);
        fill_cluster(random, table, first, first + size, width * random_wide_real(random, 1, 1e8),
                     width);
    }
}

/* One column sets each row's step, so the columns that decide the neighbours round to nothing. */
static void one_huge_column(Random *random, Table *table, int k)
{
    double height = random_wide_real(random, 30, 1e9);
    int column = random_int(random, 0, table->dims - 1);

    (void) k;
    fill_cluster(random, table, 0, table->count, 0, 1);
    for (int row = 0; row < table->count; row++)
        table_row(table, row)[column] = height * random_int(random, -2, 2);
}

/*
 * Clusters that are large along one stretch of columns, with one sign or both. Their products are
 * as large as pairs and runs of bytes can make them.
 */
static void full_scale_stretches(Random *random, Table *table, int k)
{
    int size = k + 3;

    fill_cluster(random, table, 0, table->count, 0, 1e-2);
    for (int first = table->count * 3 / 5; first + size <= table->count; first += size) {
        int length = random_wide_int(random, 1, table->dims);
        int start = random_int(random, 0, table->dims - length);
        double height = random_sign(random) * random_real(random, 0.5, 2);
        double turn = random_chance(random, 0.7) ? 1 : -1;

        for (int j = start; j < start + length; j++, height *= turn)
            for (int row = first; row < first + size; row++)
                table_row(table, row)[j] += height;
    }
}

/* A filter's grid: whole numbers, while column 0 holds `anchor` or all are just past `offset`. */
typedef struct Grid {
    double anchor;
    double offset;
} Grid;

static void place_on_diagonal(double *x, int dims, Grid grid, const double *signs, double along)
{
    for (int j = 0; j < dims; j++)
        x[j] = signs[j] * (grid.offset + along);
    if (grid.anchor != 0)
        x[0] = grid.anchor;
}

/*
 * Rows on a diagonal of the grid, each almost half a step off it in every column. The first is the
 * query, and the second its nearest row, which rounding moves away by all that it can. The others
 * are decoys on the other side: a little farther, but rounding brings them closer by as much.
 */
static void set_trap(Random *random, Table *table, int first, int size, Grid grid)
{
    double *signs = NEW(double, table->dims);
    double *nearest = table_row(table, first + 1);
    int steps = random_int(random, 0, 3);

    for (int j = 0; j < table->dims; j++)
        signs[j] = random_sign(random);
    place_on_diagonal(table_row(table, first), table->dims, grid, signs, 0.499);
    place_on_diagonal(nearest, table->dims, grid, signs, steps + 1.501);
    for (int j = 1; j < table->dims; j += 40)
        nearest[j] -= signs[j];
    for (int row = first + 2; row < first + size; row++)
        place_on_diagonal(table_row(table, row), table->dims, grid, signs,
                          -steps - random_real(random, 0.498, 0.499));
}

/* Most rows huddle at the origin, which pins the filters' centre there. */
static void set_traps(Random *random, Table *table, int k, Grid grid)
{
    int size = k + random_int(random, 4, 10);

    fill_cluster(random, table, 0, table->count, 0, 1e-4);
    for (int first = table->count * 4 / 5; first + size <= table->count; first += size) {
        set_trap(random, table, first, size, grid);
        grid.anchor *= -1;
        grid.offset += grid.anchor == 0 ? 100 : 0;
    }
}

static void aligned_integer_rounding(Random *random, Table *table, int k)
{
    static const double anchors[] = {127, 127, 110, 110, 32766};

    set_traps(random, table, k, (Grid){.anchor = RANDOM_PICK(random, anchors)});
}

static void aligned_float_rounding(Random *random, Table *table, int k)
{
    set_traps(random, table, k, (Grid){.offset = 0x1p23 + 100});
}

/* Mostly zeros, so that the centre is the origin and, with no quartile range, nothing is noise. */
static void fill_sparse(Random *random, double *x, int dims, double size)
{
    for (int left = 1 + dims / 6; left > 0; left--) {
        int column = random_int(random, 0, dims - 1);

        x[column] = size * random_normal(random);
    }
}

/* A row at the centre has no rounding error of its own to hide the kernel's. */
static void near_ties_around_the_centre(Random *random, Table *table, const LofOptions *options)
{
    LofRows rows = rows_of(table);
    RefSpace space = ref_space(&rows, options);
    double step = random_wide_real(random, 1e-12, 1e-8);

    for (int row = 1; row < table->count; row++) {
        Table one = {table_row(table, row), 1, table->dims};

        fill_sparse(random, one.values, one.dims, 1);
        scale_table(&one,
                    (1.4 + row * step) / (double) ref_distance(&space, one.values, table->values));
    }
}

/* Some rows lie where float32, or its squares, or quantized points run out of range. */
static void edges_of_range(Random *random, Table *table, int k)
{
    static const int exponents[] = {-149, -126, -75, -70, -63, -40, 36, 39, 63, 127};
    int exponent = RANDOM_PICK(random, exponents);
    int first = table->count - random_int(random, k, table->count / 3);

    for (int row = 0; row < table->count; row++) {
        double size = row < first ? 1 : ldexp(random_wide_real(random, 0.25, 4), exponent);

        fill_sparse(random, table_row(table, row), table->dims, size);
    }
}

/* From some heights the other rows are only just told apart, from others some or all of them tie.
 */
static void scatter_sentinels(Random *random, Table *table)
{
    static const double heights[] = {30,   -9999, 1e6,  1e9,   -2e10, 3e11,
                                     1e14, 1e16,  1e17, -1e30, 1e200};
    double height = RANDOM_PICK(random, heights);

    fill_cluster(random, table, 0, table->count, 0, 1);
    for (int left = random_wide_int(random, 3, table->count / 2); left > 0; left--) {
        double *row = table_row(table, random_int(random, 0, table->count - 1));

        height = random_chance(random, 0.02) ? RANDOM_PICK(random, heights) : height;
        row[random_int(random, 0, table->dims - 1)] = height;
    }
}

/* Only euclidean has the dense filters, so it gets most cases. */
static LofOptions filter_options(Random *random, int most_k)
{
    static const LofMetric metrics[] = {LOF_EUCLIDEAN, LOF_MANHATTAN, LOF_EUCLIDEAN,
                                        LOF_MINKOWSKI, LOF_EUCLIDEAN, LOF_CHEBYSHEV};
    static const double exponents[] = {1.1, 3, 50};
    LofOptions options = plain_options(random_wide_int(random, 1, most_k));

    options.metric = metrics[random_turn(random, LENGTH(metrics))];
    options.p = RANDOM_PICK(random, exponents);
    return options;
}

/* Minkowski is slow, and the error of its powers stands out most in few columns. */
static int filter_dims(Random *random, const LofOptions *options, int fewest, int most)
{
    return random_wide_int(random, fewest, options->metric == LOF_MINKOWSKI ? fewest + 2 : most);
}

static void verify_table(Random *random, Input *input, const char *name)
{
    describe_input(input, name);
    if (random_chance(random, 0.7))
        shuffle_rows(random, &input->table);
    add_new_rows(random, input, 20);
    verify_everywhere(input);
}

static void verify_shape(Random *random, Shape shape, int fewest_dims, int most_dims)
{
    Input input = {.options = filter_options(random, 40)};
    int dims = filter_dims(random, &input.options, fewest_dims, most_dims);
    int count = 5 * input.options.k + random_wide_int(random, 60, 300);

    input.table = make_table(random, &shape, count, dims, input.options.k);
    verify_table(random, &input, shape.name);
}

#define FILTER_PROPERTY(fill, fewest_dims, most_dims)                                              \
    static void filters_on_##fill(Random *random)                                                  \
    {                                                                                              \
        verify_shape(random, (Shape){#fill, fill}, fewest_dims, most_dims);                        \
    }

FILTER_PROPERTY(near_ties, 2, 300)
FILTER_PROPERTY(ties_at_a_power_of_two, 4, 8)
FILTER_PROPERTY(tight_far_clusters, 2, 150)
FILTER_PROPERTY(clusters_of_many_scales, 2, 300)
FILTER_PROPERTY(one_huge_column, 2, 150)
FILTER_PROPERTY(full_scale_stretches, 4, 150)
FILTER_PROPERTY(aligned_integer_rounding, 20, 200)
FILTER_PROPERTY(aligned_float_rounding, 2, 12)
FILTER_PROPERTY(edges_of_range, 4, 24)

static void filters_on_near_ties_around_the_centre(Random *random)
{
    Input input = {.options = filter_options(random, 20)};

    input.table = new_table(80, filter_dims(random, &input.options, 6, 200));
    near_ties_around_the_centre(random, &input.table, &input.options);
    verify_table(random, &input, "a shell");
}

static void filters_on_scattered_sentinels(Random *random)
{
    Input input = {.options = filter_options(random, 25)};

    input.table =
        new_table(random_int(random, 256, 400), filter_dims(random, &input.options, 6, 60));
    scatter_sentinels(random, &input.table);
    verify_table(random, &input, "sentinels");
}

/* A leaf of rows that share a sentinel is all at one distance from a row with a second one. */
static void filters_on_a_second_sentinel(Random *random)
{
    Input input = {.table = new_table(260, 4), .options = filter_options(random, 1)};
    int sharing = random_int(random, 70, 110);

    input.options.k = input.options.k_max = sharing + random_int(random, -2, 2);
    fill_cluster(random, &input.table, 0, input.table.count, 0, 1);
    for (int row = 0; row < sharing; row++)
        table_row(&input.table, row)[0] = 1e30;
    table_row(&input.table, 0)[1] = 1e30;
    verify_table(random, &input, "two sentinels");
}

/* With k near the bulk's size, a row at its edge reaches across all of it, or over the gap. */
static void filters_on_the_edge_of_the_bulk(Random *random)
{
    Input input = {.table = new_table(260, 2), .options = filter_options(random, 1)};
    int bulk = random_int(random, 135, 200);
    double gap = ldexp(random_real(random, 1.1, 1.3), random_int(random, 1, 4));

    input.options.k = input.options.k_max = bulk + random_int(random, -4, 1);
    fill_cluster(random, &input.table, 0, input.table.count, 0, 0.01);
    for (int row = 0; row < input.table.count; row++) {
        double spread = row % 4 ? 0 : random_real(random, -0.95, 0.95);

        table_row(&input.table, row)[0] += row < bulk ? spread : gap;
    }
    input.new_rows = new_table(8, 2);
    for (int row = 0; row < input.new_rows.count; row++)
        table_row(&input.new_rows, row)[0] = gap * row / 10;
    describe_input(&input, "a bulk");
    verify_everywhere(&input);
}

/* With k near the row count, neighbours lie on both sides of the end of the quantized range. */
static void filters_on_neighbours_out_of_range(Random *random)
{
    Input input = {.table = new_table(120, 4),
                   .options = plain_options(random_int(random, 112, 117))};

    fill_cluster(random, &input.table, 0, input.table.count, 0, 1);
    for (int row = 0; row < input.table.count; row += 4)
        table_row(&input.table, row)[0] =
            random_sign(random) * random_wide_real(random, 0x1p37, 0x1.4p40);
    verify_table(random, &input, "far and farther");
}

/* Every column is at full scale, so the integer dot products are as large as they can be. */
static void filters_on_the_widest_rows(Random *random)
{
    Input input = {.table = new_table(12, LOF_MAX_DIMS), .options = plain_options(1)};

    for (int row = 0; row < 4; row++)
        for (int j = 0; j < LOF_MAX_DIMS; j++)
            table_row(&input.table, row)[j] = (row % 2 ? -1 : 1) * random_real(random, 0.999, 1);
    for (int row = 4; row < input.table.count; row++)
        table_row(&input.table, row)[row] = random_real(random, 1, 2);
    describe_input(&input, "full scale");
    verify_everywhere(&input);
}

int main(void)
{
    PROPERTY(filters_on_near_ties, 24);
    PROPERTY(filters_on_ties_at_a_power_of_two, 24);
    PROPERTY(filters_on_tight_far_clusters, 24);
    PROPERTY(filters_on_clusters_of_many_scales, 24);
    PROPERTY(filters_on_one_huge_column, 12);
    PROPERTY(filters_on_full_scale_stretches, 24);
    PROPERTY(filters_on_aligned_integer_rounding, 24);
    PROPERTY(filters_on_aligned_float_rounding, 24);
    PROPERTY(filters_on_edges_of_range, 60);
    PROPERTY(filters_on_near_ties_around_the_centre, 48);
    PROPERTY(filters_on_scattered_sentinels, 36);
    PROPERTY(filters_on_a_second_sentinel, 12);
    PROPERTY(filters_on_the_edge_of_the_bulk, 18);
    PROPERTY(filters_on_neighbours_out_of_range, 16);
    PROPERTY(filters_on_the_widest_rows, 1);
    return exit_status();
}
