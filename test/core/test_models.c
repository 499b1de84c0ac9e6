/* Stored models: the same scores as the analysis they came from, and no trust in their bytes. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "support/faults.h"
#include "support/harness.h"
#include "support/stored.h"

#define DAMAGES_PER_MODEL 40

static bool digest_new_rows(LofEnv *env, const LofAnalysis *reference, const Input *input,
                            uint64_t *digest)
{
    LofRows rows = rows_of(&input->new_rows);
    LofAnalysis *analysis = lof_analyse_against(env, reference, &rows);

    if (!analysis || !lof_rank_rows(env, analysis))
        return false;
    for (int row = 0; row < rows.count; row++)
        digest_detail(digest, lof_row_detail(analysis, row));
    return true;
}

static bool fit_load_and_predict(LofEnv *env, const void *argument, uint64_t *digest)
{
    const Input *input = argument;
    LofRows rows = rows_of(&input->table);
    Stored stored;
    LofModel model;

    if (!store_input(env, input, &stored))
        return false;
    digest_value(digest,
                 (double) lof_model_forecast(env, &rows, &input->options, stored.fields, 0));
    for (size_t i = 0; i < stored.size; i++)
        digest_value(digest, stored.bytes[i]);

    const char *problem = lof_model_open(env, 1, stored.bytes, stored.size, &model);

    return CHECK(!problem, "could not read the %s", problem) && lof_ok(env) &&
           digest_new_rows(env, model.analysis, input, digest);
}

static Input any_input_with_new_rows(Random *random, int most_rows, int most_dims, int new_rows)
{
    Input input = any_input(random, random_wide_int(random, 3, most_rows), most_dims);

    add_new_rows(random, &input, new_rows);
    return input;
}

static void a_model_scores_as_its_analysis(Random *random)
{
    Input input = any_input_with_new_rows(random, 1500, 40, 30);
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);
    uint64_t direct = 0;
    uint64_t through_model = 0;
    Stored stored = {0};
    LofModel model = {0};

    if (CHECK(store_input(env, &input, &stored) &&
                  digest_new_rows(env, stored.fitted, &input, &direct) &&
                  !lof_model_open(env, 1, stored.bytes, stored.size, &model),
              "could not fit and open the model")) {
        CHECK(model.rows == lof_counts(stored.fitted).usable, "it has %d rows", model.rows);
        /* An open model borrows neither its bytes nor the rows that it came from. */
        memset(stored.bytes, 0xFF, stored.size);
        memset(input.table.values, 0xFF, sizeof(double) * input.table.count * input.table.dims);
        CHECK(digest_new_rows(env, model.analysis, &input, &through_model) &&
                  through_model == direct,
              "the model gives other details than its analysis");
    }
    host_close(&host);
}

static void a_model_has_the_same_bytes_everywhere(Random *random)
{
    Input input = any_input_with_new_rows(random, 700, 20, 10);

    check_same_bits_everywhere(fit_load_and_predict, &input);
}

/* Rows that differ by noise alone are merged only by a search, so then it cannot be exact. */
static void the_forecast_bounds_the_size(Random *random)
{
    bool is_clean = random_turn(random, 2);
    Input input = is_clean ? plain_input(random, shape_named("integers"), 300, 2, 3)
                           : any_input_with_new_rows(random, 200, 10, 1);
    LofRows rows = rows_of(&input.table);
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);
    Stored stored;

    if (CHECK(store_input(env, &input, &stored), "could not fit")) {
        size_t quick = lof_model_forecast(env, &rows, &input.options, stored.fields, SIZE_MAX);
        size_t close = lof_model_forecast(env, &rows, &input.options, stored.fields, 0);

        CHECK(quick >= close && quick >= stored.size && (!is_clean || close == stored.size),
              "%zu bytes were forecast as %zu and %zu", stored.size, quick, close);
    }
    host_close(&host);
}

static void damage(Random *random, uint8_t *bytes, size_t size)
{
    static const double doubles[] = {0, -0.0, -1, 0.5, 91, 1e-320, DBL_MAX, INFINITY, NAN};
    static const int32_t ints[] = {0, 1, 2, 3, 6, -1, 65536, 1000000000, INT32_MAX};
    size_t at = (size_t) random_wide_int(random, 1, (int) size / 4 - 1) * 4 - 4;

    if (random_chance(random, 0.4))
        memcpy(bytes + at, &RANDOM_PICK(random, doubles), sizeof(double));
    else if (random_chance(random, 0.5))
        memcpy(bytes + at, &RANDOM_PICK(random, ints), sizeof(int32_t));
    else
        bytes[random_int(random, 0, (int) size - 1)] ^= 1 << random_int(random, 0, 7);
}

static void a_damaged_model_is_refused_or_harmless(Random *random)
{
    TestHost host;
    Stored stored;

    if (store_any_model(random, host_open(&host, DEFAULT_SETUP), &stored)) {
        uint8_t *copy = NEW(uint8_t, stored.size + 1);

        memcpy(copy, stored.bytes, stored.size);
        CHECK(try_model(stored.version, copy, stored.size), "a whole model was refused");
        CHECK(!try_model(stored.version, copy, stored.size + 1), "a byte too many was accepted");
        CHECK(!try_model(stored.version, copy, random_int(random, 0, (int) stored.size - 1)),
              "part of a model was accepted");
        for (int i = 0; i < DAMAGES_PER_MODEL && !case_failed(); i++) {
            describe_step("damage %d", i);
            memcpy(copy, stored.bytes, stored.size);
            for (int places = random_int(random, 1, 3); places > 0; places--)
                damage(random, copy, stored.size);
            try_model(stored.version, copy, stored.size);
        }
    }
    host_close(&host);
}

static void faults_under_any_options(Random *random)
{
    Input input = any_input_with_new_rows(random, 100, 6, 1);

    check_faults(fit_load_and_predict, &input, (Setup){LOF_PATH_AUTO, LOF_ISA_AUTO, 1, false});
}

static void faults_among_threads(Random *random)
{
    Input input = plain_input(random, shape_named("integers"), 3000, 8, 4);

    add_new_rows(random, &input, 1);

    int workers = check_faults(fit_load_and_predict, &input, DEFAULT_SETUP);

    CHECK(workers == 1, "the input is too small: it reached %d workers", workers);
}

int main(void)
{
    PROPERTY(a_model_scores_as_its_analysis, 420);
    PROPERTY(a_model_has_the_same_bytes_everywhere, 35);
    PROPERTY(the_forecast_bounds_the_size, 140);
    PROPERTY(a_damaged_model_is_refused_or_harmless, 420);
    PROPERTY(faults_under_any_options, 35);
    PROPERTY(faults_among_threads, 1);
    return exit_status();
}
