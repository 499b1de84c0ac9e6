/*
 * Each class of rows with one cause is a finding, except for incidents. An incident is a day, shop
 * or the like of whose rows a good part have the cause. It is a finding of its own, and takes in
 * its rows of other classes that show the same fault in another way.
 */
#include "pg/findings/findings.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "pg/findings/kinship.h"
#include "pg/runtime/host.h"

#define INCIDENT_SHARE 0.2 /* of the rows of its day or shop */
#define INCIDENT_ROWS 5

/* Past this many in one class, they are one widespread fault. */
#define MOST_INCIDENTS 3

/* This many rows are worth pointing to, even if they are not most of their finding. */
#define NOTABLE_ROWS 10

typedef struct Grouper {
    Flagged *flagged;
    List *classes;
    List *findings;
    int32 *places; /* every flagged row, finding by finding */
    int32 placed;
} Grouper;

static int by_size(const ListCell *a, const ListCell *b)
{
    const CauseClass *one = lfirst(a);
    const CauseClass *other = lfirst(b);
    const CauseKey *keys[] = {&one->key, &other->key};

    if (one->rows != other->rows)
        return other->rows - one->rows;
    if (keys[0]->kind != keys[1]->kind)
        return (int) (keys[0]->kind - keys[1]->kind);
    if (keys[0]->amount != keys[1]->amount)
        return keys[0]->amount < keys[1]->amount ? -1 : 1;

    int order = memcmp(&keys[0]->subject, &keys[1]->subject, sizeof(Subject));

    return order != 0 ? order : memcmp(&keys[0]->other, &keys[1]->other, sizeof(Subject));
}

static List *list_classes(Flagged *flagged)
{
    int32 *members = LOF_NEW(flagged->env, int32, flagged_count(flagged));
    List *classes = NIL;
    HASH_SEQ_STATUS scan;

    host_check(flagged->env);
    hash_seq_init(&scan, flagged->classes);
    for (CauseClass *class; (class = hash_seq_search(&scan)) != NULL;) {
        class->members = members += class->rows;
        class->loose = class->rows;
        classes = lappend(classes, class);
    }
    for (int32 number = flagged_count(flagged) - 1; number >= 0; number--) {
        CHECK_FOR_INTERRUPTS();
        *--flagged_row(flagged, number)->cause_class->members = number;
    }
    list_sort(classes, by_size);
    return classes;
}

static int by_score(const void *a, const void *b, void *flagged)
{
    const FlaggedRow *one = flagged_row(flagged, *(const int32 *) a);
    const FlaggedRow *other = flagged_row(flagged, *(const int32 *) b);

    CHECK_FOR_INTERRUPTS();
    if (one->score != other->score)
        return one->score > other->score ? -1 : 1;
    if (one->key == NO_TEXT || other->key == NO_TEXT)
        return (one->key == NO_TEXT) - (other->key == NO_TEXT);
    return strcmp(flagged_text(flagged, one->key), flagged_text(flagged, other->key));
}

static Finding *begin_finding(Grouper *grouper, const CauseClass *class, Focus focus)
{
    Finding *finding = palloc(sizeof(Finding));

    *finding = (Finding){class, .rows = grouper->places + grouper->placed, .focus = focus};
    grouper->findings = lappend(grouper->findings, finding);
    return finding;
}

static void place(Grouper *grouper, Finding *finding, int32 number)
{
    flagged_row(grouper->flagged, number)->is_grouped = true;
    finding->rows[finding->count++] = number;
    grouper->placed++;
}

static void drop_grouped_members(const Grouper *grouper, CauseClass *class)
{
    int32 count = class->loose;

    class->loose = 0;
    for (int32 i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        if (!flagged_row(grouper->flagged, class->members[i])->is_grouped)
            class->members[class->loose++] = class->members[i];
    }
}

static bool is_about_a_label(const CauseKey *key)
{
    return key->kind == CAUSE_RARE || key->kind == CAUSE_MISSPELT || key->kind == CAUSE_MISMATCH;
}

/* That rows with a high number share that number is no news. That they share a label is. */
static Focus find_focus(const Grouper *grouper, CauseClass *class)
{
    const CauseKey *key = &class->key;
    bool is_own_number = key->subject.aspect == VALUE_ITSELF && !is_about_a_label(key);

    drop_grouped_members(grouper, class);
    return focus_find(grouper->flagged->env, grouper->flagged->traits, class->members, class->loose,
                      is_own_number ? field_set_of(key->subject.field) : 0);
}

static Focus if_of_most(Focus focus, int32 rows)
{
    return 2 * (int64) focus.rows > rows ? focus : (Focus){0};
}

static bool is_incident(const Focus *focus)
{
    return focus->rows >= INCIDENT_ROWS &&
           focus->rows >= INCIDENT_SHARE * (double) focus->table_rows;
}

/* Returns the fields in which the rows that it took are off in just the incident's way. */
static FieldSet take_in(Grouper *grouper, Finding *incident, FieldSet fields)
{
    const CauseKey *key = &incident->cause_class->key;
    FieldSet alike = 0;

    for (int32 number = 0; number < flagged_count(grouper->flagged); number++) {
        const FlaggedRow *row = flagged_row(grouper->flagged, number);
        const Focus *own = &row->cause_class->focus;

        CHECK_FOR_INTERRUPTS();
        if (row->is_grouped || !is_same_fault(incident, fields, row))
            continue;
        if (!focus_holds(&incident->focus, number) &&
            !(focus_overlaps(&incident->focus, own) && focus_holds(own, number)))
            continue;
        place(grouper, incident, number);
        if (is_off_alike(&row->cause.key, key))
            alike |= fields_at_fault(&row->cause);
    }
    return alike;
}

