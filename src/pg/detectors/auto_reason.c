#include "pg/detectors/auto_reason.h"

#include <math.h>

#include "lib/stringinfo.h"

#include "pg/output/display.h"
#include "pg/values/categories.h"

#define MAX_NAMED 3
#define MAX_CONDITIONS 2

/* With this share of the others at one value, the value says more than their range. */
#define NEARLY_ALL 0.9

typedef struct Sentence {
    StringInfoData out;
    const LofAutoEvidence *evidence;
    const AutoColumns *columns;
} Sentence;

static char *own_value(const Sentence *sentence, LofAutoValue value)
{
    return facet_value(sentence->columns, sentence->evidence->facet, value);
}

/* As in "all 1,812 others" or "3 of 500 others sampled". */
static char *share_of_peers(const LofAutoEvidence *evidence, int32 rows)
{
    const char *sampled = evidence->is_sampled ? " sampled" : "";

    if (evidence->peers == 1)
        return psprintf(rows > 0 ? "the one other%s" : "no other%s", sampled);
    return psprintf("%s %s others%s",
                    rows == evidence->peers ? "all"
                    : rows == 0             ? "none of"
                                            : psprintf("%s of", display_count(rows)),
                    display_count(evidence->peers), sampled);
}

static char *range_condition(const Sentence *sentence, const LofAutoCondition *condition)
{
    const double ends[] = {isinf(condition->low) ? condition->high : condition->low,
                           isinf(condition->high) ? condition->low : condition->high};
    char *texts[lengthof(ends)];
    bool is_time = facet_is_time(sentence->columns, condition->facet);

    facet_numbers(sentence->columns, condition->facet, ends, lengthof(ends), texts);
    if (isinf(condition->low))
        return psprintf("%s or %s", texts[1], is_time ? "earlier" : "less");
    if (isinf(condition->high))
        return psprintf("%s or %s", texts[0], is_time ? "later" : "more");
    return display_range(texts[0], texts[1]);
}

static char *condition_text(const Sentence *sentence, const LofAutoCondition *condition)
{
    return psprintf("%s is %s%s", facet_name(sentence->columns, condition->facet),
                    condition->test == LOF_AUTO_IS_NOT ? "not " : "",
                    condition->test == LOF_AUTO_WITHIN
                        ? range_condition(sentence, condition)
                        : facet_value(sentence->columns, condition->facet, condition->value));
}

/*
 * Appends "where payment is cash, ", or nothing. Of many, it names the first that are not denials.
 */
static void append_conditions(Sentence *sentence)
{
    const LofAutoEvidence *evidence = sentence->evidence;
    bool has_many = evidence->condition_count > MAX_CONDITIONS;
    int named = 0;

    if (has_many)
        appendStringInfoString(&sentence->out, "in similar rows");
    for (int i = 0; i < evidence->condition_count && named < MAX_CONDITIONS; i++) {
        if (has_many && evidence->conditions[i].test == LOF_AUTO_IS_NOT)
            continue;
        appendStringInfo(&sentence->out, "%s%s",
                         named++ > 0 ? " and "
                         : has_many  ? " where "
                                     : "where ",
                         condition_text(sentence, &evidence->conditions[i]));
    }
    if (evidence->condition_count > 0)
        appendStringInfoString(&sentence->out, ", ");
}

static char *some_names(const Sentence *sentence, const LofAutoFacet *facets, int count)
{
    if (count <= MAX_NAMED + 1)
        return facet_names(sentence->columns, facets, count, ", ", " and ");
    return psprintf("%s and %d more columns",
                    facet_names(sentence->columns, facets, MAX_NAMED, ", ", ", "),
                    count - MAX_NAMED);
}

static void append_slip(Sentence *sentence)
{
    const LofAutoEvidence *evidence = sentence->evidence;
    StringInfo out = &sentence->out;

    if (evidence->slip == LOF_AUTO_FACTOR)
        appendStringInfo(out, ", %s", display_factor(evidence->amount));
    if (evidence->slip == LOF_AUTO_FACTOR && evidence->scaled_count > 0)
        appendStringInfo(out, ", like %s",
                         some_names(sentence, evidence->scaled, evidence->scaled_count));
    if (evidence->slip == LOF_AUTO_FILLER)
        appendStringInfoString(out, ", perhaps for \"unknown\"");
    if (evidence->slip == LOF_AUTO_SWAP)
        appendStringInfo(
            out, ", perhaps swapped with %s",
            facet_name(sentence->columns, (LofAutoFacet){.column = (int32) evidence->amount}));
}

