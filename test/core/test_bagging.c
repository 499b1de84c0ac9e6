/* Feature bagging against the brute force on each subspace. */
#include <math.h>
#include <string.h>

#include "core/ensemble/bagging.h"
#include "support/faults.h"
#include "support/harness.h"
#include "support/verify.h"

typedef struct Case {
    Input input;
    LofBagging bagging;
} Case;

static Case any_case(Random *random, int count)
{
    LofBaggingRule rule = random_turn(random, 3);
    LofMethod method = random_turn(random, 5);
    LofDuplicates duplicates = random_turn(random, 3);
    int dims = random_int(random, 1, 6);
    int rounds = random_int(random, 1, 6);
    Input input =
        plain_input(random, shape_named("integers"), count, dims, random_int(random, 1, 5));
    bool *marks = NEW(bool, ((size_t) rounds * dims));

    input.options.method = method;
    input.options.duplicates = duplicates;
    for (int i = 0; i < rounds * dims; i++)
        marks[i] = random_chance(random, 0.5);
    for (int round = 0; round < rounds; round++)
        marks[round * dims + random_int(random, 0, dims - 1)] = true;
    return (Case){input, {marks, rounds, rule}};
}

static double *round_scores(const Case *c, int round)
{
    const Table *table = &c->input.table;
    Table part = new_table(table->count, table->dims);
    int filled = 0;

    for (int i = 0; i < table->count * table->dims; i++)
        if (c->bagging.subspaces[round * table->dims + i % table->dims])
            part.values[filled++] = table->values[i];
    part.dims = filled / table->count;

    LofRows rows = rows_of(&part);
    Reference *reference = ref_analyse(&rows, &c->input.options);
    double *scores = NEW(double, table->count);

    for (int row = 0; row < table->count; row++)
        scores[row] = ref_score(reference, row);
    return scores;
}

static int rank_of(const double *scores, int count, int row)
{
    int rank = 1;

    for (int other = 0; other < count; other++)
        rank += scores[other] > scores[row] * LOF_TIE;
    return rank;
}

static double naive_score(const Case *c, double **rounds, int row)
{
    int count = c->input.table.count;
    double sum = 0;

    for (int rank = 1; c->bagging.rule == LOF_BAGGING_BREADTH_FIRST && rank <= count; rank++)
        for (int round = 0; round < c->bagging.rounds; round++)
            if (rank_of(rounds[round], count, row) == rank)
                return rounds[round][row];
    for (int round = 0; round < c->bagging.rounds; round++)
        sum += rounds[round][row];
    return c->bagging.rule == LOF_BAGGING_SUM ? sum : sum / c->bagging.rounds;
}

static double *bag(LofEnv *env, const Case *c)
{
    LofRows rows = rows_of(&c->input.table);
    double *scores = NEW(double, rows.count);
    LofCounts counts;

    return lof_bagging_scores(env, &rows, &c->input.options, &c->bagging, scores, &counts) ? scores
                                                                                           : NULL;
}

static void bagging_follows_its_definition(Random *random)
{
    Case c = any_case(random, random_int(random, 3, 60));
    double **rounds = NEW(double *, c.bagging.rounds);
    TestHost host;
    double *scores = bag(host_open(&host, DEFAULT_SETUP), &c);

    host_close(&host);
    for (int round = 0; round < c.bagging.rounds; round++)
        rounds[round] = round_scores(&c, round);
    for (int row = 0; row < c.input.table.count; row++) {
        double want = naive_score(&c, rounds, row);

        CHECK(close_to(scores[row], want, 1e-9), "row %d: %g, not %g", row, scores[row], want);
    }
}

static bool digest_bagging(LofEnv *env, const void *input, uint64_t *digest)
{
    const Case *c = input;
    double *scores = bag(env, c);

    for (int row = 0; scores && row < c->input.table.count; row++)
        digest_value(digest, scores[row]);
    return scores != NULL;
}

static void bagging_under_faults(Random *random)
{
    Case c = any_case(random, 30);

    c.input.options.missing = LOF_MISSING_MEDIAN;
    punch_gaps(random, &c.input.table);
    check_faults(digest_bagging, &c, DEFAULT_SETUP);
}

static void draws_take_half_to_all_but_one(Random *random)
{
    int dims = random_int(random, 2, 12);
    int *sizes = NEW(int, dims + 1);
    int *uses = NEW(int, dims);
    TestHost host;
    bool *marks = lof_draw_subspaces(host_open(&host, DEFAULT_SETUP), dims, 1000, random->state);
    int total = 0;

    for (int round = 0; round < 1000; round++) {
        int size = 0;

        for (int j = 0; j < dims; j++) {
            size += marks[round * dims + j];
            uses[j] += marks[round * dims + j];
        }
        sizes[size]++;
        total += size;
    }
    host_close(&host);
    for (int size = 0; size <= dims; size++)
        CHECK((sizes[size] > 0) == (size >= dims / 2 && size < dims), "size %d of %d", size, dims);
    for (int j = 0; j < dims; j++)
        CHECK(fabs(uses[j] - (double) total / dims) < 80, "column %d: %d uses", j, uses[j]);
}

/* Worked out apart from the core, from SplitMix64 and Knuth's selection sampling. */
static void the_draw_is_the_same_everywhere(void)
{
    const char *want = "11110010001111111011111101111111";
    TestHost host;
    bool *marks = lof_draw_subspaces(host_open(&host, DEFAULT_SETUP), 8, 4, 42);

    for (size_t i = 0; i < strlen(want); i++)
        CHECK(marks[i] == (want[i] == '1'), "mark %zu", i);
    host_close(&host);
}

int main(void)
{
    PROPERTY(bagging_follows_its_definition, 270);
    PROPERTY(bagging_under_faults, 6);
    PROPERTY(draws_take_half_to_all_but_one, 30);
    TEST(the_draw_is_the_same_everywhere);
    return exit_status();
}
