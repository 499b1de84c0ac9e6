/* Scores under the caller's own distance. */
#include "core/sources/custom.h"
#include "support/harness.h"
#include "support/sources.h"

typedef struct Meter {
    const Table *table; /* NULL makes every pair tie */
    int count;
    int *calls; /* by pair; NULL if they are not counted */
    pthread_t caller;
    int calls_left; /* before it cancels; negative for never */
} Meter;

static bool measure(void *self, int32_t value, const int32_t *others, int32_t count,
                    double *distances)
{
    Meter *meter = self;

    CHECK(pthread_equal(pthread_self(), meter->caller), "a worker asked for a distance");
    for (int i = 0; i < count; i++) {
        int low = value < others[i] ? value : others[i];

        CHECK(value != others[i], "value %d was measured against itself", value);
        distances[i] = meter->table ? euclidean_distance(meter->table, value, others[i]) : 1;
        if (meter->calls)
            meter->calls[low * meter->count + (value + others[i] - low)]++;
    }
    return meter->calls_left-- != 0;
}

static Meter meter_for(const Table *table, int count)
{
    return (Meter){table, count, .caller = pthread_self(), .calls_left = -1};
}

static bool run(LofEnv *env, Meter *meter, const LofOptions *options, double *scores)
{
    return lof_custom_scores(env, &(LofDistance){measure, meter}, meter->count, options, scores);
}

static double *custom_scores(Meter *meter, const LofOptions *options, size_t *peak_bytes)
{
    TestHost host;
    double *scores = NEW(double, meter->count);

    CHECK(run(host_open(&host, DEFAULT_SETUP), meter, options, scores), "the core failed");
    host_close(&host);
    if (peak_bytes)
        *peak_bytes = host.peak_bytes;
    return scores;
}

static void equals_the_batch_with_each_pair_once(Random *random)
{
    int count = random_wide_int(random, 6, 500);
    Input input = euclidean_input(random, count);
    Meter meter = meter_for(&input.table, count);

    meter.calls = NEW(int, ((size_t) count * count));
    check_scores(&input.options, custom_scores(&meter, &input.options, NULL),
                 core_scores(&input, DEFAULT_SETUP), count);
    for (int pair = 0; pair < count * count; pair++)
        CHECK(meter.calls[pair] <= 1, "a pair was measured %d times", meter.calls[pair]);
}

/* One column for each value: most pairs tie, and a few values lie farther out. */
static void ties_that_overflow_the_lists(Random *random)
{
    int count = 260;
    Input input = {new_table(count, count), .options = euclidean_input(random, 9).options};
    Meter meter = meter_for(&input.table, count);

    for (int row = 0; row < count; row++)
        table_row(&input.table, row)[row] =
            random_chance(random, 0.05) ? random_int(random, 2, 4) : 1;
    check_scores(&input.options, custom_scores(&meter, &input.options, NULL),
                 core_scores(&input, DEFAULT_SETUP), count);
}

static void memory_is_linear_when_every_pair_ties(void)
{
    LofOptions options = plain_options(5);
    Meter meter = meter_for(NULL, 2000);
    size_t bytes;
    double *scores = custom_scores(&meter, &options, &bytes);

    CHECK(close_to(scores[0], 1, 1e-9), "a value scores %g", scores[0]);
    CHECK(bytes < (size_t) 4000 * meter.count, "it took %zu bytes", bytes);
}

static void the_distance_can_cancel(Random *random)
{
    LofOptions options = plain_options(1);
    Meter meter = meter_for(NULL, 200);
    TestHost host;
    LofEnv *env = host_open(&host, DEFAULT_SETUP);

    meter.calls_left = random_int(random, 0, 3000);
    CHECK(!run(env, &meter, &options, NEW(double, meter.count)) && env->status == LOF_CANCELED,
          "the status is %d", (int) env->status);
    CHECK(meter.calls_left == -1, "it was called again after it canceled");
    host_close(&host);
}

static bool digest_custom(LofEnv *env, const void *argument, uint64_t *digest)
{
    const Input *input = argument;
    Meter meter = meter_for(&input->table, input->table.count);
    double scores[meter.count];

    return run(env, &meter, &input->options, scores) && digest_scores(digest, scores, meter.count);
}

static void faults(Random *random)
{
    Input input = euclidean_input(random, 40);

    check_faults(digest_custom, &input, DEFAULT_SETUP);
}

int main(void)
{
    PROPERTY(equals_the_batch_with_each_pair_once, 300);
    PROPERTY(ties_that_overflow_the_lists, 5);
    TEST(memory_is_linear_when_every_pair_ties);
    PROPERTY(the_distance_can_cancel, 20);
    PROPERTY(faults, 15);
    return exit_status();
}
