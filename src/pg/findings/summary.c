#include "pg/findings/summary.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "pg/findings/kinship.h"
#include "pg/output/display.h"

#define MOST_NAMED 4

/* A further column is named if it is at fault in this share of the rows. */
#define FELLOW_SHARE 0.03
#define NEARLY_ALL 0.8
#define LEAST_ROWS_FOR_FACTOR 10

/* What the rows of a finding that have its class have in common. */
typedef struct Survey {
    int32 rows;
    int32 same_related; /* as the lead row */
    bool is_one_value;
    double lowest;
    double highest;
    double usual_low; /* these two bound all their usual ranges */
    double usual_high;
    double powers; /* of ten, from each row's usual value to its own, summed; NaN if one has none */
    double squared_powers;
} Survey;

typedef struct Summary {
    const Flagged *flagged;
    const Finding *finding;
    const CauseKey *key;
    CauseWords words;
    Survey survey;
} Summary;

static List *fellow_columns(const Flagged *flagged, const Finding *finding)
{
    const CauseKey *key = &finding->cause_class->key;
    int32 counts[sizeof(FieldSet) * BITS_PER_BYTE] = {0};
    int fields = Min(list_length(flagged->field_names), (int) lengthof(counts));
    List *names = NIL;

    for (int32 i = 0; i < finding->count; i++) {
        const Cause *cause = &flagged_row(flagged, finding->rows[i])->cause;
        FieldSet set = fields_at_fault(cause);

        CHECK_FOR_INTERRUPTS();
        if (!is_off_alike(&cause->key, key) || cause->key.amount != key->amount)
            continue;
        for (int field = 0; field < fields; field++)
            counts[field] += (set & field_set_of(field)) != 0;
    }
    for (int field = 0; field < fields; field++)
        if (field != key->subject.field &&
            (field == key->other.field || counts[field] >= FELLOW_SHARE * finding->count))
            names = lappend(names, list_nth(flagged->field_names, field));
    return names;
}

List *finding_columns(const Flagged *flagged, const Finding *finding)
{
    int32 field = finding->cause_class->key.subject.field;

    return field < 0
               ? NIL
               : lcons(list_nth(flagged->field_names, field), fellow_columns(flagged, finding));
}

static Survey survey_rows(const Flagged *flagged, const Finding *finding)
{
    const Cause *lead = &flagged_row(flagged, finding->lead)->cause;
    Survey survey = {
        .is_one_value = true, .lowest = NAN, .highest = NAN, .usual_low = NAN, .usual_high = NAN};

    for (int32 i = 0; i < finding->count; i++) {
        const FlaggedRow *row = flagged_row(flagged, finding->rows[i]);
        const Cause *cause = &row->cause;

        CHECK_FOR_INTERRUPTS();
        if (row->cause_class != finding->cause_class)
            continue;

        double power = log10(cause->value / cause->usual);

        survey.rows++;
        survey.powers += power;
        survey.squared_powers += power * power;
        survey.same_related += memcmp(&cause->related, &lead->related, sizeof(Subject)) == 0;
        survey.is_one_value &= cause->label_hash == lead->label_hash &&
                               (cause->value == lead->value || isnan(lead->value));
        survey.lowest = fmin(survey.lowest, cause->value);
        survey.highest = fmax(survey.highest, cause->value);
        survey.usual_low = fmin(survey.usual_low, cause->low);
        survey.usual_high = fmax(survey.usual_high, cause->high);
    }
    return survey;
}

/* The subject, and the columns that are wrong with it in the same way. */
static const char *subjects(const Summary *summary, const char *conjunction)
{
    List *names = summary->key->subject.aspect == VALUE_ITSELF
                      ? fellow_columns(summary->flagged, summary->finding)
                      : NIL;
    int more = list_length(names) + 2 - MOST_NAMED;

    names = lcons((char *) summary->words.subject, names);
    if (more > 1)
        names = lappend(list_truncate(names, MOST_NAMED - 1), psprintf("%d more columns", more));
    return display_joined(names, conjunction);
}

