/* The stream, against a batch analysis of each row's own window. */
#include <math.h>

#include "core/stream/stream.h"
#include "support/harness.h"
#include "support/sources.h"

typedef struct Feed {
    Input input;
    int history;
} Feed;

static Input window_at(const Feed *feed, int row)
{
    const Table *table = &feed->input.table;
    int first = row > feed->history ? row - feed->history : 0;

    return (Input){{table_row(table, first), row + 1 - first, table->dims},
                   .options = feed->input.options};
}

static bool stream_scores(LofEnv *env, const Feed *feed, double *scores)
{
    LofStream stream = {feed->input.options, .history = feed->history};

    for (int row = 0; row < feed->input.table.count; row++) {
        Input window = window_at(feed, row);
        LofRows rows = rows_of(&window.table);
        LofStreamScore result;

        if (!lof_stream_score(env, &stream, &rows, &result))
            return false;
        scores[row] = result.score;
    }
    return true;
}

static void check_rows(const Feed *feed, int step)
{
    TestHost host;
    double *scores = NEW(double, feed->input.table.count);

    CHECK(stream_scores(host_open(&host, DEFAULT_SETUP), feed, scores), "the core failed");
    host_close(&host);
    for (int row = 0; row < feed->input.table.count && !case_failed(); row += step) {
        Input window = window_at(feed, row);
        double want = core_scores(&window, DEFAULT_SETUP)[window.table.count - 1];

        describe_step("history %d, row %d", feed->history, row);
        CHECK(scores_match(&window.options, scores[row], want), "the score is %.17g, not %.17g",
              scores[row], want);
    }
}

/* Stretches in which the whole row, or one column, is stuck; some with rounding noise. */
static void add_stuck_stretches(Random *random, Table *table, int longest)
{
    for (int row = 1; row < table->count; row += random_int(random, 1, 2 * longest)) {
        const double *stuck = table_row(table, row - 1);
        int column = random_chance(random, 0.6) ? -1 : random_int(random, 0, table->dims - 1);
        bool is_noisy = random_chance(random, 0.4);

        for (int left = random_wide_int(random, 1, longest); left > 0 && row < table->count;
             left--, row++)
            for (int j = 0; j < table->dims; j++)
                if (column < 0 || j == column)
                    table_row(table, row)[j] =
                        is_noisy && random_chance(random, 0.3) ? nextafter(stuck[j], 0) : stuck[j];
    }
}

static Feed any_feed(Random *random, int most_history)
{
    int history = random_wide_int(random, 6, most_history);
    Feed feed = {any_input(random, 3 * history, 6), history};
    LofOptions *options = &feed.input.options;
    int levels = options->k_max - options->k;

    options->k = random_wide_int(random, 1, history / 4);
    options->k_max = options->k + levels % (history / 3);
    describe_input(&feed.input, "a stream of");
    return feed;
}

static void every_option(Random *random)
{
    Feed feed = any_feed(random, 80);

    check_rows(&feed, 1);
}

static void constant_stretches(Random *random)
{
    Feed feed = any_feed(random, 80);

    add_stuck_stretches(random, &feed.input.table, 2 * feed.history);
    check_rows(&feed, 1);
}

/* Long enough for the index to grow, and for lists to be short of the window. */
static void long_histories(Random *random)
{
    const Shape *shape = &shapes[random_turn(random, shape_count)];
    Feed feed = {plain_input(random, shape, 900, random_wide_int(random, 1, 10), 5), 400};

    feed.input.options.scale = random_turn(random, 2) ? LOF_SCALE_ROBUST : LOF_SCALE_NONE;
    feed.input.options.duplicates = (LofDuplicates) random_int(random, 0, 2);
    check_rows(&feed, 7);
}

static size_t peak_bytes(Random *random, const Shape *shape, int count, int history)
{
    Feed feed = {plain_input(random, shape, count, 4, 5), history};
    TestHost host;

    stream_scores(host_open(&host, DEFAULT_SETUP), &feed, NEW(double, count));
    host_close(&host);
    return host.peak_bytes;
}

static void memory_follows_the_window(Random *random)
{
    const Shape *shape = &shapes[random_turn(random, shape_count)];
    size_t most = 300 * 600;
    size_t long_stream = peak_bytes(random, shape, 2000, 300);
    size_t long_history = peak_bytes(random, shape, 75, LOF_MAX_ROWS - 1);

    CHECK(long_stream < most, "a window of 300 rows took %zu bytes", long_stream);
    CHECK(long_history < most, "75 rows took %zu bytes", long_history);
}

static bool digest_stream(LofEnv *env, const void *input, uint64_t *digest)
{
    const Feed *feed = input;
    double scores[feed->input.table.count];

    return stream_scores(env, feed, scores) &&
           digest_scores(digest, scores, feed->input.table.count);
}

static void same_bits_everywhere(Random *random)
{
    Feed feed = any_feed(random, 60);

    check_same_bits_everywhere(digest_stream, &feed);
}

static void faults(Random *random)
{
    Feed feed = {any_input(random, 18, 3), 14};

    feed.input.options.k = feed.input.options.k_max = 1;
    add_stuck_stretches(random, &feed.input.table, 5);
    check_faults(digest_stream, &feed, DEFAULT_SETUP);
}

int main(void)
{
    PROPERTY(every_option, 420);
    PROPERTY(constant_stretches, 420);
    PROPERTY(long_histories, 2 * shape_count);
    PROPERTY(memory_follows_the_window, shape_count);
    PROPERTY(same_bits_everywhere, 21);
    PROPERTY(faults, 21);
    return exit_status();
}
