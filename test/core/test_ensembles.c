/* Unification, ensembles, similarity and AUC against their definitions, written out naively. */
#include <math.h>

#include "core/ensemble/auc.h"
#include "core/ensemble/ensemble.h"
#include "core/ensemble/gamma.h"
#include "core/ensemble/scorings.h"
#include "support/data.h"
#include "support/faults.h"
#include "support/harness.h"

#define MOST_DETECTORS 8

typedef struct Panel {
    Table table;
    double *scores[MOST_DETECTORS];
} Panel;

/* Detectors that see one signal through more or less noise. Some round it, and so have ties. */
static Panel any_panel(Random *random, int count, int detectors)
{
    Panel panel = {new_table(count, detectors), {0}};
    double *signal = NEW(double, count);

    for (int row = 0; row < count; row++)
        signal[row] = exp(random_normal(random));
    for (int d = 0; d < detectors; d++) {
        double noise = random_wide_real(random, 0.2, 10);
        bool rounds = random_chance(random, 0.3);

        panel.scores[d] = NEW(double, count);
        for (int row = 0; row < count; row++) {
            double score = signal[row] + noise * random_normal(random);

            panel.scores[d][row] = table_row(&panel.table, row)[d] = rounds ? round(score) : score;
        }
    }
    return panel;
}

static double naive_mean(const double *values, const double *weights, int count)
{
    long double sum = 0;

    for (int i = 0; i < count; i++)
        sum += weights ? (long double) weights[i] * values[i] : (long double) values[i] / count;
    return (double) sum;
}

static double naive_covariance(const double *a, const double *b, const double *weights, int count)
{
    double mean_a = naive_mean(a, weights, count);
    double mean_b = naive_mean(b, weights, count);
    double *products = NEW(double, count);

    for (int i = 0; i < count; i++)
        products[i] = (a[i] - mean_a) * (b[i] - mean_b);
    return naive_mean(products, weights, count);
}

static double naive_rho(const double *a, const double *b, const double *weights, int count)
{
    return naive_covariance(a, b, weights, count) /
           sqrt(naive_covariance(a, a, weights, count) * naive_covariance(b, b, weights, count));
}

static double *naive_gaussian(const double *scores, int count)
{
    double mean = naive_mean(scores, NULL, count);
    double deviation = sqrt(naive_covariance(scores, scores, NULL, count));
    double *unified = NEW(double, count);

    for (int i = 0; i < count; i++)
        unified[i] = fmax(0, erf((scores[i] - mean) / deviation / sqrt(2)));
    return unified;
}

/* Returns the weights. */
static double *naive_target(const Panel *panel, double *target)
{
    int count = panel->table.count;
    double *weights = NEW(double, count);
    int size = 0;

    for (int top = 1; 100 * size < count; top++) {
        for (int i = 0; i < count * panel->table.dims; i++) {
            const double *scores = panel->scores[i / count];
            int row = i % count;
            int above = 0;

            for (int other = 0; other < count && above < top; other++)
                above += scores[other] > scores[row];
            size += above < top && target[row] == 0;
            target[row] = above < top || target[row] == 1;
        }
    }
    for (int row = 0; row < count; row++)
        weights[row] = 0.5 / (target[row] == 1 ? size : count - size);
    return weights;
}

/* The remaining detector most like `series`, or least like it if `sign` is -1. It is taken out. */
static double *take(double **remaining, const double *series, const double *weights, int count,
                    int sign)
{
    int best = 0;
    double best_rho = -INFINITY;

    for (int d = 0; d < MOST_DETECTORS; d++) {
        double rho = remaining[d] ? sign * naive_rho(remaining[d], series, weights, count) : NAN;

        if (rho > best_rho) {
            best = d;
            best_rho = rho;
        }
    }

    double *taken = remaining[best];

    remaining[best] = NULL;
    return taken;
}

static double *naive_ensemble(const Panel *panel, LofEnsembleRule rule)
{
    int count = panel->table.count;
    double *remaining[MOST_DETECTORS] = {0};
    double *target = NEW(double, count);
    double *weights = naive_target(panel, target);

    for (int d = 0; d < panel->table.dims; d++)
        remaining[d] = naive_gaussian(panel->scores[d], count);

    double *ensemble = take(remaining, target, weights, count, 1);

    for (int members = 1, tried = 1; tried < panel->table.dims; tried++) {
        double *next = take(remaining, ensemble, weights, count, -1);

        for (int row = 0; row < count; row++)
            next[row] = rule == LOF_ENSEMBLE_MAX
                            ? fmax(ensemble[row], next[row])
                            : (ensemble[row] * members + next[row]) / (members + 1);
        if (rule != LOF_ENSEMBLE_GREEDY ||
            naive_rho(next, target, weights, count) > naive_rho(ensemble, target, weights, count)) {
            ensemble = next;
            members++;
        }
    }
    return ensemble;
}

