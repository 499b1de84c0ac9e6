#include "data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "reference_space.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_VALUE(value, table)                                                               \
    for (double *value = (table)->values; value < table_row(table, (table)->count); value++)
/* NOLINTEND(bugprone-macro-parentheses) */

Table new_table(int count, int dims)
{
    return (Table){NEW(double, ((size_t) count * dims)), count, dims};
}

void copy_row(const Table *to, int to_row, const Table *from, int from_row)
{
    memmove(table_row(to, to_row), table_row(from, from_row), to->dims * sizeof(double));
}

Table copy_table(const Table *table)
{
    Table copy = new_table(table->count, table->dims);

    for (int row = 0; row < table->count; row++)
        copy_row(&copy, row, table, row);
    return copy;
}

void scale_table(Table *table, double factor)
{
    FOR_EACH_VALUE(value, table)
    {
        *value *= factor;
    }
}

int *shuffle_rows(Random *random, Table *table)
{
    Table before = copy_table(table);
    int *order = NEW(int, table->count);

    for (int row = 0; row < table->count; row++) {
        int other = random_int(random, 0, row);

        order[row] = order[other];
        order[other] = row;
    }
    for (int row = 0; row < table->count; row++)
        copy_row(table, row, &before, order[row]);
    return order;
}

static int any_row(Random *random, const Table *table)
{
    return random_int(random, 0, table->count - 1);
}

static void uniform(Random *random, Table *table, int k)
{
    (void) k;
    FOR_EACH_VALUE(value, table)
    {
        *value = random_real(random, -1, 1);
    }
}

static void clusters(Random *random, Table *table, int k)
{
    Table centres = new_table(random_int(random, 1, 8), table->dims);

    uniform(random, &centres, k);
    for (int row = 0; row < table->count; row++) {
        int cluster = any_row(random, &centres);
        double width = random_chance(random, 0.02) ? 8 : 0.3 + 0.25 * cluster;

        for (int j = 0; j < table->dims; j++)
            table_row(table, row)[j] =
                10 * table_row(&centres, cluster)[j] + width * random_normal(random);
    }
}

static void heavy_tails(Random *random, Table *table, int k)
{
    (void) k;
    FOR_EACH_VALUE(value, table)
    {
        *value = tan(random_real(random, -1.57, 1.57));
    }
}

/* About as many cells as rows, so that ties and small piles are everywhere. */
static void integers(Random *random, Table *table, int k)
{
    int side = 1 + (int) pow(table->count * random_wide_real(random, 0.2, 5), 1.0 / table->dims);

    (void) k;
    FOR_EACH_VALUE(value, table)
    {
        *value = random_int(random, 0, side);
    }
}

/* These tie on paper, but not in binary. */
static void decimals(Random *random, Table *table, int k)
{
    integers(random, table, k);
    FOR_EACH_VALUE(value, table)
    {
        *value /= 10;
    }
}

static void sparse_flags(Random *random, Table *table, int k)
{
    double density = fmin(0.5, random_real(random, 1, 4) / table->dims);

    (void) k;
    FOR_EACH_VALUE(value, table)
    {
        *value = random_chance(random, density);
    }
}

/* With as many columns as rows every pair ties; with fewer, every pair of piles does. */
static void all_tied(Random *random, Table *table, int k)
{
    double length = random_real(random, 0.5, 2);

    (void) k;
    for (int row = 0; row < table->count; row++)
        table_row(table, row)[row % table->dims] = length;
}

/* Sizes lie on both sides of k, where a pile's k-distance becomes 0. */
static void piles(Random *random, Table *table, int k)
{
    int size;

    clusters(random, table, k);
    for (int row = 0; row < table->count; row += size + random_int(random, 0, 2 * k)) {
        size = random_chance(random, 0.5) ? k + random_int(random, 0, 2)
                                          : random_wide_int(random, 2, 5 * k);
        for (int i = row; i < row + size && i < table->count; i++)
            copy_row(table, i, table, row);
    }
    shuffle_rows(random, table);
}

/* Often fewer places than k, and sometimes only one. */
static void few_places(Random *random, Table *table, int k)
{
    Table places = new_table(random_wide_int(random, 1, 2 * k + 2), table->dims);

    uniform(random, &places, k);
    for (int row = 0; row < table->count; row++)
        copy_row(table, row, &places, random_wide_int(random, 1, places.count) - 1);
}

/* Piles whose rows each differ by a few more units in the last place. */
static void noisy_copies(Random *random, Table *table, int k)
{
    int size = k + random_int(random, 1, 4);

    uniform(random, table, k);
    for (int row = 0; row + size <= table->count / 3; row += size)
        for (int i = row + 1; i < row + size; i++) {
            double *value = &table_row(table, i)[random_int(random, 0, table->dims - 1)];

            copy_row(table, i, table, i - 1);
            *value = nextafter(*value, INFINITY);
        }
    shuffle_rows(random, table);
}

/* As with epoch times. The values are whole multiples of a step that is well above noise. */
static void offsets(Random *random, Table *table, int k)
{
    static const double choices[] = {1e6, 1.7e9, -4e10, 1e12};

    clusters(random, table, k);
    for (int j = 0; j < table->dims; j++) {
        double offset = RANDOM_PICK(random, choices);

        for (int row = 0; row < table->count; row++)
            table_row(table, row)[j] = offset + round(table_row(table, row)[j] * 1024) / 64;
    }
}

