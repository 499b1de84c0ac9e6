/* Mahalanobis distance where the covariance is singular: few rows, and columns in any units. */
#include <math.h>

#include "core/space/whiten.h"
#include "support/data.h"
#include "support/harness.h"
#include "support/host.h"

static LofWhitening fit(LofEnv *env, const Table *table)
{
    LofColumns columns = {rows_of(table), NEW(uint8_t, table->count)};
    LofWhitening whitening = {0};

    lof_whitening_fit(env, &columns, lof_unit_weights(env, table->dims), &whitening);
    lof_whitening_add_constants(&whitening);
    return whitening;
}

static double distance(const LofWhitening *whitening, const double *a, const double *b)
{
    double *points[] = {NEW(double, whitening->width), NEW(double, whitening->width)};

    lof_whiten(whitening, a, points[0]);
    lof_whiten(whitening, b, points[1]);
    lof_add_multiple(points[0], points[1], -1, whitening->width);
    return sqrt(lof_sum_of_squares(points[0], whitening->width));
}

/* Whitened, n rows that span n - 1 dimensions are the corners of a regular simplex. */
static void few_rows_are_equally_far_apart(Random *random)
{
    static const double ranges[] = {1, 1e6, 1e40, 1e140};
    double range = ranges[random_turn(random, LENGTH(ranges))];
    bool is_sparse = random_turn(random, 2);
    Table table = new_table(random_int(random, 3, 30), random_wide_int(random, 40, 4096));
    TestHost host;

    for (int j = 0; j < table.dims; j++) {
        bool is_constant = is_sparse && j >= 40;
        double unit = is_constant ? 0 : random_wide_real(random, 1 / range, range);

        for (int row = 0; row < table.count; row++)
            table_row(&table, row)[j] = unit * random_normal(random);
    }
    LofWhitening whitening = fit(host_open(&host, DEFAULT_SETUP), &table);

    for (int row = 1; row < table.count; row++) {
        double got = distance(&whitening, table_row(&table, 0), table_row(&table, row));

        CHECK(close_to(got, sqrt(2.0 * (table.count - 1)), 1e-10), "row %d is %.17g away", row,
              got);
    }
    CHECK(host.peak_bytes < 16 * sizeof(double) * table.count * table.dims + 500000,
          "it took %zu bytes", host.peak_bytes);
    host_close(&host);
}

/*
 * Each column is a multiple of one of a few sources. The pseudo-inverse then fits each source to a
 * new row's columns by least squares, whatever the other sources' units are.
 */
static void new_rows_are_projected(Random *random)
{
    int sources = random_int(random, 1, 6);
    Table table = new_table(30, sources * random_int(random, 2, 40));
    Table units = new_table(2, table.dims); /* the multiples, and a row */
    double *multiples = table_row(&units, 0);
    double *moved = table_row(&units, 1);
    TestHost host;

    for (int source = 0; source < sources; source++) {
        double unit = random_wide_real(random, 1e-30, 1e30);
        double along = 0;
        double squares = 0;

        for (int j = source; j < table.dims; j += sources) {
            multiples[j] = unit * random_wide_real(random, 0.01, 100);
            moved[j] = multiples[j] * random_normal(random);
            along += moved[j] * multiples[j];
            squares += multiples[j] * multiples[j];
        }
        /* Row 0 is the projection of the new row. */
        for (int row = 0; row < table.count; row++) {
            double value = row == 0 ? along / squares : random_normal(random);

            for (int j = source; j < table.dims; j += sources)
                table_row(&table, row)[j] = value * multiples[j];
        }
    }
    LofWhitening whitening = fit(host_open(&host, DEFAULT_SETUP), &table);
    double gap = distance(&whitening, table_row(&table, 0), moved);

    CHECK(whitening.rank == sources, "the rank is %d, not %d", whitening.rank, sources);
    CHECK(gap < 1e-9, "the row is %g from its projection", gap);
    host_close(&host);
}

int main(void)
{
    PROPERTY(few_rows_are_equally_far_apart, 24);
    PROPERTY(new_rows_are_projected, 200);
    return exit_status();
}
