#include "core/auto/evidence.h"

#include "core/auto_checks/checks.h"
#include "core/auto_checks/pairs.h"
#include "core/auto_checks/rules.h"
#include "core/auto_features/classes.h"

static const LofAutoValue null_value = {.number = NAN};

static LofAutoValue value_of_class(const Feature *feature, int32_t class)
{
    return class < feature->classes.count ? (LofAutoValue){NAN, feature->classes.list[class].label}
                                          : null_value;
}

LofAutoValue lof_evidence_value(const Inquiry *inquiry, int32_t f)
{
    const Feature *feature = &inquiry->model->features[f];
    double value = value_in(inquiry, f);
    if (!feature->is_category && feature->facet.aspect == LOF_AUTO_VALUE) {
        const LofAutoColumn *column = column_of(inquiry->table, feature->facet);
        value = column->numbers[inquiry->row * column->stride + feature->facet.element];
    }
    if (!feature->is_category)
        return (LofAutoValue){.number = value};
    int32_t class = (int32_t) value;
    if (class == feature->classes.count + NULL_CLASS || !column_of(inquiry->table, feature->facet))
        return null_value;

    char room[NUMBER_LABEL_BYTES];
    LofAutoValue own = {NAN, lof_facet_label(inquiry->table, feature->facet, inquiry->row, room)};
    if (own.label.bytes != room)
        return own;
    if (class < feature->classes.count)
        return value_of_class(feature, class);
    own = null_value;
    lof_facet_numbers((Rows){inquiry->table, NULL, inquiry->row, 1}, feature->facet, &own.number);
    return own;
}

/* Takes the row itself out of a count. */
static int32_t others(const LofAutoModel *model, int32_t count)
{
    return LOF_MAX(count - own_count(model), 0);
}

static void describe_class(const Inquiry *inquiry, int32_t f, LofAutoEvidence *evidence)
{
    const Feature *feature = &inquiry->model->features[f];
    const Classes *classes = &feature->classes;
    int32_t class = (int32_t) value_in(inquiry, f);
    int32_t meant = classes->list[class].meant;
    if (class == classes->count + MISSPELT_CLASS)
        meant = lof_classes_meant(classes, evidence->value.label, 1);
    evidence->kind = meant >= 0 ? LOF_AUTO_MISSPELT : LOF_AUTO_RARE;
    evidence->usual = value_of_class(feature, LOF_MAX(meant, 0));
    evidence->agreeing = classes->list[LOF_MAX(meant, 0)].count;
    evidence->alike = others(inquiry->model, classes->list[class].count);
}

static void describe_feature(const Inquiry *inquiry, int32_t f, LofAutoEvidence *evidence)
{
    const LofAutoModel *model = inquiry->model;
    const Feature *feature = &model->features[f];
    const Profile *profile = &feature->profile;
    evidence->peers = others(model, model->info.row_count);
    evidence->is_sampled = false;
    if (isnan(evidence->value.number) && !evidence->value.label.bytes) {
        evidence->kind = LOF_AUTO_MISSING;
        evidence->alike = others(model, feature->nulls);
    } else if (feature->is_category) {
        describe_class(inquiry, f, evidence);
    } else {
        evidence->kind = LOF_AUTO_FAR;
        evidence->usual.number = profile->median;
        evidence->low = profile->low;
        evidence->high = profile->high;
        evidence->peers = others(model, profile->count);
        evidence->agreeing = profile->at_median;
        evidence->is_sampled = model->sampled < model->info.row_count;
    }
}

/* Merges it with an earlier one on the same facet, where one says all that both do. */
static void add_condition(LofAutoEvidence *evidence, LofAutoCondition added)
{
    int32_t kept = 0;
    for (int32_t c = 0; c < evidence->condition_count; c++) {
        LofAutoCondition earlier = evidence->conditions[c];
        if (memcmp(&earlier.facet, &added.facet, sizeof added.facet) != 0 ||
            added.test == LOF_AUTO_IS_NOT) {
            evidence->conditions[kept++] = earlier;
        } else if (added.test == LOF_AUTO_WITHIN) {
            added.low = LOF_MAX(added.low, earlier.low);
            added.high = LOF_MIN(added.high, earlier.high);
        }
    }
    evidence->conditions[kept] = added;
    evidence->condition_count = kept + 1;
}

static LofAutoCondition has_own_value(const Inquiry *inquiry, int32_t f)
{
    return (LofAutoCondition){inquiry->model->features[f].facet, LOF_AUTO_IS,
                              .value = lof_evidence_value(inquiry, f)};
}

static LofAutoCondition condition_at(const Inquiry *inquiry, const Node *node, bool is_within)
{
    const Feature *feature = &inquiry->model->features[node->feature];
    double value = value_in(inquiry, node->feature);
    if (!feature->is_category && !is_within && value == node->seen[0] &&
        value == feature->profile.least)
        return (LofAutoCondition){feature->facet, LOF_AUTO_WITHIN, null_value, value, value};
    if (!feature->is_category) {
        return (LofAutoCondition){feature->facet, LOF_AUTO_WITHIN, null_value,
                                  is_within ? LOF_MIN(node->seen[1], value) : -INFINITY,
                                  is_within ? INFINITY : LOF_MAX(node->seen[0], value)};
    }
    if (is_within ||
        (feature->classes.count + (feature->nulls > 0) == 2 && value <= feature->classes.count))
        return has_own_value(inquiry, node->feature);
    int32_t class = (int32_t) LOF_CLAMP(node->low, 0, feature->classes.count);
    return (LofAutoCondition){feature->facet, LOF_AUTO_IS_NOT,
                              .value = value_of_class(feature, class)};
}