static void sentinels(Random *random, Table *table, int k)
{
    static const double choices[] = {1e30, -1e30, 1e300, -1e300};
    double sentinel = RANDOM_PICK(random, choices);
    int column = random_int(random, 0, table->dims - 1);

    clusters(random, table, k);
    for (int left = random_wide_int(random, 1, 1 + table->count / 8); left > 0; left--) {
        if (random_chance(random, 0.1))
            column = random_int(random, 0, table->dims - 1);
        table_row(table, any_row(random, table))[column] = sentinel;
    }
}

static void tiny(Random *random, Table *table, int k)
{
    piles(random, table, k);
    scale_table(table, random_chance(random, 0.5) ? 1e-150 : 1e-250);
}

static void huge(Random *random, Table *table, int k)
{
    piles(random, table, k);
    scale_table(table, random_chance(random, 0.5) ? 1e150 : 1e250);
}

static void sorted(Random *random, Table *table, int k)
{
    clusters(random, table, k);
    qsort(table->values, table->count, table->dims * sizeof(double), compare_doubles);
}

/* Columns in different units: some constant, some mostly zero. */
static void mixed_units(Random *random, Table *table, int k)
{
    clusters(random, table, k);
    for (int j = 1; j < table->dims; j++) {
        static const double densities[] = {1, 1, 0.15, 0};
        double density = RANDOM_PICK(random, densities);
        double unit = random_wide_real(random, 0.03, 30);
        double usual = random_chance(random, 0.5) ? 0 : 0.1;

        for (int row = 0; row < table->count; row++) {
            double *value = &table_row(table, row)[j];

            *value = random_chance(random, density) ? *value * unit : usual;
        }
    }
}

/* Each column after the first two is a sum of earlier ones, exactly: the covariance is singular. */
static void dependent_columns(Random *random, Table *table, int k)
{
    (void) k;
    for (int row = 0; row < table->count; row++) {
        double *x = table_row(table, row);

        for (int j = 0; j < table->dims; j++)
            x[j] = j < 2 ? random_int(random, -100000, 100000) : x[0] + (j - 2) % 3 * x[1];
    }
}

#define SHAPE(fill)                                                                                \
    {                                                                                              \
#fill, fill                                                                                \
    }

const Shape shapes[] = {
    SHAPE(clusters),     SHAPE(integers),    SHAPE(sentinels),   SHAPE(piles),
    SHAPE(offsets),      SHAPE(all_tied),    SHAPE(tiny),        SHAPE(huge),
    SHAPE(noisy_copies), SHAPE(decimals),    SHAPE(sorted),      SHAPE(sparse_flags),
    SHAPE(few_places),   SHAPE(heavy_tails), SHAPE(mixed_units), SHAPE(dependent_columns),
    SHAPE(uniform)};
const int shape_count = LENGTH(shapes);

const Shape *shape_named(const char *name)
{
    for (int i = 0; i < shape_count; i++)
        if (strcmp(shapes[i].name, name) == 0)
            return &shapes[i];
    abort();
}

Table make_table(Random *random, const Shape *shape, int count, int dims, int k)
{
    Table table = new_table(count, dims);

    shape->fill(random, &table, k);
    return table;
}

void punch_gaps(Random *random, Table *table)
{
    double share = random_real(random, 0, 0.3) / table->dims;
    int empty_column = random_chance(random, 0.1) ? random_int(random, 0, table->dims - 1) : -1;

    for (int row = 0; row < table->count; row++) {
        bool empty_row = random_chance(random, 0.03);

        for (int j = 0; j < table->dims; j++)
            if (empty_row || j == empty_column || random_chance(random, share))
                table_row(table, row)[j] = NAN;
    }
}

void put_on_globe(Random *random, Table *table)
{
    static const double latitudes[] = {0, 48, -33, 89, -90};
    static const double longitudes[] = {0, 11, 180, -180, 360};
    static const double steps[] = {0.125, 1, 15};
    double latitude = RANDOM_PICK(random, latitudes);
    double longitude = RANDOM_PICK(random, longitudes);
    double step = RANDOM_PICK(random, steps);

    for (int row = 0; row < table->count; row++) {
        double *place = table_row(table, row);

        place[0] = fmax(-90, fmin(90, latitude + step * place[0]));
        place[1] = longitude + step * place[1];
    }
}

Table make_new_rows(Random *random, const Table *table, int count)
{
    static const double steps[] = {0, 0, 0.03125, 0.5, 0.5, -0.25, -4, 1024};
    Table new_rows = new_table(count, table->dims);

    for (int row = 0; row < count; row++) {
        const double *from = table_row(table, any_row(random, table));
        const double *to = table_row(table, any_row(random, table));
        double step = RANDOM_PICK(random, steps);

        for (int j = 0; j < table->dims; j++)
            table_row(&new_rows, row)[j] = step == 0 ? from[j] : from[j] + step * (to[j] - from[j]);
    }
    return new_rows;
}
