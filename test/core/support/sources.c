#include "sources.h"

#include <math.h>

#include "harness.h"

bool scores_match(const LofOptions *options, double got, double want)
{
    return close_to(got, want, 1e-9) ||
           (options->method == LOF_METHOD_LOOP && fabs(got - want) < 1e-8);
}

void check_scores(const LofOptions *options, const double *got, const double *want, int count)
{
    for (int row = 0; row < count; row++)
        CHECK(scores_match(options, got[row], want[row]), "row %d scores %.17g, not %.17g", row,
              got[row], want[row]);
}

bool digest_scores(uint64_t *digest, const double *scores, int count)
{
    for (int row = 0; row < count; row++)
        digest_value(digest, scores[row]);
    return true;
}

Input euclidean_input(Random *random, int count)
{
    static const char *const names[] = {"clusters", "uniform", "integers", "piles", "few_places"};
    LofOptions options = plain_options(random_wide_int(random, 1, count / 3));
    int shape;
    int dims;
    Input input;

    options.method = (LofMethod) random_turn(random, LOF_METHOD_KNN_WEIGHT + 1);
    options.duplicates = (LofDuplicates) random_turn(random, LOF_DUPLICATES_AUTO + 1);
    options.k_max += random_chance(random, 0.3) ? random_int(random, 1, count / 4) : 0;
    options.contamination = random_chance(random, 0.5) ? 0.1 : 0;
    shape = random_turn(random, LENGTH(names));

    /* Without columns, a pile is spread over one dimension. */
    bool spreads =
        options.duplicates == LOF_DUPLICATES_SPREAD || options.duplicates == LOF_DUPLICATES_AUTO;
    dims = shape >= 2 && spreads ? 1 : random_int(random, 1, 5);
    input = (Input){make_table(random, shape_named(names[shape]), count, dims, options.k),
                    .options = options};
    describe_input(&input, names[shape]);
    return input;
}

double euclidean_distance(const Table *table, int a, int b)
{
    double distance = 0;

    for (int j = 0; j < table->dims; j++)
        distance = hypot(distance, table_row(table, a)[j] - table_row(table, b)[j]);
    return distance;
}

Adjacency new_adjacency(int count)
{
    Adjacency adjacency = {count, NEW(double, ((size_t) count * count))};

    for (int i = 0; i < count * count; i++)
        adjacency.distances[i] = NAN;
    return adjacency;
}

static double longest(const Adjacency *adjacency, int row)
{
    double distance = 0;

    for (int other = 0; other < adjacency->count; other++)
        distance = fmax(distance, *adjacency_at(adjacency, row, other));
    return distance;
}

static double size_of(const Adjacency *adjacency, LofMethod method, int row)
{
    double sum = 0;
    int count = 0;

    if (method == LOF_METHOD_KNN)
        return longest(adjacency, row);
    for (int other = 0; other < adjacency->count; other++) {
        double distance = *adjacency_at(adjacency, row, other);

        if (isnan(distance))
            continue;
        if (method == LOF_METHOD_LOF)
            distance = fmax(distance, longest(adjacency, other));
        sum += method == LOF_METHOD_LOOP ? distance * distance : distance;
        count++;
    }
    if (method == LOF_METHOD_KNN_WEIGHT)
        return sum;
    return method == LOF_METHOD_LOOP ? sqrt(sum / count) : sum / count;
}

static double ratio_of(const Adjacency *adjacency, LofMethod method, const double *sizes, int row)
{
    double sum = 0;
    int count = 0;

    for (int other = 0; other < adjacency->count; other++) {
        if (isnan(*adjacency_at(adjacency, row, other)))
            continue;
        sum += method == LOF_METHOD_LOOP ? sizes[other] : 1 / sizes[other];
        count++;
    }
    return method == LOF_METHOD_LOOP ? sizes[row] * count / sum : sizes[row] * sum / count;
}

static void ratios_to_probabilities(double *scores, const bool *scored, int count)
{
    double squares = 0;
    int rows = 0;

    for (int row = 0; row < count; row++) {
        scores[row] = fabs(scores[row] - 1) <= 1e-10 ? 0 : scores[row] - 1;
        squares += scored[row] ? scores[row] * scores[row] : 0;
        rows += scored[row];
    }
    for (int row = 0; row < count; row++)
        if (scored[row])
            scores[row] = fmax(0, erf(scores[row] / (3 * sqrt(2 * squares / rows))));
}

double *adjacency_scores(const Adjacency *adjacency, LofMethod method, const bool *scored)
{
    double *sizes = NEW(double, adjacency->count);
    double *scores = NEW(double, adjacency->count);

    for (int row = 0; row < adjacency->count; row++)
        sizes[row] = size_of(adjacency, method, row);
    for (int row = 0; row < adjacency->count; row++) {
        scores[row] =
            method >= LOF_METHOD_KNN ? sizes[row] : ratio_of(adjacency, method, sizes, row);
        scores[row] = scored[row] ? scores[row] : NAN;
    }
    if (method == LOF_METHOD_LOOP)
        ratios_to_probabilities(scores, scored, adjacency->count);
    return scores;
}