static void describe_path(const Inquiry *inquiry, const Rule *rule, double prediction,
                          LofAutoEvidence *evidence)
{
    const Node *node = rule->nodes;
    for (int32_t level = 0; level < rule->depth && node->next[0] != node->next[1]; level++) {
        bool is_predicted = node->feature == inquiry->model->feature_count;
        double value = is_predicted ? prediction : value_in(inquiry, node->feature);
        bool is_within = value >= node->low && value <= node->high;
        if (!is_predicted)
            add_condition(evidence, condition_at(inquiry, node, is_within));
        node = &rule->nodes[node->next[is_within]];
    }
}

/* Gives an expectation the column's own decimal places, and a sign that the column can have. */
static double tidied(const Profile *profile, double value)
{
    if (profile->if_negative > FLAGGED / 2)
        value = LOF_MAX(value, 0);
    double unit = profile->grid > 0 ? profile->grid : pow(10, 5 - floor(log10(fabs(value))));
    return isnormal(unit) && isfinite(value * unit) ? round(value * unit) / unit + 0.0 : value;
}

static void describe_rule(const Inquiry *inquiry, const Rule *rule, LofAutoEvidence *evidence)
{
    const LofAutoModel *model = inquiry->model;
    const Relation *relation = &rule->relation;
    Block row = block_from(&inquiry->block, 0, 1);
    double prediction;
    int32_t place;
    lof_rule_place(model, rule, &row, &prediction, &place);
    const Segment *segment = &rule->segments[place];
    double values[3] = {segment->low, segment->centre, segment->high};
    for (int i = 0; i < 3; i++)
        values[i] = tidied(&model->features[rule->target].profile,
                           lof_rule_value(model, rule, prediction, values[i]));
    evidence->kind = relation->term_count > 0 ? LOF_AUTO_RELATION : LOF_AUTO_FAR;
    evidence->low = values[0];
    evidence->usual.number = values[1];
    evidence->high = values[2];
    evidence->peers = others(model, segment->count);
    evidence->agreeing = relation->is_exact || relation->term_count == 0 ? segment->at_centre : 0;
    evidence->is_sum =
        relation->is_exact && !relation->is_logarithmic &&
        fabs(relation->intercept) <= 1e-3 * model->features[rule->target].profile.spread;
    for (int32_t t = 0; t < relation->term_count; t++) {
        evidence->related[evidence->related_count++] = model->features[relation->features[t]].facet;
        evidence->is_sum &= fabs(relation->weights[t] - 1) < 1e-3;
    }
    if (rule->category >= 0)
        add_condition(evidence, has_own_value(inquiry, rule->category));
    else
        describe_path(inquiry, rule, prediction, evidence);
}

static void describe_pair(const Inquiry *inquiry, const Pair *pair, int32_t f,
                          LofAutoEvidence *evidence)
{
    const LofAutoModel *model = inquiry->model;
    int32_t classes[2] = {(int32_t) value_in(inquiry, pair->features[0]),
                          (int32_t) value_in(inquiry, pair->features[1])};
    int given = pair->features[0] == f;
    Cell commonest = lof_pair_commonest(pair, given, classes[given]);
    evidence->kind = LOF_AUTO_MISMATCH;
    evidence->usual = value_of_class(&model->features[f], commonest.classes[!given]);
    evidence->alike = others(model, lof_pair_count(pair, classes));
    evidence->peers =
        pair->totals[given][classes[given]] - (lof_pair_count(pair, classes) - evidence->alike);
    evidence->agreeing = commonest.count;
    add_condition(evidence, has_own_value(inquiry, pair->features[given]));
}

void lof_evidence_describe(const Inquiry *inquiry, const Suspect *suspect,
                           LofAutoEvidence *evidence)
{
    const LofAutoModel *model = inquiry->model;
    int32_t check = suspect->check;
    evidence->condition_count = evidence->related_count = 0;
    evidence->is_sum = false;
    evidence->facet = model->features[suspect->feature].facet;
    evidence->value = lof_evidence_value(inquiry, suspect->feature);
    evidence->is_sampled = model->sampled < model->info.row_count;
    if (check < first_rule_check(model))
        describe_feature(inquiry, check, evidence);
    else if (check < first_pair_check(model))
        describe_rule(inquiry, rule_of(model, check), evidence);
    else
        describe_pair(inquiry, pair_of(model, check), suspect->feature, evidence);
    evidence->agreeing = LOF_MIN(evidence->agreeing, evidence->peers);

    /* A row's oddest number may be within the usual range, and is then off its middle. */
    double value = evidence->value.number;
    bool is_usual = value >= evidence->low && value <= evidence->high;
    if (is_usual)
        evidence->low = evidence->high = evidence->usual.number;
    if (value == evidence->usual.number || (is_usual && evidence->score < NOTABLE_SCORE))
        evidence->kind = LOF_AUTO_NOTHING;
}
