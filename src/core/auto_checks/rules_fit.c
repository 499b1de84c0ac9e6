/* Finds the rules that a table keeps to. */
#include "core/auto_checks/rules.h"

#include "core/auto_checks/relation.h"
#include "core/auto_checks/segments.h"
#include "core/auto_checks/tree.h"
#include "core/auto_features/profile.h"
#include "core/base/parallel.h"

#define PLAINLY_BROKEN 30    /* the deviation from an exact relation that no rounding explains */
#define MOST_LEFT_WITHIN 0.5 /* share of the variance, for a category to get a rule */
#define TREE_WORK 8e6        /* rows times targets times conditions */
#define GROUP_FEATURE 0      /* of a pooled model, as lof_survey() adds it first */

/* The places of one number's rules. */
enum {
    RELATION_RULE,
    SECOND_RELATION_RULE,
    TREE_RULE,
    CLASS_RULE,
    EXCUSING_RULE,
    RULES_PER_TARGET
};

_Static_assert(MOST_RULES / MOST_LINKED >= RULES_PER_TARGET, "a stored model must be readable");

/* One thread's room, for each row. */
typedef struct Scratch {
    double *predictions;
    double *residuals;
    int32_t *segments;
    uint8_t *bins;
} Scratch;

typedef struct Fitting {
    LofEnv *env;
    const LofAutoModel *model;
    const Block *sample;
    const Block *grouped;
    Design designs[2];
    Condition conditions[MOST_LINKED];
    int32_t condition_count;
    int32_t targets[MOST_LINKED];
    int32_t target_count;
    int32_t tree_rows;
    Rule *rules; /* RULES_PER_TARGET places for each target; those without segments are empty */
    void (*step)(const struct Fitting *fitting, int32_t target, const Scratch *scratch,
                 Rule *rules);
} Fitting;

static void take_residuals(const Rule *rule, const Block *block, const Scratch *scratch)
{
    const double *scaled = scaled_of(block, rule->target, rule->relation.is_logarithmic);
    lof_relation_predict(&rule->relation, block, scratch->predictions);
    for (int32_t i = 0; i < block->count; i++)
        scratch->residuals[i] = held_to(scaled[i] - scratch->predictions[i], HUGE_NUMBER);
}

static void fit_segments(const Fitting *fitting, const Block *block, const Scratch *scratch,
                         Rule *rule)
{
    const LofAutoModel *model = fitting->model;
    take_residuals(rule, block, scratch);
    lof_rule_place(model, rule, block, scratch->predictions, scratch->segments);
    for (int32_t i = 0; i < block->count; i++) {
        int32_t s = scratch->segments[i];
        bool is_mixed = rule->category < 0
                            ? rule->nodes[s].next[0] != s
                            : s > model->features[rule->category].classes.count + NULL_CLASS;
        if (is_mixed)
            scratch->residuals[i] = NAN;
    }
    lof_segments_fit(fitting->env, model, scratch->residuals, scratch->segments, block->count,
                     rule);
}

/* Sets the tail of an exact relation, and counts the rows that keep to it. */
static void fit_exact(const Fitting *fitting, const Scratch *scratch, Rule *rule)
{
    const double *values = values_of(fitting->sample, rule->target);
    Segment *segment = rule->segments;
    double *deviations = scratch->predictions;
    int32_t count = 0;
    segment->at_centre = 0;
    for (int32_t i = 0; i < fitting->sample->count; i++) {
        double deviation =
            lof_rule_exact_deviation(fitting->model, rule, values[i], scratch->residuals[i]);
        deviations[count] = deviation;
        count += fabs(deviation) < PLAINLY_BROKEN;
        segment->at_centre += fabs(deviation) <= 1;
    }
    lof_auto_sort(deviations, count);
    rule->tail = lof_tail_fit(deviations, count, 0, 0.5);
}

static void fit_tree_rule(const Fitting *fitting, bool by_numbers, const Scratch *scratch,
                          Rule *rule)
{
    const LofAutoModel *model = fitting->model;
    const Feature *target = &model->features[rule->target];
    Block rows = block_from(fitting->sample, 0, fitting->tree_rows);
    take_residuals(rule, &rows, scratch);

    const Condition *conditions[MOST_LINKED + 1];
    Condition predicted = {model->feature_count, .bins = scratch->bins};
    int32_t count = 0;
    if (rule->relation.term_count > 0) {
        lof_condition_bin(&predicted, scratch->predictions, rows.count);
        conditions[count++] = &predicted;
    }
    for (int32_t c = 0; c < fitting->condition_count; c++) {
        const Feature *feature = &model->features[fitting->conditions[c].feature];
        bool is_own = feature->facet.column == target->facet.column &&
                      feature->facet.element == target->facet.element;
        if (!is_own && (by_numbers || !is_quantity(model, feature)))
            conditions[count++] = &fitting->conditions[c];
    }
    if (!lof_tree_grow(fitting->env, conditions, rule->relation.is_exact ? 0 : count,
                       scratch->residuals, rows.count, rule))
        return;
    if (rule->depth == 0 && rule->relation.term_count == 0) {
        lof_free(fitting->env, rule->nodes);
        return;
    }
    fit_segments(fitting, fitting->sample, scratch, rule);
    if (rule->relation.is_exact && lof_ok(fitting->env))
        fit_exact(fitting, scratch, rule);
}

