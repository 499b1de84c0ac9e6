/* INFLO, LDOF and COF, which score only a dataset's own rows, against the brute force. */
#include <math.h>

#include "support/faults.h"
#include "support/harness.h"
#include "support/verify.h"

static Input any_relative(Random *random, int count, int most_dims)
{
    Input input = any_input(random, count, most_dims);
    LofOptions *options = &input.options;

    options->method = (LofMethod) random_int(random, LOF_METHOD_INFLO, LOF_METHOD_COF);
    options->k = (int) fmax(options->k, lof_method(options->method)->least_k);
    options->k_max = (int) fmax(options->k, options->k_max);
    describe_input(&input, "any shape");
    return input;
}

static void few_rows(Random *random)
{
    Input input = any_relative(random, random_int(random, 4, 20), 4);

    verify_input(&input, DEFAULT_SETUP);
}

static void every_option(Random *random)
{
    Input input = any_relative(random, random_wide_int(random, 20, 120), 8);

    verify_input(&input, DEFAULT_SETUP);
}

static void same_bits_everywhere(Random *random)
{
    Input input = any_relative(random, random_int(random, 200, 500), 8);

    input.options.k_max = (int) fmin(input.options.k_max, input.options.k + 1);
    check_same_bits_everywhere(digest_input, &input);
}

static void faults(Random *random)
{
    Input input = any_relative(random, random_int(random, 10, 60), 4);

    check_faults(digest_input, &input, DEFAULT_SETUP);
}

int main(void)
{
    PROPERTY(few_rows, 1000);
    PROPERTY(every_option, 300);
    PROPERTY(same_bits_everywhere, 8);
    PROPERTY(faults, 9);
    return exit_status();
}
