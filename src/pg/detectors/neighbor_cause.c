#include "pg/detectors/neighbor_cause.h"

#include "miscadmin.h"

#include "pg/detectors/neighbor_detector.h"
#include "pg/detectors/wide_vector.h"
#include "pg/output/display.h"
#include "pg/runtime/host.h"

/* A second column is part of the cause if it has this much of the first one's share. */
#define SECOND_SHARE 0.6

/* A column of the matrix or a whole wide vector, and its share of the distance. */
typedef struct Lead {
    Subject subject;
    double share;
    const LofContribution *contribution; /* NULL for a wide vector */
} Lead;

static void consider(Lead leads[2], Lead lead)
{
    if (lead.share > leads[0].share) {
        leads[1] = leads[0];
        leads[0] = lead;
    } else if (lead.share > leads[1].share) {
        leads[1] = lead;
    }
}

static void find_leads(const Features *features, const LofContribution *contribution, Lead leads[2])
{
    for (int32 field = 0; field < features->type->count; field++) {
        int32 width = Max(features->widths[field], 1);
        Lead whole = {.subject = {field, .element = WHOLE_VECTOR}};

        for (int32 j = 0; j < width; j++, contribution++) {
            int32 direction = contribution->value > contribution->apart.high ? 1 : -1;

            if (is_wide(width))
                whole.share += contribution->share;
            else if (contribution->apart.rows > 0)
                consider(leads,
                         (Lead){{field, j, 0, direction}, contribution->share, contribution});
        }
        consider(leads, whole);
    }
}

Cause neighbor_cause(const Features *features, const LofContribution *contributions)
{
    Lead leads[2] = {0};
    Cause cause = cause_unknown();

    if (features->widths)
        find_leads(features, contributions, leads);
    if (leads[0].share == 0)
        return cause;
    if (!leads[0].contribution)
        return vector_cause(CAUSE_VECTOR, leads[0].subject.field);

    bool is_pair = leads[1].contribution && leads[1].share >= SECOND_SHARE * leads[0].share;
    bool is_turned = is_pair && leads[1].contribution < leads[0].contribution;
    const LofContribution *first = leads[is_turned].contribution;

    cause.key.kind = is_pair ? CAUSE_PAIR : CAUSE_FAR;
    cause.key.subject = leads[is_turned].subject;
    if (is_pair) {
        cause.related = cause.key.other = leads[!is_turned].subject;
        cause.fellows = field_set_of(cause.related.field);
    }
    cause.value = first->value;
    cause.usual = first->apart.low / 2 + first->apart.high / 2;
    cause.low = first->apart.low;
    cause.high = first->apart.high;
    return cause;
}

static const FeatureColumn *column_of(const Features *features, const FeatureColumn *columns,
                                      Subject subject)
{
    return &columns[features_first_column(features, subject.field) + Max(subject.element, 0)];
}

CauseWords neighbor_cause_words(const Features *features, const Cause *cause,
                                const FeatureColumn *columns)
{
    const CauseKey *key = &cause->key;

    if (key->kind == CAUSE_UNKNOWN)
        return (CauseWords){0};

    const FeatureColumn *column = column_of(features, columns, key->subject);

    if (key->kind == CAUSE_VECTOR)
        return vector_words(column);
    return (CauseWords){
        display_column(column),
        key->kind == CAUSE_PAIR ? display_column(column_of(features, columns, key->other)) : NULL,
        .type = column->type};
}

void neighbor_causes(const Scoring *scoring, const int32 *rows, int32 count, Cause *causes)
{
    const Features *features = scoring->features;
    bool is_one_vector = features->type->count == 1 && is_wide(features->rows.dims);
    LofContribution *contributions = palloc(features->rows.dims * sizeof(LofContribution));

    for (int32 i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        if (is_one_vector) {
            causes[i] = vector_cause(CAUSE_VECTOR, 0);
            continue;
        }
        lof_explain(scoring->env, neighbor_analysis(scoring), rows[i], contributions, NULL);
        host_check(scoring->env);
        causes[i] = neighbor_cause(features, contributions);
    }
    pfree(contributions);
}
