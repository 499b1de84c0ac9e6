/* The batch pipeline under refused memory, refused threads, cancels and pauses. */
#include "support/digest.h"
#include "support/faults.h"
#include "support/harness.h"
#include "support/inputs.h"

static void faults_under_any_options(Random *random)
{
    Input input = any_input(random, random_int(random, 10, 60), 6);

    add_new_rows(random, &input, 5);
    check_faults(digest_input, &input,
                 (Setup){RANDOM_PICK(random, search_paths), LOF_ISA_AUTO, 1, false});
}

/* Ties, noise and sentinels each take the search through steps of their own. */
static void faults_on_every_shape(Random *random)
{
    const Shape *shape = &shapes[random_turn(random, shape_count)];
    LofPath path = search_paths[random_turn(random, 2)];
    Input input = plain_input(random, shape, 150, random_wide_int(random, 2, 80), 3);

    check_faults(digest_input, &input, (Setup){path, LOF_ISA_AUTO, 1, random_chance(random, 0.5)});
}

static void faults_with_remote_rows(Random *random)
{
    LofPath path = search_paths[random_turn(random, LENGTH(search_paths))];
    Input input = plain_input(random, shape_named("uniform"), 260, 12, 3);

    for (int row = 0; row < 24; row++)
        table_row(&input.table, 10 * row)[row / 2] = row < 12 ? 1e6 : 1e30;
    check_faults(digest_input, &input, (Setup){path, LOF_ISA_AUTO, 1, false});
}

static void faults_among_threads(Random *random)
{
    LofPath path = search_paths[random_turn(random, LENGTH(search_paths))];
    Input input = plain_input(random, shape_named("integers"), 3000, 8, 4);
    int workers = check_faults(digest_input, &input, (Setup){path, LOF_ISA_AUTO, 3, false});

    CHECK(workers == 2, "the input is too small: it reached %d workers", workers);
}

int main(void)
{
    PROPERTY(faults_under_any_options, 35);
    PROPERTY(faults_on_every_shape, 2 * shape_count);
    PROPERTY(faults_with_remote_rows, LENGTH(search_paths));
    PROPERTY(faults_among_threads, LENGTH(search_paths));
    return exit_status();
}
