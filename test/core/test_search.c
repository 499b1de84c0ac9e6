/* Each search path and instruction set, on each shape and size, against the brute force. */
#include "support/harness.h"
#include "support/verify.h"

static const Shape *next_shape(Random *random)
{
    return &shapes[random_turn(random, shape_count)];
}

static void search(Random *random, int count, int dims, int k)
{
    const Shape *shape = next_shape(random);
    Input input = plain_input(random, shape, count, dims, k);

    if (random_chance(random, 0.25))
        input.options.duplicates = LOF_DUPLICATES_DISTINCT;
    if (random_chance(random, 0.5))
        add_new_rows(random, &input, random_wide_int(random, 1, count / 2 + 1));
    describe_input(&input, shape->name);
    verify_everywhere(&input);
}

static void barely_enough_rows(Random *random)
{
    int k = random_wide_int(random, 1, 100);
    int dims = random_wide_int(random, 1, 40);

    search(random, k + random_int(random, 2, 4), dims, k);
}

/* Vectors, leaves and tiles come in powers of two, so their edges are where mistakes hide. */
static int near_power_of_two(Random *random, int lowest, int highest)
{
    int power = 1 << random_int(random, lowest, highest);

    return power + random_int(random, -1, 1);
}

static void sizes_at_block_edges(Random *random)
{
    int count = near_power_of_two(random, 4, 9);
    int dims = near_power_of_two(random, 1, 6);
    int k = near_power_of_two(random, 1, 6);

    search(random, count, dims, k + 2 <= count ? k : count / 2);
}

static void few_columns(Random *random)
{
    int count = random_wide_int(random, 100, 1500);
    int dims = random_wide_int(random, 1, 12);

    search(random, count, dims, random_wide_int(random, 1, 40));
}

static void many_columns(Random *random)
{
    int dims = random_chance(random, 0.2) ? 1000 : random_wide_int(random, 13, 1000);
    int count = random_int(random, 40, 150 + 20000 / dims);

    search(random, count, dims, random_wide_int(random, 1, 30));
}

static void large_k(Random *random)
{
    int k = random_int(random, 41, 210);
    int dims = random_wide_int(random, 1, 40);

    search(random, random_int(random, k + 2, 700), dims, k);
}

static void thousands_of_rows(Random *random)
{
    int count = random_int(random, 2500, 6000);
    int dims = random_wide_int(random, 2, 24);

    search(random, count, dims, random_wide_int(random, 3, 25));
}

int main(void)
{
    PROPERTY(barely_enough_rows, 4 * shape_count);
    PROPERTY(sizes_at_block_edges, 4 * shape_count);
    PROPERTY(few_columns, 3 * shape_count);
    PROPERTY(many_columns, shape_count);
    PROPERTY(large_k, shape_count);
    PROPERTY(thousands_of_rows, 8);
    return exit_status();
}