static const char *comparative(Subject subject, Oid type)
{
    bool is_high = subject.direction > 0;

    if (type == INTERVALOID)
        return is_high ? "longer" : "shorter";
    if (type == DATEOID || type == TIMEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
        return is_high ? "later" : "earlier";
    return is_high ? "higher" : "lower";
}

/* The usual range is left out if it would hold some of the values. */
static const char *values_beside_usual(const Summary *summary)
{
    const Survey *survey = &summary->survey;
    const double numbers[] = {survey->lowest, survey->highest, survey->usual_low,
                              survey->usual_high};
    bool is_apart = survey->lowest > survey->usual_high || survey->highest < survey->usual_low;
    char *texts[lengthof(numbers)];

    if (isnan(survey->lowest) || !OidIsValid(summary->words.type) ||
        survey->rows < summary->finding->count)
        return "";
    display_values(summary->words.type, numbers, 2, texts);
    if (!is_apart)
        return psprintf(", at %s", display_range(texts[0], texts[1]));
    display_values(summary->words.type, numbers, lengthof(numbers), texts);
    return psprintf(", at %s against %s", display_range(texts[0], texts[1]),
                    display_range(texts[2], texts[3]));
}

/* Many rows together can show a change of unit that no one of them proves. 0 if they do not. */
static double common_factor(const Survey *survey)
{
    double mean = survey->powers / survey->rows;
    double variance = survey->squared_powers / survey->rows - mean * mean;
    bool is_clear = survey->rows >= LEAST_ROWS_FOR_FACTOR && fabs(rint(mean)) >= 2 &&
                    fabs(mean - rint(mean)) < 0.2 && variance < 0.25;

    return is_clear ? pow(10, rint(mean)) : 0;
}

static const char *yardstick(const Summary *summary)
{
    const char *related = summary->words.other;

    if (summary->flagged->is_by_neighbors)
        return "their neighbours";
    if (!related || summary->survey.same_related < NEARLY_ALL * summary->survey.rows)
        related = summary->flagged->partition_by;
    return related ? psprintf("usual for their %s", related) : "usual";
}

static char *too_far(const Summary *summary)
{
    const Focus *focus = &summary->finding->focus;

    /* The top of a long tail is also many times the usual, but is not confined to some days. */
    bool is_dated =
        focus->trait && focus->trait->type == DATEOID && focus->rows == summary->finding->count;
    double factor = is_dated ? common_factor(&summary->survey) : 0;

    if (factor > 0)
        return psprintf("%s %s", subjects(summary, " or "), display_factor(factor));
    return psprintf("%s %s than %s%s", subjects(summary, " or "),
                    comparative(summary->key->subject, summary->words.type), yardstick(summary),
                    values_beside_usual(summary));
}

static char *two_too_far(const Summary *summary)
{
    const CauseWords *words = &summary->words;
    const char *first = comparative(summary->key->subject, InvalidOid);
    const char *second = comparative(summary->key->other, InvalidOid);

    if (strcmp(first, second) == 0)
        return psprintf("%s and %s %s than their neighbours", words->subject, words->other, first);
    return psprintf("%s %s and %s %s than their neighbours", words->subject, first, words->other,
                    second);
}

static char *odd_label(const Summary *summary)
{
    const CauseWords *words = &summary->words;
    bool is_one = summary->survey.is_one_value;

    if (summary->key->kind == CAUSE_MISSPELT)
        return psprintf(is_one ? "%s \"%s\", perhaps for \"%s\""
                               : "%s perhaps misspelt, as in \"%s\" for \"%s\"",
                        words->subject, words->value, words->usual);
    if (summary->key->kind == CAUSE_MISMATCH)
        return is_one ? psprintf("%s %s, which does not go with their %s", words->subject,
                                 words->value, words->other)
                      : psprintf("a value of %s that does not go with their %s, such as %s",
                                 words->subject, words->other, words->value);
    return psprintf(is_one ? "%s %s, which is rare" : "a rare value for %s, such as %s",
                    words->subject, words->value);
}

/* Completes "60 rows have". */
static const char *fault(const Summary *summary)
{
    const CauseWords *words = &summary->words;
    const CauseKey *key = summary->key;

    switch ((CauseKind) key->kind) {
    case CAUSE_FAR:
        return too_far(summary);
    case CAUSE_FACTOR:
        return psprintf("%s %s", subjects(summary, " and "), display_factor(key->amount));
    case CAUSE_FILLER:
        return psprintf("%s set to %s, perhaps for \"unknown\"", subjects(summary, " and "),
                        words->value);
    case CAUSE_SWAP:
        return psprintf("%s and %s the wrong way round, it seems", words->subject, words->other);
    case CAUSE_SUM:
        return psprintf("%s not equal to %s", words->subject, words->other);
    case CAUSE_MISSING:
        return psprintf("no value for %s", subjects(summary, " and "));
    case CAUSE_RARE:
    case CAUSE_MISSPELT:
    case CAUSE_MISMATCH:
        return odd_label(summary);
    case CAUSE_PAIR:
        return two_too_far(summary);
    case CAUSE_COMBINATION:
        return psprintf("an unusual combination of values, led by %s", words->subject);
    case CAUSE_VECTOR:
        return psprintf("%s unlike that of other rows", words->subject);
    default:
        return "a high score, with no one column to blame";
    }
}

static char *describe_focus(const Focus *focus)
{
    const Trait *trait = focus->trait;
    const char *first = trait_text(trait, focus->first);
    bool is_day = trait->type == DATEOID && !isnan(trait_value(trait, focus->first)->number);

    if (focus->first != focus->last)
        return psprintf("%s from %s to %s", trait->name, first, trait_text(trait, focus->last));
    return psprintf("%s %s%s", trait->name, is_day ? "on " : "", first);
}

static const char *what_they_share(const Finding *finding)
{
    const Focus *focus = &finding->focus;

    if (!focus->trait)
        return "";
    if (focus->rows < finding->count)
        return psprintf(", %s of them with %s", display_count(focus->rows), describe_focus(focus));
    if (finding->second.trait)
        return psprintf(", all with %s and %s", describe_focus(focus),
                        describe_focus(&finding->second));
    return psprintf(", all with %s", describe_focus(focus));
}

char *finding_summary(const Flagged *flagged, const Finding *finding, const Explanation *lead)
{
    Summary summary = {flagged, finding, &finding->cause_class->key, lead->words,
                       survey_rows(flagged, finding)};
    const char *label = flagged_text(flagged, flagged_row(flagged, finding->lead)->label);

    if (finding->count == 1 && lead->reason && label)
        return psprintf("In 1 row with %s %s, %s", flagged->partition_by, label, lead->reason);
    if (finding->count == 1 && lead->reason)
        return psprintf("In 1 row, %s", lead->reason);
    return psprintf("%s %s %s%s", display_quantity(finding->count, "row"),
                    finding->count == 1 ? "has" : "have", fault(&summary),
                    what_they_share(finding));
}
