/* Forward selection on a covariance matrix, within iteratively reweighted least squares. */
#include "core/auto_checks/relation.h"

#define LEAST_EXACT 0.75              /* share of the rows that are in no pile */
#define MOST_UNEXPLAINED_AT_FIRST 0.8 /* share of the variance */
#define MOST_UNEXPLAINED 0.6
#define LEAST_GAIN 0.04     /* share of the remaining variance that a term must explain */
#define OUTLYING_RESIDUAL 5 /* in medians: a row this far off has a quarter of its weight */
#define DESIGN_ROWS 2048
#define ROWS_PER_TERM 10
#define ROUNDS 5
#define MOST_BROKEN 0.05 /* share of the rows, for a relation to be exact */

/* A regression among some of a design's columns. The last of them is the target. */
typedef struct Regression {
    uint64_t barred; /* a bit for each column of the design that may not be a term */
    int32_t count;
    int32_t columns[MOST_LINKED];
    double means[MOST_LINKED];
    double *matrix;
    int32_t chosen_count;
    int32_t chosen[MOST_TERMS];
    double unexplained; /* share of the variance */
} Regression;

static double *column_at(const Design *design, int32_t column)
{
    return design->columns + (size_t) column * design->rows;
}

/* Sums in eight lanes, so that it vectorises without a change of order. */
VECTORISED static double dot(const double *a, const double *b, int32_t count)
{
    double lanes[8] = {0};
    int32_t i = 0;
    for (; i + 8 <= count; i += 8) {
        for (int lane = 0; lane < 8; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    }
    double sum = lof_dot(a + i, b + i, count - i);
    for (int lane = 0; lane < 8; lane++)
        sum += lanes[lane];
    return sum;
}

static void weigh_covariance(const Design *design, const double *weights, Regression *regression)
{
    double weighted[DESIGN_ROWS];
    int32_t count = regression->count;
    double total = TINY_NUMBER;
    for (int32_t i = 0; i < design->rows; i++)
        total += weights[i];
    for (int32_t a = 0; a < count; a++) {
        const double *column = column_at(design, regression->columns[a]);
        double mean = regression->means[a] = dot(weights, column, design->rows) / total;
        for (int32_t i = 0; i < design->rows; i++)
            weighted[i] = weights[i] * (column[i] - mean);
        for (int32_t b = 0; b <= a; b++) {
            regression->matrix[a * count + b] = regression->matrix[b * count + a] =
                dot(weighted, column_at(design, regression->columns[b]), design->rows) / total;
        }
    }
}

static void standardise(Design *design, int32_t column)
{
    const double *values =
        scaled_of(design->sample, design->features[column], design->is_logarithmic);
    double *standard = column_at(design, column);
    int32_t present = lof_auto_copy_present(standard, values, design->rows);
    double centre = lof_auto_quantile(standard, present, 0.5);
    double unit = TINY_NUMBER;
    for (int32_t i = 0; i < present; i++)
        unit += fabs(standard[i] - centre) / present;
    for (int32_t i = 0; i < design->rows; i++) {
        standard[i] = isnan(values[i]) ? 0 : (values[i] - centre) / unit;
        design->weights[i] += standard[i] * standard[i] / (4 * design->count);
    }
    design->centres[column] = centre;
    design->units[column] = unit;
}

bool lof_design_open(LofEnv *env, Design *design)
{
    const LofAutoModel *model = design->model;
    Regression all = {0};
    design->rows = LOF_MIN(design->sample->count, DESIGN_ROWS);
    for (int32_t f = 0; f < model->feature_count && all.count < MOST_LINKED; f++) {
        const Feature *feature = &model->features[f];
        if (is_judged_number(feature) && feature->profile.spread > 0 &&
            model->info.columns[feature->facet.column].width <= MOST_LINKED) {
            design->features[all.count] = f;
            all.columns[all.count] = all.count;
            all.count++;
        }
    }
    design->count = all.count;
    design->columns =
        LOF_NEW_ZEROED(env, double, (size_t) (all.count + 1) * (design->rows + all.count));
    if (!design->columns)
        return false;
    design->weights = column_at(design, all.count);
    design->covariance = all.matrix = column_at(design, all.count + 1);
    for (int32_t c = 0; c < all.count; c++)
        standardise(design, c);
    for (int32_t i = 0; i < design->rows; i++)
        design->weights[i] = 1 / (1 + design->weights[i]);
    weigh_covariance(design, design->weights, &all);
    return true;
}

/* Gauss-Jordan elimination of one column, which leaves its coefficients in its row. */
static void eliminate(double *matrix, int32_t count, int32_t pivot)
{
    double *row = matrix + pivot * count;
    double divisor = row[pivot];
    for (int32_t j = 0; j < count; j++)
        row[j] /= divisor;
    for (int32_t i = 0; i < count; i++) {
        if (i != pivot)
            lof_add_multiple(matrix + i * count, row, -matrix[i * count + pivot], count);
    }
}

/* Adds terms for as long as one explains `least_gain` of the variance that is left. */
static void select_terms(Regression *regression, int32_t most, double least_gain)
{
    int32_t count = regression->count;
    int32_t target = count - 1;
    double *matrix = regression->matrix;
    double variance = matrix[target * count + target];
    double diagonal[MOST_LINKED] = {0};
    uint64_t taken = 0;
    for (int32_t c = 0; c < count; c++) {
        diagonal[c] = matrix[c * count + c];
        taken |= (regression->barred >> regression->columns[c] & 1) << c;
    }
    for (regression->chosen_count = 0; regression->chosen_count < most;) {
        double left = matrix[target * count + target];
        double best_gain = LOF_MAX(least_gain * left, 1e-12 * variance);
        int32_t best = -1;
        for (int32_t c = 0; c < target; c++) {
            double own = matrix[c * count + c];
            double shared = matrix[c * count + target];
            if (!(taken >> c & 1) && own > 1e-9 * diagonal[c] + 1e-18 &&
                shared * shared > best_gain * own) {
                best_gain = shared * shared / own;
                best = c;
            }
        }
        if (best < 0)
            break;
        eliminate(matrix, count, best);
        taken |= UINT64_C(1) << best;
        regression->chosen[regression->chosen_count++] = best;
    }
    regression->unexplained = matrix[target * count + target] / LOF_MAX(variance, TINY_NUMBER);
}

static Relation relation_of(const Design *design, const Regression *regression)
{
    int32_t last = regression->count - 1;
    int32_t target = regression->columns[last];
    Relation relation = {design->is_logarithmic, .term_count = regression->chosen_count};
    relation.intercept = design->centres[target] + design->units[target] * regression->means[last];
    for (int32_t t = 0; t < relation.term_count; t++) {
        int32_t chosen = regression->chosen[t];
        int32_t column = regression->columns[chosen];
        double weight = regression->matrix[chosen * regression->count + last] *
                        (design->units[target] / design->units[column]);
        relation.features[t] = design->features[column];
        relation.weights[t] = weight;
        relation.intercept -=
            weight * (design->centres[column] + design->units[column] * regression->means[chosen]);
    }
    return isfinite(relation.intercept) ? relation : (Relation){0};
}

VECTORISED void lof_relation_predict(const Relation *relation, const Block *block,
                                     double *predictions)
{
    for (int32_t i = 0; i < block->count; i++)
        predictions[i] = relation->intercept;
    for (int32_t t = 0; t < relation->term_count; t++) {
        lof_add_multiple(predictions,
                         scaled_of(block, relation->features[t], relation->is_logarithmic),
                         relation->weights[t], block->count);
    }
}

/* Keeps the target and the columns that help at all, by the covariance of the whole design. */
static void shortlist(const Design *design, int32_t target, int32_t most, Regression *regression)
{
    int32_t count = regression->count = design->count;
    for (int32_t c = 0; c < count; c++)
        regression->columns[c] = (target + 1 + c) % count;
    for (int32_t a = 0; a < count; a++) {
        for (int32_t b = 0; b < count; b++) {
            regression->matrix[a * count + b] =
                design->covariance[regression->columns[a] * count + regression->columns[b]];
        }
    }
    select_terms(regression, most, LOF_MAX(0.005, 8.0 / design->rows));
    for (int32_t t = 0; t < regression->chosen_count; t++)
        regression->columns[t] = (target + 1 + regression->chosen[t]) % count;
    regression->columns[regression->chosen_count] = target;
    regression->count = regression->chosen_count + 1;
}

/* A column that is much of one value may have piles at its ends too, as a rate has at 0 and 1. */
static bool is_piled(const Profile *profile, double value)
{
    return profile->at_median > profile->count / 4 && !profile->has_few_levels &&
           (value == profile->median || value == profile->low || value == profile->high);
}

/*
 * Sets each row's residual size, and returns their median. A pile of equal values is easy to
 * predict and proves nothing, so the median leaves out its rows, and those with a NULL.
 */
static double measure_residuals(const Design *design, int32_t target, const Relation *relation,
                                double *sizes)
{
    const Profile *profile = &design->model->features[target].profile;
    Block rows = block_from(design->sample, 0, design->rows);
    const double *values = values_of(&rows, target);
    const double *scaled = scaled_of(&rows, target, design->is_logarithmic);
    double telling[DESIGN_ROWS];
    lof_relation_predict(relation, &rows, sizes);
    for (int32_t i = 0; i < rows.count; i++) {
        sizes[i] = fabs(scaled[i] - sizes[i]);
        telling[i] = is_piled(profile, values[i]) ? NAN : sizes[i];
    }
    int32_t count = lof_auto_copy_present(telling, telling, rows.count);
    return count >= ROWS_PER_TERM + 2 * relation->term_count
               ? lof_auto_quantile(telling, LOF_MIN(count, 512), 0.5)
               : NAN;
}

/* The mean logarithm of the residuals in the target's own units, which compares the two scales. */
static double assess(const Design *design, int32_t target, const double *sizes, Relation *relation)
{
    const Profile *profile = &design->model->features[target].profile;
    const double *values = values_of(design->sample, target);
    bool is_logged = takes_log(profile, design->is_logarithmic);
    double loss = 0;
    int32_t count = 0;
    int32_t exact = 0;
    int32_t present = 0;
    int32_t broken = 0;
    for (int32_t i = 0; i < design->rows; i++) {
        double rounding = rounding_at(profile, design->is_logarithmic, values[i]);
        broken += sizes[i] > rounding;
        present += !isnan(sizes[i]);
        if (isnan(sizes[i]) || is_piled(profile, values[i]))
            continue;
        double slope = is_logged ? LOF_MAX(fabs(values[i]), profile->knee) : 1;
        loss += quick_log((sizes[i] + rounding) * slope + TINY_NUMBER);
        exact += sizes[i] <= rounding;
        count++;
    }
    relation->is_exact = exact >= LEAST_EXACT * count &&
                         broken <= 1 + MOST_BROKEN * present / (profile->has_few_levels ? 5 : 1);
    return loss / count;
}

/* Returns the loss, which is infinite if there is no relation worth having. */
static double fit_on(const Design *design, int32_t target, Regression *regression,
                     Relation *relation)
{
    int32_t feature = design->features[target];
    int32_t most = LOF_MIN(design->rows / ROWS_PER_TERM, MOST_TERMS);
    shortlist(design, target, most, regression);
    if (regression->chosen_count == 0 || regression->unexplained > MOST_UNEXPLAINED_AT_FIRST)
        return INFINITY;

    double weights[DESIGN_ROWS];
    memcpy(weights, design->weights, design->rows * sizeof *weights);
    for (int round = 1;; round++) {
        weigh_covariance(design, weights, regression);
        select_terms(regression, most,
                     round < ROUNDS ? 0 : LOF_MAX(LEAST_GAIN, 10.0 / design->rows));
        *relation = relation_of(design, regression);
        double typical = measure_residuals(design, feature, relation, weights);
        if (relation->term_count == 0 || isnan(typical))
            return INFINITY;
        if (round == ROUNDS)
            return regression->unexplained > MOST_UNEXPLAINED
                       ? INFINITY
                       : assess(design, feature, weights, relation);

        double unit = 1 / (OUTLYING_RESIDUAL * typical + 1e-9 * design->units[target]);
        for (int32_t i = 0; i < design->rows; i++) {
            double root = 1 + (weights[i] * unit) * (weights[i] * unit);
            double weight = design->weights[i] / (root * root);
            weights[i] = LOF_MAX(weight, 0);
        }
    }
}

static Relation best_relation(const Design designs[2], int32_t column, Regression *regression)
{
    const Profile *profile = &designs->model->features[designs->features[column]].profile;
    Relation best = {0};
    double least_loss = INFINITY;
    for (int scale = 0; scale < 2 && !best.is_exact; scale++) {
        Relation fitted = {0};
        double loss = fit_on(&designs[scale], column, regression, &fitted);

        /* A line through a pile or a few levels fits so badly that it would mislead. */
        bool is_coarse = profile->at_median > profile->count / 2 || profile->has_few_levels;
        if ((!is_coarse || (fitted.is_exact &&
                            (fitted.term_count > 1 || profile->at_median <= profile->count / 2))) &&
            loss < least_loss) {
            least_loss = loss;
            best = fitted;
        }
    }
    return best;
}

/* A feature's column, or the count of columns if it has none. */
static int32_t column_for(const Design *design, int32_t feature)
{
    int32_t column = 0;
    while (column < design->count && design->features[column] != feature)
        column++;
    return column;
}

/*
 * A bit for each term of an exact relation that seems to be worked out from the target: a total
 * from which other terms are taken away, or a lone term that comes later in the row.
 */
static uint64_t derived_terms(const Design *design, int32_t target, const Relation *relation)
{
    bool is_part = relation->term_count == 1 && relation->features[0] > target;
    uint64_t added = 0;
    for (int32_t t = 0; t < relation->term_count; t++) {
        is_part |= relation->weights[t] < 0;
        if (relation->weights[t] > 0)
            added |= UINT64_C(1) << column_for(design, relation->features[t]);
    }
    return relation->is_exact && is_part ? added : 0;
}

bool lof_relation_fit(LofEnv *env, const Design designs[2], int32_t target, Relation *relation,
                      Relation *second)
{
    *relation = *second = (Relation){0};
    int32_t count = designs->count;
    int32_t column = column_for(designs, target);
    if (column == count)
        return true;
    Regression regression = {.matrix = LOF_NEW(env, double, (size_t) count *count)};
    if (!regression.matrix)
        return false;
    *relation = best_relation(designs, column, &regression);
    regression.barred = derived_terms(designs, target, relation);
    if (regression.barred)
        *second = best_relation(designs, column, &regression);

    /* Of two proportions, one says all, and the one to the earlier column says it better. */
    if (relation->term_count == 1 && second->term_count == 1 && second->is_exact) {
        if (second->features[0] < relation->features[0])
            *relation = *second;
        *second = (Relation){0};
    }
    lof_free(env, regression.matrix);
    return lof_ok(env);
}
