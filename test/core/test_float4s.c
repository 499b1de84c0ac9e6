/* Rows that are held in float4 give every bit that the same numbers give in float8. */
#include <float.h>
#include <math.h>

#include "core/base/numbers.h"
#include "core/explain/explain.h"
#include "support/digest.h"
#include "support/faults.h"
#include "support/harness.h"
#include "support/inputs.h"

typedef struct Held {
    LofOptions options;
    LofRows rows;
    LofRows new_rows;
} Held;

/* Rounds the table's own values too. */
static LofRows in_float4(Table *table)
{
    float *values = NEW(float, table->count * table->dims);

    for (int i = 0; i < table->count * table->dims; i++) {
        double value = table->values[i];

        table->values[i] = values[i] =
            isnan(value) ? NAN : (float) LOF_CLAMP(value, -FLT_MAX, FLT_MAX);
    }
    return (LofRows){.count = table->count, .dims = table->dims, .float4s.values = values};
}

static bool digest_explained(LofEnv *env, LofAnalysis *analysis, LofRows rows, uint64_t *digest)
{
    LofContribution *contributions = LOF_NEW(env, LofContribution, rows.dims);

    if (!lof_ok(env) || !lof_rank_rows(env, analysis) || !digest_analysis(env, analysis, digest))
        return false;
    for (int row = 0; row < rows.count; row += 29) {
        if (lof_row_detail(analysis, row).status > LOF_ROW_FILLED)
            continue;
        if (!lof_explain(env, analysis, row, contributions, NULL))
            return false;
        for (int j = 0; j < rows.dims; j++) {
            digest_value(digest, contributions[j].share);
            digest_value(digest, contributions[j].all.high);
        }
    }
    return true;
}

static bool digest_held(LofEnv *env, const void *input, uint64_t *digest)
{
    const Held *held = input;
    LofAnalysis *analysis = lof_analyse(env, &held->rows, &held->options);

    return digest_explained(env, analysis, held->rows, digest) &&
           digest_explained(env, lof_analyse_against(env, analysis, &held->new_rows),
                            held->new_rows, digest);
}

static uint64_t digest_of(const Held *held, Setup setup)
{
    TestHost host;
    uint64_t digest = 0;

    CHECK(digest_held(host_open(&host, setup), held, &digest), "the core failed");
    host_close(&host);
    return digest;
}

static Input wide_input(Random *random, int count)
{
    static const LofMetric metrics[] = {LOF_EUCLIDEAN, LOF_COSINE, LOF_MANHATTAN, LOF_COSINE};
    const Shape *shape = &shapes[random_turn(random, shape_count)];
    Input input =
        plain_input(random, shape, count, random_wide_int(random, LOF_NARROWEST_FLOAT4S, 140), 5);

    input.options.metric = RANDOM_PICK(random, metrics);
    input.options.scale = (LofScale) random_int(random, LOF_SCALE_NONE, LOF_SCALE_ROBUST);
    input.options.missing = (LofMissing) random_int(random, LOF_MISSING_SKIP, LOF_MISSING_MEDIAN);
    input.options.duplicates = (LofDuplicates) random_int(random, 0, LOF_DUPLICATES_AUTO);
    for (int gap = random_int(random, -3, 3); gap > 0; gap--)
        input.table.values[random_int(random, 0, count * input.table.dims - 1)] = NAN;
    add_new_rows(random, &input, 20);
    describe_input(&input, shape->name);
    return input;
}

static void same_bits(Random *random)
{
    Input input = wide_input(random, random_wide_int(random, 20, 600));
    Held narrow = {input.options, in_float4(&input.table), in_float4(&input.new_rows)};
    Held wide = {input.options, rows_of(&input.table), rows_of(&input.new_rows)};
    Held mixed[] = {narrow,
                    {input.options, narrow.rows, wide.new_rows},
                    {input.options, wide.rows, narrow.new_rows}};
    Setup setup = {RANDOM_PICK(random, search_paths),
                   (LofIsa) random_int(random, LOF_ISA_BASELINE, lof_best_isa()), 2, false};
    uint64_t want = digest_of(&wide, DEFAULT_SETUP);

    for (int i = 0; i < LENGTH(mixed); i++)
        CHECK(digest_of(&mixed[i], setup) == want, "mix %d differs, %s", i, setup_name(setup));
}

static void faults(Random *random)
{
    Input input = wide_input(random, 70);
    Held held = {input.options, in_float4(&input.table), in_float4(&input.new_rows)};

    check_faults(digest_held, &held,
                 (Setup){RANDOM_PICK(random, search_paths), LOF_ISA_AUTO, 1, false});
}

int main(void)
{
    PROPERTY(same_bits, 6 * shape_count);
    PROPERTY(faults, 4);
    return exit_status();
}