static void append_number(Sentence *sentence)
{
    const LofAutoEvidence *evidence = sentence->evidence;
    bool is_one_value = evidence->agreeing >= NEARLY_ALL * evidence->peers && evidence->peers > 0;
    bool shows_usual = is_one_value || evidence->is_sum;
    const double numbers[] = {evidence->value.number,
                              shows_usual ? evidence->usual.number : evidence->low,
                              shows_usual ? evidence->usual.number : evidence->high};
    char *texts[lengthof(numbers)];
    StringInfo out = &sentence->out;

    facet_numbers(sentence->columns, evidence->facet, numbers, lengthof(numbers), texts);
    appendStringInfoString(out, texts[0]);
    append_slip(sentence);
    appendStringInfoString(out, "; ");
    if (evidence->kind != LOF_AUTO_RELATION)
        append_conditions(sentence);
    if (evidence->is_sum) {
        appendStringInfo(out, "%s would make it %s, as in %s",
                         facet_names(sentence->columns, evidence->related, evidence->related_count,
                                     " + ", " + "),
                         texts[1], share_of_peers(evidence, evidence->agreeing));
        return;
    }
    if (evidence->kind == LOF_AUTO_RELATION)
        appendStringInfo(out, "given %s, ",
                         some_names(sentence, evidence->related, evidence->related_count));
    if (is_one_value && evidence->kind == LOF_AUTO_RELATION)
        appendStringInfo(out, "it would be %s by a rule that holds in %s", texts[1],
                         share_of_peers(evidence, evidence->agreeing));
    else if (is_one_value)
        appendStringInfo(out, "it is %s in %s", texts[1],
                         share_of_peers(evidence, evidence->agreeing));
    else
        appendStringInfo(out, "it is usually %s", display_range(texts[1], texts[2]));
}

static void append_category(Sentence *sentence)
{
    const LofAutoEvidence *evidence = sentence->evidence;
    StringInfo out = &sentence->out;
    char *usual = own_value(sentence, evidence->usual);

    appendStringInfoString(out, own_value(sentence, evidence->value));
    if (evidence->kind == LOF_AUTO_RARE) {
        appendStringInfo(out, ", as in %s%s; the commonest is %s",
                         evidence->alike > 0 ? "only " : "",
                         share_of_peers(evidence, evidence->alike), usual);
        return;
    }
    appendStringInfoString(out, "; ");
    append_conditions(sentence);
    if (evidence->agreeing > evidence->peers / 2)
        appendStringInfo(out, "it is %s in %s", usual,
                         share_of_peers(evidence, evidence->agreeing));
    else
        appendStringInfo(out, "that is so in %s, and the commonest is %s",
                         share_of_peers(evidence, evidence->alike), usual);
}

static void append_isolation(Sentence *sentence)
{
    const LofAutoEvidence *evidence = sentence->evidence;

    appendStringInfo(&sentence->out, "%s", own_value(sentence, evidence->value));
    if (evidence->related_count > 0)
        appendStringInfo(&sentence->out, ", which is rare given %s",
                         some_names(sentence, evidence->related, evidence->related_count));
    appendStringInfo(&sentence->out, "; the row is %s times as far from others as usual",
                     display_score(evidence->ratio));
}

char *auto_reason(const LofAutoEvidence *evidence, const AutoColumns *columns)
{
    Sentence sentence = {.evidence = evidence, .columns = columns};
    StringInfo out = &sentence.out;

    if (evidence->kind == LOF_AUTO_NOTHING)
        return pstrdup("nothing sets it apart");
    initStringInfo(out);
    appendStringInfo(out, "%s is ", facet_name(columns, evidence->facet));
    switch (evidence->kind) {
    case LOF_AUTO_FAR:
    case LOF_AUTO_RELATION:
        append_number(&sentence);
        break;
    case LOF_AUTO_MISSING:
        appendStringInfo(out, "%s; it has a value in %s", own_value(&sentence, evidence->value),
                         share_of_peers(evidence, evidence->peers - evidence->alike));
        break;
    case LOF_AUTO_MISSPELT:
        appendStringInfo(out, "\"%s\"; it may be a misspelling of \"%s\", which is in %s",
                         label_text(evidence->value.label), label_text(evidence->usual.label),
                         share_of_peers(evidence, evidence->agreeing));
        break;
    case LOF_AUTO_ISOLATED:
        append_isolation(&sentence);
        break;
    default:
        append_category(&sentence);
    }
    return out->data;
}
