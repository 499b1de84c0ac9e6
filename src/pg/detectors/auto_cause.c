#include "pg/detectors/auto_cause.h"

#include "catalog/pg_type.h"

#include "pg/detectors/wide_vector.h"

/* Leaves room below it for the aspects, so that spans from different columns differ. */
#define SPAN_STEP 256

/* A column with this much of the leading one's influence has a part in the verdict. */
#define INFLUENTIAL 0.3

static Subject subject_of(LofAutoFacet facet)
{
    return (Subject){facet.column, facet.element,
                     .aspect = (int32) facet.aspect + facet.since * SPAN_STEP};
}

static FieldSet fields_of(const LofAutoFacet *facets, int count)
{
    FieldSet fields = 0;

    for (int i = 0; i < count; i++)
        fields |= field_set_of(facets[i].column) |
                  (facets[i].aspect == LOF_AUTO_SPAN ? field_set_of(facets[i].since) : 0);
    return fields;
}

/* These go round, so that none is high or low. */
static bool is_cyclic(LofAutoFacet facet)
{
    return facet.aspect == LOF_AUTO_CLOCK || facet.aspect == LOF_AUTO_DAY_OF_WEEK ||
           facet.aspect == LOF_AUTO_DAY_OF_YEAR;
}

static CauseKind kind_of(const LofAutoEvidence *evidence)
{
    if (evidence->slip != LOF_AUTO_NO_SLIP)
        return evidence->slip == LOF_AUTO_FACTOR   ? CAUSE_FACTOR
               : evidence->slip == LOF_AUTO_FILLER ? CAUSE_FILLER
                                                   : CAUSE_SWAP;
    switch (evidence->kind) {
    case LOF_AUTO_FAR:
    case LOF_AUTO_RELATION:
        return evidence->is_sum ? CAUSE_SUM : is_cyclic(evidence->facet) ? CAUSE_RARE : CAUSE_FAR;
    case LOF_AUTO_MISSING:
        return CAUSE_MISSING;
    case LOF_AUTO_MISSPELT:
        return CAUSE_MISSPELT;
    case LOF_AUTO_MISMATCH:
        return evidence->condition_count > 0 ? CAUSE_MISMATCH : CAUSE_RARE;
    case LOF_AUTO_ISOLATED:
        return CAUSE_COMBINATION;
    default:
        return CAUSE_RARE;
    }
}

static CauseKey key_of(const LofAutoEvidence *evidence)
{
    CauseKey key = {0, kind_of(evidence), subject_of(evidence->facet), NO_SUBJECT};

    if (key.kind == CAUSE_FAR)
        key.subject.direction = evidence->value.number > evidence->usual.number ? 1 : -1;
    if (key.kind == CAUSE_FACTOR || key.kind == CAUSE_FILLER)
        key.amount = evidence->amount + 0.0;
    if (key.kind == CAUSE_MISMATCH)
        key.other = subject_of(evidence->conditions[0].facet);
    if (key.kind == CAUSE_SWAP)
        key.other = (Subject){.field = (int32) evidence->amount};
    return key;
}

static FieldSet null_fields(const LofAutoTable *table, int32 row)
{
    FieldSet fields = 0;

    for (int32 i = 0; i < table->column_count; i++)
        if (isnan(table->columns[i].numbers[row * table->columns[i].stride]))
            fields |= field_set_of(i);
    return fields;
}

static FieldSet influential_fields(const double *influence, int32 count, int32 lead)
{
    FieldSet fields = 0;

    for (int32 i = 0; i < count; i++)
        if (influence[i] >= INFLUENTIAL * influence[lead])
            fields |= field_set_of(i);
    return fields;
}

Cause auto_cause(const LofAutoEvidence *evidence, const double *influence,
                 const LofAutoTable *table, int32 row)
{
    Cause cause = cause_unknown();

    if (evidence->kind == LOF_AUTO_NOTHING)
        return cause;
    if (is_wide(table->columns[evidence->facet.column].width))
        return vector_cause(evidence->kind == LOF_AUTO_MISSING ? CAUSE_MISSING : CAUSE_VECTOR,
                            evidence->facet.column);
    cause.key = key_of(evidence);
    cause.fellows = fields_of(evidence->scaled, evidence->scaled_count);
    if (evidence->facet.aspect == LOF_AUTO_SPAN)
        cause.fellows |= field_set_of(evidence->facet.since);
    cause.grounds =
        cause.key.kind == CAUSE_MISSING
            ? null_fields(table, row)
            : fields_of(evidence->related, evidence->related_count) |
                  influential_fields(influence, table->column_count, evidence->facet.column);
    for (int i = 0; i < evidence->condition_count; i++)
        cause.grounds |= fields_of(&evidence->conditions[i].facet, 1);
    if (evidence->related_count == 1 ||
        (evidence->related_count > 1 && cause.key.kind == CAUSE_COMBINATION))
        cause.related = subject_of(evidence->related[0]);
    if (evidence->value.label.bytes) {
        cause.label_hash = evidence->value.label.hash;
        return cause;
    }
    cause.value = evidence->value.number;
    cause.usual = evidence->usual.number;
    cause.low = evidence->is_sum ? evidence->usual.number : evidence->low;
    cause.high = evidence->is_sum ? evidence->usual.number : evidence->high;
    return cause;
}

static Oid type_of(LofAutoFacet facet, const AutoColumns *columns)
{
    switch (facet.aspect) {
    case LOF_AUTO_VALUE:
        return columns->firsts[facet.column].type;
    case LOF_AUTO_SPAN:
        return INTERVALOID;
    case LOF_AUTO_CLOCK:
        return TIMEOID;
    default:
        return InvalidOid;
    }
}

static const char *name_other(const LofAutoEvidence *evidence, const Cause *cause,
                              const AutoColumns *columns)
{
    if (cause->key.kind == CAUSE_SWAP)
        return facet_name(columns, (LofAutoFacet){.column = cause->key.other.field});
    if (cause->key.kind == CAUSE_MISMATCH)
        return facet_name(columns, evidence->conditions[0].facet);
    if (cause->key.kind == CAUSE_SUM)
        return facet_names(columns, evidence->related, evidence->related_count, " + ", " + ");
    return cause->related.field >= 0 ? facet_name(columns, evidence->related[0]) : NULL;
}

CauseWords auto_cause_words(const LofAutoEvidence *evidence, const Cause *cause,
                            const AutoColumns *columns)
{
    LofAutoFacet facet = evidence->facet;

    if (cause->key.kind == CAUSE_UNKNOWN)
        return (CauseWords){0};
    if (cause->key.subject.element == WHOLE_VECTOR)
        return vector_words(&columns->firsts[facet.column]);

    CauseWords words = {
        facet_name(columns, facet),       name_other(evidence, cause, columns),
        type_of(facet, columns),          facet_value(columns, facet, evidence->value),
        .usual_rows = evidence->agreeing, .alike_rows = evidence->alike};

    if (cause->key.kind == CAUSE_MISSING) {
        words.usual = "a value";
        words.usual_rows = evidence->peers - evidence->alike;
    } else if (evidence->usual.label.bytes) {
        words.usual = facet_value(columns, facet, evidence->usual);
    }
    return words;
}
