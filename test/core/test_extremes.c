/* Values at the ends of float8's range, where no reference is exact but nothing may break. */
#include <float.h>
#include <math.h>

#include "support/digest.h"
#include "support/harness.h"
#include "support/verify.h"

static void add_extremes(Random *random, Table *table, double share)
{
    static const double extremes[] = {DBL_MAX, 1e308, 1e200,  1e154,   FLT_MAX,     1e19,
                                      0,       1e-45, 1e-162, DBL_MIN, DBL_TRUE_MIN};

    for (int i = 0; i < table->count * table->dims; i++)
        if (random_chance(random, share)) {
            double extreme = RANDOM_PICK(random, extremes);

            table->values[i] = extreme * random_sign(random);
        }
}

static void check_sane(LofEnv *env, LofAnalysis *analysis, const LofOptions *options, int count)
{
    if (!CHECK(analysis && lof_rank_rows(env, analysis), "the core failed"))
        return;
    for (int row = 0; row < count; row++) {
        LofDetail d = lof_row_detail(analysis, row);

        if (d.status > LOF_ROW_FILLED)
            continue;
        CHECK(d.score >= 0 && (isfinite(d.score) || options->duplicates == LOF_DUPLICATES_INFINITE),
              "row %d scores %g", row, d.score);
        CHECK(d.k_distance >= 0, "row %d has k-distance %g", row, d.k_distance);
        CHECK(d.lrd >= 0 || options->method >= LOF_METHOD_KNN, "row %d has lrd %g", row, d.lrd);
        CHECK(d.neighbors >= options->k, "row %d has %d neighbours", row, d.neighbors);
        CHECK(d.rank >= 1 && d.rank <= count, "row %d has rank %d", row, d.rank);
        CHECK(d.probability >= 0 && d.probability <= 1, "row %d has probability %g", row,
              d.probability);
    }
}

static void no_score_is_nan_and_all_paths_agree(Random *random)
{
    Input input = any_input(random, random_wide_int(random, 4, 150), 8);
    LofRows rows = rows_of(&input.table);
    LofRows new_rows;
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);
    LofAnalysis *analysis;

    input.new_rows = copy_table(&input.table);
    new_rows = rows_of(&input.new_rows);
    add_extremes(random, &input.table, random_wide_real(random, 0.003, 1));
    add_extremes(random, &input.new_rows, 0.2);
    for (int row = 0; row < rows.count && input.options.metric == LOF_HAVERSINE; row++) {
        *table_row(&input.table, row) = remainder(*table_row(&input.table, row), 180);
        *table_row(&input.new_rows, row) = remainder(*table_row(&input.new_rows, row), 180);
    }

    analysis = lof_analyse(env, &rows, &input.options);
    check_sane(env, analysis, &input.options, rows.count);
    describe_step("new rows");
    if (!case_failed())
        check_sane(env, lof_analyse_against(env, analysis, &new_rows), &input.options, rows.count);
    host_close(&host);
    check_same_bits_everywhere(digest_input, &input);
}

int main(void)
{
    PROPERTY(no_score_is_nan_and_all_paths_agree, 420);
    return exit_status();
}