/* The share of the variance that is left within the classes of a category. */
static double left_within(const Fitting *fitting, int32_t category, const double *values)
{
    int32_t class_count = all_classes(&fitting->model->features[category]);
    const double *classes = values_of(fitting->sample, category);
    double(*moments)[2] = lof_alloc_zeroed(fitting->env, class_count, sizeof *moments);
    if (!moments)
        return 1;
    double count = 0, sum = 0, squares = 0;
    for (int32_t i = 0; i < fitting->tree_rows; i++) {
        if (!isnan(values[i])) {
            moments[(int32_t) classes[i]][0]++;
            moments[(int32_t) classes[i]][1] += values[i];
            squares += values[i] * values[i];
        }
    }
    double within = squares;
    int32_t seen = 0;
    for (int32_t c = 0; c < class_count; c++) {
        count += moments[c][0];
        sum += moments[c][1];
        seen += moments[c][0] > 0;
        within -= moments[c][0] > 0 ? moments[c][1] * moments[c][1] / moments[c][0] : 0;
    }
    lof_free(fitting->env, moments);
    if (seen < 4 || count < 3 * seen)
        return 1;
    return within / (count - seen) / ((squares - sum * sum / count) / count);
}

/* The category that says most about a number, or -1 if none says much. */
static int32_t most_telling(const Fitting *fitting, const Rule *rule, double *standard)
{
    const Design *design = &fitting->designs[rule->relation.is_logarithmic];
    const double *scaled = scaled_of(fitting->sample, rule->target, design->is_logarithmic);
    const Tail *tail = &fitting->model->features[rule->target].profile.tail;
    for (int32_t i = 0; i < fitting->tree_rows; i++)
        standard[i] = held_to((scaled[i] - tail->centre) / tail->above.scale, 1e6);
    int32_t best = -1;
    double least = MOST_LEFT_WITHIN;
    for (int32_t c = 0; c < fitting->condition_count; c++) {
        const Condition *condition = &fitting->conditions[c];
        double left = condition->is_category && condition->bin_count >= 4
                          ? left_within(fitting, condition->feature, standard)
                          : 1;
        if (left < least) {
            least = left;
            best = condition->feature;
        }
    }
    return best;
}

static void fit_class_rule(const Fitting *fitting, int32_t category, const Block *block,
                           const Scratch *scratch, Rule *rule)
{
    if (category < 0)
        return;
    rule->category = category;
    rule->segment_count = all_classes(&fitting->model->features[category]);
    fit_segments(fitting, block, scratch, rule);
}

static void fit_target(const Fitting *fitting, int32_t target, const Scratch *scratch, Rule *rules)
{
    if (!lof_relation_fit(fitting->env, fitting->designs, target, &rules[RELATION_RULE].relation,
                          &rules[SECOND_RELATION_RULE].relation))
        return;
    bool is_related = rules[RELATION_RULE].relation.term_count > 0;
    if (is_related)
        fit_tree_rule(fitting, true, scratch, &rules[RELATION_RULE]);
    if (rules[SECOND_RELATION_RULE].relation.term_count > 0)
        fit_tree_rule(fitting, true, scratch, &rules[SECOND_RELATION_RULE]);
    fit_tree_rule(fitting, !is_related, scratch, &rules[TREE_RULE]);
    int32_t category = most_telling(fitting, &rules[CLASS_RULE], scratch->residuals);
    fit_class_rule(fitting, category, fitting->sample, scratch, &rules[CLASS_RULE]);
}

/* A category with a class that lies mostly far out in a column, or -1. */
static int32_t accounting_for(const Fitting *fitting, const double *surprises)
{
    for (int32_t c = 0; c < fitting->condition_count; c++) {
        int32_t f = fitting->conditions[c].feature;
        if (!fitting->conditions[c].is_category)
            continue;
        const double *classes = values_of(fitting->sample, f);
        int32_t margins[KEPT_CLASSES + EXTRA_CLASSES]; /* far rows, less the others */
        int32_t count = fitting->model->features[f].classes.count;
        memset(margins, 0, (count + EXTRA_CLASSES) * sizeof *margins);
        for (int32_t i = 0; i < fitting->sample->count; i++)
            margins[(int32_t) classes[i]] += surprises[i] > FLAGGED / 2 ? 1 : -1;
        for (int32_t class = 0; class < count; class ++) {
            if (margins[class] >= LEAST_EXCUSED / 2)
                return f;
        }
    }
    return -1;
}

