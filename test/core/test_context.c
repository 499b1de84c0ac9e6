/* Neighbours chosen by one set of columns, and measured on another. */
#include <math.h>
#include <stdlib.h>

#include "core/sources/context.h"
#include "support/harness.h"
#include "support/sources.h"

typedef struct Survey {
    Input features;
    LofContext context;
} Survey;

static bool run(LofEnv *env, const Survey *survey, double *scores)
{
    LofRows rows = rows_of(&survey->features.table);
    LofCounts counts;

    return lof_context_scores(env, &survey->context, &rows, &survey->features.options, scores,
                              &counts);
}

static double *context_scores(const Survey *survey)
{
    TestHost host;
    double *scores = NEW(double, survey->context.rows.count);

    CHECK(run(host_open(&host, DEFAULT_SETUP), survey, scores), "the core failed");
    host_close(&host);
    return scores;
}

static void spread_for_auto(LofOptions *options)
{
    if (options->duplicates == LOF_DUPLICATES_AUTO)
        options->duplicates = LOF_DUPLICATES_SPREAD;
}

static Survey its_own_context(Random *random, int count)
{
    Input input = any_input(random, count, 6);
    LofOptions *options = &input.options;

    options->missing = LOF_MISSING_SKIP;
    spread_for_auto(options);
    return (Survey){input, {rows_of(&input.table), options->metric, options->p, options->scale}};
}

static void the_same_context_equals_the_batch(Random *random)
{
    Survey survey = its_own_context(random, random_wide_int(random, 4, 200));
    const Input *input = &survey.features;

    /* Leaving out a row on the centre would move the context's centre. */
    if (input->options.metric == LOF_COSINE)
        survey.context.scale = survey.features.options.scale = LOF_SCALE_NONE;
    check_scores(&input->options, context_scores(&survey), core_scores(input, DEFAULT_SETUP),
                 input->table.count);
}

static void noise_is_merged_under_each_policy(Random *random)
{
    Input input =
        plain_input(random, shape_named("noisy_copies"), random_int(random, 12, 100), 2, 4);
    Survey survey = {input, .context.rows = rows_of(&input.table)};
    LofOptions *options = &survey.features.options;

    options->method = LOF_METHOD_KNN_WEIGHT;
    options->duplicates = (LofDuplicates) random_turn(random, LOF_DUPLICATES_INFINITE + 1);
    check_scores(options, context_scores(&survey), core_scores(&survey.features, DEFAULT_SETUP),
                 input.table.count);
}

/* Positions have ties and piles. Some rows lack a position, and some their features. */
static Survey separate_context(Random *random, int count)
{
    Input positions = euclidean_input(random, count);
    Input features = {make_table(random, shape_named("uniform"), count, 2, 1),
                      .options = positions.options};

    for (int row = 0; row < count / 12; row++)
        *table_row(row % 2 ? &positions.table : &features.table, row) = NAN;
    return (Survey){features, .context.rows = rows_of(&positions.table)};
}

typedef struct Pair {
    double apart;
    double unlike;
    int row;
} Pair;

static int compare_pairs(const void *left, const void *right)
{
    const Pair *a = left;
    const Pair *b = right;

    return close_to(a->apart, b->apart, 1e-12) ? compare_doubles(&a->unlike, &b->unlike)
                                               : compare_doubles(&a->apart, &b->apart);
}

/* kNN weight takes the first k rows; the other methods take the whole neighbourhood. */
static void link_row(const Survey *survey, const Reference *chosen, int row, int k,
                     const Adjacency *adjacency)
{
    int size = ref_fit(chosen, row, k)->size;
    Pair *pairs = NEW(Pair, size);

    for (int i = 0; i < size; i++) {
        RefNeighbor neighbor = chosen->lists[row].items[i];

        pairs[i] =
            (Pair){(double) neighbor.distance,
                   euclidean_distance(&survey->features.table, row, neighbor.row), neighbor.row};
    }
    qsort(pairs, size, sizeof(Pair), compare_pairs);
    for (int i = 0; i < (survey->features.options.method == LOF_METHOD_KNN_WEIGHT ? k : size); i++)
        *adjacency_at(adjacency, row, pairs[i].row) = pairs[i].unlike;
}

