#include "inputs.h"

#include <math.h>
#include <string.h>

#include "harness.h"

static const char *const metrics[] = {"euclidean", "manhattan",   "chebyshev", "minkowski",
                                      "cosine",    "mahalanobis", "haversine"};
static const char *const policies[] = {"spread", "distinct", "infinite", "auto"};
static const char *const scales[] = {"none", "standard", "minmax", "robust"};
static const char *const gap_policies[] = {"skip", "median", "error"};

LofOptions plain_options(int k)
{
    return (LofOptions){.k = k, .k_max = k, .p = 2, .threshold = 1.5};
}

void describe_input(const Input *input, const char *shape)
{
    const LofOptions *o = &input->options;

    describe_case("%s %d x %d, k %d..%d, %s (p %g), %s, duplicates %s, scale %s, missing %s, "
                  "threshold %g, contamination %g",
                  shape, input->table.count, input->table.dims, o->k, o->k_max, metrics[o->metric],
                  o->p, lof_method(o->method)->name, policies[o->duplicates], scales[o->scale],
                  gap_policies[o->missing], o->threshold, o->contamination);
}

Input plain_input(Random *random, const Shape *shape, int count, int dims, int k)
{
    Input input = {.table = make_table(random, shape, count, dims, k), .options = plain_options(k)};

    describe_input(&input, shape->name);
    return input;
}

static LofOptions any_options(Random *random, int count)
{
    static const double exponents[] = {1, 1.5, 2, 3, 7.25, 400, INFINITY};
    static const double contaminations[] = {0, 0, 0, 0.001, 0.01, 0.1, 0.25, 0.5};
    static const double thresholds[] = {0, 0.5, 1, 1.5, 2};
    LofOptions options = plain_options(random_wide_int(random, 1, (int) fmin(count - 2, 40)));

    options.metric = (LofMetric) random_turn(random, LENGTH(metrics));
    options.method = (LofMethod) random_turn(random, LOF_METHOD_KNN_WEIGHT + 1);
    options.duplicates = (LofDuplicates) random_turn(random, LENGTH(policies));
    options.scale = (LofScale) random_turn(random, LENGTH(scales));
    if (options.metric == LOF_HAVERSINE)
        options.scale = LOF_SCALE_NONE;
    options.missing = (LofMissing) random_int(random, 0, LENGTH(gap_policies) - 1);
    options.p = RANDOM_PICK(random, exponents);
    options.contamination = RANDOM_PICK(random, contaminations);
    options.threshold = RANDOM_PICK(random, thresholds);
    if (random_chance(random, 0.3))
        options.k_max += random_wide_int(random, 1, 12);
    return options;
}

static bool is_one_of(const Shape *shape, const char *names)
{
    return strstr(names, shape->name) != NULL;
}

/* Leaves out what float8 cannot decide, such as the angles between rows that share an offset. */
static bool suits(const Shape *shape, const LofOptions *options)
{
    switch (options->metric) {
    case LOF_COSINE:
        if (options->scale != LOF_SCALE_NONE)
            return is_one_of(shape, "clusters piles tiny huge few_places uniform");
        return !is_one_of(shape, "offsets sentinels noisy_copies decimals");
    case LOF_MAHALANOBIS:
        return !is_one_of(shape, "sentinels noisy_copies");
    case LOF_HAVERSINE:
        return is_one_of(shape, "clusters integers piles sorted few_places uniform");
    default:
        return true;
    }
}

Input any_input(Random *random, int count, int most_dims)
{
    Input input = {.options = any_options(random, count)};
    LofMetric metric = input.options.metric;
    int dims = metric == LOF_HAVERSINE ? 2 : random_wide_int(random, 1, most_dims);
    const Shape *shape;

    do
        shape = &shapes[random_int(random, 0, shape_count - 1)];
    while (!suits(shape, &input.options));

    input.table = make_table(random, shape, count, dims, input.options.k_max);
    if (metric == LOF_HAVERSINE)
        put_on_globe(random, &input.table);
    if (random_chance(random, 0.3))
        punch_gaps(random, &input.table);
    describe_input(&input, shape->name);
    return input;
}

/* Rows in line with the table's may point their way from the centre, up to rounding. */
static void avoid_lines(Random *random, Input *input)
{
    for (int row = 0; row < input->new_rows.count; row++) {
        copy_row(&input->new_rows, row, &input->table, row % input->table.count);
        for (int j = 0; j < input->table.dims && row % 3 != 0; j++)
            table_row(&input->new_rows, row)[j] *= random_real(random, 0.5, 2);
    }
}

void add_new_rows(Random *random, Input *input, int count)
{
    input->new_rows = make_new_rows(random, &input->table, count);
    if (input->options.metric == LOF_COSINE && input->options.scale != LOF_SCALE_NONE)
        avoid_lines(random, input);
    for (int row = 0; row < count && input->options.metric == LOF_HAVERSINE; row++) {
        double *latitude = table_row(&input->new_rows, row);

        if (fabs(*latitude) > 90)
            *latitude = remainder(*latitude, 180);
    }
}