/* Fits the rule that may excuse far numbers, and then hides them from all other rules. */
static void begin_target(const Fitting *fitting, int32_t target, const Scratch *scratch,
                         Rule *rules)
{
    const Feature *feature = &fitting->model->features[target];
    const Block *sample = fitting->sample;
    double *values = values_of(sample, target);
    double *logs = logs_of(sample, target);
    for (int r = 0; r < RULES_PER_TARGET; r++)
        rules[r] = (Rule){target, {.is_logarithmic = feature->profile.is_skewed}, .category = -1};

    double *surprises = scratch->predictions;
    lof_profile_judge(feature, values, logs, sample->count, surprises);
    int32_t far = 0;
    for (int32_t i = 0; i < sample->count; i++)
        far += scratch->bins[i] = surprises[i] > FLAGGED;
    rules[EXCUSING_RULE].excuses = true;
    if (fitting->model->info.is_pooled)
        fit_class_rule(fitting, GROUP_FEATURE, fitting->grouped, scratch, &rules[EXCUSING_RULE]);
    else if (far > 2)
        fit_class_rule(fitting, accounting_for(fitting, surprises), sample, scratch,
                       &rules[EXCUSING_RULE]);
    for (int32_t i = 0; i < sample->count; i++) {
        if (scratch->bins[i])
            values[i] = logs[i] = NAN;
    }
}

static void fit_targets(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    const Fitting *fitting = job;
    LofEnv *env = fitting->env;
    size_t count = fitting->grouped->count;
    Scratch scratch = {LOF_NEW(env, double, count), LOF_NEW(env, double, count),
                       LOF_NEW(env, int32_t, count), LOF_NEW(env, uint8_t, count)};
    for (int64_t t = begin; t < end && lof_ok(env); t++)
        fitting->step(fitting, fitting->targets[t], &scratch,
                      fitting->rules + t * RULES_PER_TARGET);
    lof_free(env, scratch.predictions);
    lof_free(env, scratch.residuals);
    lof_free(env, scratch.segments);
    lof_free(env, scratch.bins);
}

static void choose_features(Fitting *fitting)
{
    const LofAutoModel *model = fitting->model;
    for (int32_t f = 0; f < model->feature_count; f++) {
        const Feature *feature = &model->features[f];
        if (is_group(feature) || model->info.columns[feature->facet.column].width > MOST_LINKED ||
            is_of_calendar(feature->facet))
            continue;
        if (fitting->condition_count < MOST_LINKED)
            fitting->conditions[fitting->condition_count++] =
                (Condition){f, .is_category = feature->is_category};
        if (fitting->target_count < MOST_LINKED && is_quantity(model, feature) &&
            feature->profile.spread > 0)
            fitting->targets[fitting->target_count++] = f;
    }
    double affordable = TREE_WORK / (fitting->target_count * fitting->condition_count + 1);
    fitting->tree_rows = (int32_t) LOF_MIN(affordable, fitting->sample->count);
}

/* The first two items are the designs, and the rest are the conditions. */
static void prepare(void *job, int worker, int64_t begin, int64_t end)
{
    (void) worker;
    Fitting *fitting = job;
    for (int64_t item = begin; item < end; item++) {
        if (item < 2) {
            fitting->designs[item] =
                (Design){fitting->model, fitting->sample, .is_logarithmic = item};
            lof_design_open(fitting->env, &fitting->designs[item]);
        } else {
            Condition *condition = &fitting->conditions[item - 2];
            lof_condition_bin(condition, values_of(fitting->sample, condition->feature),
                              fitting->tree_rows);
        }
    }
}

static bool for_each_target(Fitting *fitting, double cost,
                            void (*step)(const Fitting *, int32_t, const Scratch *, Rule *))
{
    fitting->step = step;
    return lof_parallel(fitting->env, fitting->target_count, cost, fit_targets, fitting);
}

bool lof_rules_fit(LofEnv *env, LofAutoModel *model, const Block *rows)
{
    Block sample = block_from(rows, 0, model->sampled);
    Fitting *fitting = LOF_NEW(env, Fitting, 1);
    if (!fitting)
        return false;
    *fitting = (Fitting){env, model, &sample, .grouped = rows};
    choose_features(fitting);
    int32_t places = fitting->target_count * RULES_PER_TARGET;
    fitting->rules = LOF_NEW(env, Rule, places);
    uint8_t *bins = LOF_NEW(env, uint8_t, (size_t) fitting->condition_count * fitting->tree_rows);
    if (!bins)
        return false;
    for (int32_t c = 0; c < fitting->condition_count; c++)
        fitting->conditions[c].bins = bins + (size_t) c * fitting->tree_rows;
    if (!for_each_target(fitting, (model->info.is_pooled ? 50.0 : 3.0) * rows->count,
                         begin_target) ||
        !lof_parallel(env, 2 + fitting->condition_count, 20.0 * fitting->tree_rows, prepare,
                      fitting) ||
        !for_each_target(fitting, 500.0 * sample.count, fit_target))
        return false;

    for (int32_t r = 0; r < places; r++) {
        if (fitting->rules[r].segments)
            fitting->rules[model->rule_count++] = fitting->rules[r];
    }
    model->rules = lof_resize(env, fitting->rules, model->rule_count, sizeof(Rule));
    if (model->rules)
        lof_rules_index(model);
    lof_free(env, fitting->designs[0].columns);
    lof_free(env, fitting->designs[1].columns);
    lof_free(env, bins);
    lof_free(env, fitting);
    return lof_ok(env);
}