static Panel without_loners(const Panel *panel)
{
    int count = panel->table.count;
    Panel kept = {{NULL, count, 0}, {0}};

    for (int d = 0; d < panel->table.dims; d++) {
        double *own = naive_gaussian(panel->scores[d], count);
        bool agrees = false;

        for (int other = 0; other < panel->table.dims; other++)
            agrees |= other != d && naive_rho(own, naive_gaussian(panel->scores[other], count),
                                              NULL, count) > 4 / sqrt(count);
        if (agrees)
            kept.scores[kept.table.dims++] = panel->scores[d];
    }
    return kept.table.dims > 0 ? kept : *panel;
}

static void ensembles_follow_their_definitions(Random *random)
{
    LofEnsembleRule rule = random_turn(random, 3);
    Panel panel = any_panel(random, random_int(random, 40, 900), random_int(random, 1, 8));
    Panel eligible = rule == LOF_ENSEMBLE_GREEDY ? without_loners(&panel) : panel;
    double *want = naive_ensemble(&eligible, rule);
    double *got = NEW(double, panel.table.count);
    TestHost host;

    scale_table(&panel.table, ldexp(1, random_int(random, -900, 900)));

    LofRows rows = rows_of(&panel.table);

    lof_ensemble_scores(host_open(&host, DEFAULT_SETUP), &rows, rule, got);
    host_close(&host);
    for (int row = 0; row < rows.count; row++)
        CHECK(fabs(got[row] - want[row]) < 1e-9, "row %d: %g, not %g", row, got[row], want[row]);
}

static void similarity_follows_its_definition(Random *random)
{
    int count = random_int(random, 40, 900);
    Panel panel = any_panel(random, count, 2);
    double *weights = naive_target(&panel, NEW(double, count));
    double want = naive_rho(panel.scores[0], panel.scores[1], weights, count);
    TestHost host;

    scale_table(&panel.table, ldexp(1, random_int(random, -900, 900)));

    LofRows rows = rows_of(&panel.table);
    double got = lof_pair_similarity(host_open(&host, DEFAULT_SETUP), &rows);

    host_close(&host);
    CHECK(fabs(got - want) < 1e-9, "%g, not %g", got, want);
}

static void auc_counts_pairs(Random *random)
{
    int count = random_int(random, 2, 300);
    int outliers = random_int(random, 1, count - 1);
    double *scores = any_panel(random, count, 1).scores[0];
    double wins = 0;
    TestHost host;

    scores[random_int(random, 0, count - 1)] = random_sign(random) * INFINITY;
    for (int i = 0; i < outliers; i++)
        for (int j = outliers; j < count; j++)
            wins += (scores[i] > scores[j]) + 0.5 * (scores[i] == scores[j]);

    double got = lof_roc_auc(host_open(&host, DEFAULT_SETUP), scores, outliers, scores + outliers,
                             count - outliers);

    host_close(&host);
    CHECK(close_to(got, wins / outliers / (count - outliers), 1e-14), "the area is %g", got);
}

/* With a whole shape a, Q(a, x) is the chance of fewer than a Poisson events at rate x. */
static void the_gamma_tail_is_a_poisson_sum(Random *random)
{
    int shape = random_wide_int(random, 1, 10000);
    double excess = random_wide_real(random, 1e-4, 10) / sqrt(shape);
    long double x = shape * (1.0L + excess);
    long double want = 0;
    LofGamma gamma = lof_gamma(shape);
    double got = lof_gamma_tail(&gamma, excess);

    for (int events = 0; events < shape; events++)
        want += expl(events * logl(x) - x - lgammal(events + 1));
    CHECK(fabsl(got - want) < 1e-10, "shape %d, excess %g: %g, not %Lg", shape, excess, got, want);
}

static bool digest_panel(LofEnv *env, const void *input, uint64_t *digest)
{
    const Panel *panel = input;
    LofRows rows = rows_of(&panel->table);
    double *scores = NEW(double, rows.count);

    lof_ensemble_scores(env, &rows, LOF_ENSEMBLE_GREEDY, scores);
    lof_unify_scores(env, scores, rows.count, LOF_UNIFY_GAMMA, 0);
    for (int row = 0; row < rows.count; row++)
        digest_value(digest, scores[row]);
    digest_value(digest, lof_pair_similarity(env, &(LofRows){rows.values, rows.count, .dims = 2}));
    digest_value(digest, lof_roc_auc(env, panel->scores[0], 10, panel->scores[1], rows.count));
    return lof_ok(env);
}

static void ensembles_under_faults(Random *random)
{
    Panel panel = any_panel(random, random_turn(random, 2) ? 50 : 12000, 4);

    check_faults(digest_panel, &panel, DEFAULT_SETUP);
}

int main(void)
{
    PROPERTY(ensembles_follow_their_definitions, 300);
    PROPERTY(similarity_follows_its_definition, 100);
    PROPERTY(auc_counts_pairs, 200);
    PROPERTY(the_gamma_tail_is_a_poisson_sum, 300);
    PROPERTY(ensembles_under_faults, 2);
    return exit_status();
}
