/* Every option, in every combination, against the brute force. */
#include "support/harness.h"
#include "support/verify.h"

/* Metrics x methods x duplicates policies x scales. */
#define COMBINATIONS (7 * 5 * 3 * 4)

static void every_option_on_a_few_rows(Random *random)
{
    Input input = any_input(random, random_int(random, 3, 16), 4);

    verify_input(&input, DEFAULT_SETUP);
}

static void every_option(Random *random)
{
    Input input = any_input(random, random_wide_int(random, 16, 200), 10);

    verify_input(&input, DEFAULT_SETUP);
}

static void every_option_for_new_rows(Random *random)
{
    Input input = any_input(random, random_wide_int(random, 4, 150), 8);

    add_new_rows(random, &input, random_wide_int(random, 1, 60));
    verify_input(&input, DEFAULT_SETUP);
}

static void every_option_on_every_path(Random *random)
{
    Input input = any_input(random, random_wide_int(random, 100, 700), 20);

    add_new_rows(random, &input, random_wide_int(random, 1, 100));
    verify_everywhere(&input);
}

int main(void)
{
    PROPERTY(every_option_on_a_few_rows, 5 * COMBINATIONS);
    PROPERTY(every_option, 2 * COMBINATIONS);
    PROPERTY(every_option_for_new_rows, 2 * COMBINATIONS);
    PROPERTY(every_option_on_every_path, COMBINATIONS / 4);
    return exit_status();
}