static void add_incident(Grouper *grouper, const CauseClass *class, Focus focus)
{
    Finding *incident = begin_finding(grouper, class, focus);
    FieldSet fields = 0;

    for (int32 i = 0; i < class->loose; i++) {
        CHECK_FOR_INTERRUPTS();
        if (!focus_holds(&focus, class->members[i]))
            continue;
        place(grouper, incident, class->members[i]);
        fields |= fields_at_fault(&flagged_row(grouper->flagged, class->members[i])->cause);
    }

    FieldSet more = take_in(grouper, incident, fields);

    if (more & ~fields)
        take_in(grouper, incident, fields | more);
}

static void take_incidents(Grouper *grouper, CauseClass *class)
{
    for (int i = 0; i < MOST_INCIDENTS; i++) {
        Focus focus = find_focus(grouper, class);

        if (!is_incident(&focus))
            break;
        add_incident(grouper, class, focus);
    }
}

static void take_kin(Grouper *grouper, Finding *finding, const CauseClass *class)
{
    for (int32 i = 0; i < class->loose; i++) {
        const FlaggedRow *row = flagged_row(grouper->flagged, class->members[i]);

        CHECK_FOR_INTERRUPTS();
        if (!row->is_grouped && is_kin(finding, row, class->members[i]))
            place(grouper, finding, class->members[i]);
    }
}

static void take_rest(Grouper *grouper, CauseClass *class)
{
    Focus focus = find_focus(grouper, class);
    ListCell *cell;

    if (class->loose == 0)
        return;

    Finding *finding = begin_finding(grouper, class, if_of_most(focus, class->loose));

    for (int32 i = 0; i < class->loose; i++)
        place(grouper, finding, class->members[i]);
    if (class->key.kind != CAUSE_MISSING && class->key.kind != CAUSE_SWAP &&
        class->key.kind != CAUSE_FACTOR)
        return;
    foreach (cell, grouper->classes)
        if (may_be_kin(finding, lfirst(cell)))
            take_kin(grouper, finding, lfirst(cell));
}

/* A day to go with a category, or the reverse. Two of one sort mostly say the same. */
static Focus second_focus(const Flagged *flagged, const Finding *finding, FieldSet ignored)
{
    Traits others = {.rows = flagged->traits->rows};
    ListCell *cell;

    foreach (cell, flagged->traits->list)
        if ((((Trait *) lfirst(cell))->type == DATEOID) != (finding->focus.trait->type == DATEOID))
            others.list = lappend(others.list, lfirst(cell));

    Focus focus = focus_find(flagged->env, &others, finding->rows, finding->count, ignored);

    return focus.rows == finding->count ? focus : (Focus){0};
}

/* What its rows share is worked out again, now that all are there, and apart from their fault. */
static void refocus(const Flagged *flagged, Finding *finding)
{
    const Subject *subject = &finding->cause_class->key.subject;
    FieldSet ignored = subject->aspect == VALUE_ITSELF ? field_set_of(subject->field) : 0;

    for (int32 i = 0; finding->cause_class->key.kind == CAUSE_MISSING && i < finding->count; i++)
        ignored |= fields_at_fault(&flagged_row(flagged, finding->rows[i])->cause);

    Focus focus = focus_find(flagged->env, flagged->traits, finding->rows, finding->count, ignored);

    finding->focus = focus.rows >= NOTABLE_ROWS ? focus : if_of_most(focus, finding->count);
    if (finding->focus.trait && finding->focus.rows == finding->count)
        finding->second = second_focus(flagged, finding, ignored);
}

/*
 * How far its rows are over the cut counts most, and their number next. Many rows that are barely
 * flagged are the tail of a column, and should not bury one that is far out.
 */
static void rate(const Flagged *flagged, Finding *finding)
{
    double sum = 0;
    int32 lead = 0;

    qsort_arg(finding->rows, finding->count, sizeof(int32), by_score, (void *) flagged);
    for (int32 i = 0; i < finding->count; i++)
        sum += log(Min(flagged_row(flagged, finding->rows[i])->excess, 1e6)) / (i + 1);
    while (flagged_row(flagged, finding->rows[lead])->cause_class != finding->cause_class)
        lead++;
    finding->lead = finding->rows[lead];
    finding->importance = sum * (is_incident(&finding->focus) ? 2 : 1);
}

static int by_importance(const void *a, const void *b, void *flagged)
{
    const Finding *one = lfirst((const ListCell *) a);
    const Finding *other = lfirst((const ListCell *) b);

    if (one->importance != other->importance)
        return one->importance > other->importance ? -1 : 1;
    return by_score(one->rows, other->rows, flagged);
}

List *findings_group(Flagged *flagged)
{
    if (flagged_count(flagged) == 0)
        return NIL;

    Grouper grouper = {flagged, list_classes(flagged),
                       .places = LOF_NEW(flagged->env, int32, flagged_count(flagged))};
    ListCell *cell;

    host_check(flagged->env);
    traits_close(flagged->traits);
    foreach (cell, grouper.classes) {
        CauseClass *class = lfirst(cell);

        class->focus = if_of_most(find_focus(&grouper, class), class->rows);
    }
    foreach (cell, grouper.classes)
        take_incidents(&grouper, lfirst(cell));
    foreach (cell, grouper.classes)
        take_rest(&grouper, lfirst(cell));
    foreach (cell, grouper.findings) {
        rate(flagged, lfirst(cell));
        refocus(flagged, lfirst(cell));
    }
    if (list_length(grouper.findings) > 1)
        qsort_arg(grouper.findings->elements, list_length(grouper.findings), sizeof(ListCell),
                  by_importance, flagged);
    return grouper.findings;
}