static double *naive_scores(const Survey *survey)
{
    LofOptions choosing = survey->features.options;
    const LofOptions *options = &choosing;
    LofRows rows = survey->context.rows;
    Table positions = copy_table(&(Table){(double *) rows.values, rows.count, rows.dims});
    double *highest = NEW(double, rows.count);
    bool *scored = NEW(bool, rows.count);
    Reference *chosen;

    for (int row = 0; row < rows.count; row++) {
        *table_row(&positions, row) += 0 * *table_row(&survey->features.table, row);
        highest[row] = NAN;
    }
    rows = rows_of(&positions);
    spread_for_auto(&choosing);
    chosen = ref_analyse(&rows, options);
    for (int k = options->k; k <= options->k_max; k++) {
        Adjacency adjacency = new_adjacency(rows.count);
        double *scores;

        for (int row = 0; row < rows.count; row++) {
            scored[row] = ref_scored(chosen, row);
            if (scored[row])
                link_row(survey, chosen, row, k, &adjacency);
        }
        scores = adjacency_scores(&adjacency, options->method, scored);
        for (int row = 0; row < rows.count; row++)
            highest[row] = fmax(highest[row], scores[row]);
    }
    return highest;
}

static void another_context_follows_the_definitions(Random *random)
{
    int count = random_wide_int(random, 8, 70);
    Survey survey = separate_context(random, count);

    check_scores(&survey.features.options, context_scores(&survey), naive_scores(&survey), count);
}

/* Four rows of 5 on a line: the first three equal all their neighbours, and 6 is the next value. */
static void a_row_beside_a_flat_stretch(void)
{
    double places[] = {0, 1, 2, 3, 4, 5, 6};
    double values[] = {5, 5, 5, 5, 6, 8, 11};
    Survey survey = {{{values, 7, 1}, .options = plain_options(2)}, .context.rows = {places, 7, 1}};
    double *scores;

    survey.features.options.method = LOF_METHOD_SIMPLIFIED;
    scores = context_scores(&survey);
    CHECK(scores[2] == 1, "a row in the stretch scores %g", scores[2]);
    CHECK(close_to(scores[3], 0.5 * (1 / (2 / 3.0) + 1 / 1.5) / 2, 1e-12),
          "the row at its end scores %g", scores[3]);
    survey.features.options.duplicates = LOF_DUPLICATES_INFINITE;
    CHECK(isinf(context_scores(&survey)[3]), "the plain definition gave a finite score");
}

static bool digest_survey(LofEnv *env, const void *argument, uint64_t *digest)
{
    const Survey *survey = argument;
    double scores[survey->context.rows.count];

    return run(env, survey, scores) && digest_scores(digest, scores, survey->context.rows.count);
}

static void same_bits_everywhere(Random *random)
{
    Survey survey = its_own_context(random, 1500);

    check_same_bits_everywhere(digest_survey, &survey);
}

static void faults(Random *random)
{
    Survey own = its_own_context(random, 30);
    Survey separate = separate_context(random, 30);

    check_faults(digest_survey, &own, DEFAULT_SETUP);
    check_faults(digest_survey, &separate, DEFAULT_SETUP);
}

int main(void)
{
    PROPERTY(the_same_context_equals_the_batch, 1260);
    PROPERTY(noise_is_merged_under_each_policy, 300);
    PROPERTY(another_context_follows_the_definitions, 300);
    TEST(a_row_beside_a_flat_stretch);
    PROPERTY(same_bits_everywhere, 10);
    PROPERTY(faults, 21);
    return exit_status();
}
