#include "pg/findings/kinship.h"

/* A class this small beside an incident may be its fault, misread. */
#define MINOR_SHARE 0.25

/* A class that is confined to this much smaller a part of the table has a cause of its own. */
#define NARROWER 1.5

static bool names_a_mistake(const CauseKey *key)
{
    return key->kind != CAUSE_FAR && key->kind != CAUSE_PAIR && key->kind != CAUSE_COMBINATION &&
           key->kind != CAUSE_UNKNOWN && key->kind != CAUSE_VECTOR;
}

/* 1 for a number that is too large, -1 for one that is too small, and otherwise 0. */
static int leaning(const CauseKey *key)
{
    if (key->kind == CAUSE_FACTOR)
        return key->amount > 1 ? 1 : -1;
    return key->kind == CAUSE_FAR ? key->subject.direction : 0;
}

bool is_off_alike(const CauseKey *one, const CauseKey *other)
{
    return one->kind == other->kind && leaning(one) == leaning(other);
}

bool is_same_fault(const Finding *incident, FieldSet fields, const FlaggedRow *row)
{
    const CauseKey *key = &incident->cause_class->key;
    const Cause *cause = &row->cause;
    const Focus *own = &row->cause_class->focus;
    bool is_same_mistake = cause->key.kind == key->kind && cause->key.amount == key->amount &&
                           (key->kind == CAUSE_FACTOR || key->kind == CAUSE_FILLER);

    if (own->trait && NARROWER * (double) own->table_rows < (double) incident->focus.table_rows)
        return false;
    if (is_same_mistake || (fields & fields_at_fault(cause)))
        return true;
    return (fields & cause->grounds) &&
           (!names_a_mistake(&cause->key) ||
            row->cause_class->rows < MINOR_SHARE * incident->focus.rows);
}

bool may_be_kin(const Finding *finding, const CauseClass *class)
{
    const CauseKey *key = &finding->cause_class->key;
    const CauseKey *other = &class->key;

    if (key->kind == CAUSE_MISSING)
        return other->kind == CAUSE_MISSING;
    if (key->kind == CAUSE_SWAP && other->kind == CAUSE_SWAP)
        return other->subject.field == key->other.field && other->other.field == key->subject.field;
    return key->kind == CAUSE_FACTOR && finding->focus.trait &&
           other->subject.field == key->subject.field &&
           class->rows < MINOR_SHARE * finding->count && leaning(other) == leaning(key);
}

bool is_kin(const Finding *finding, const FlaggedRow *row, int32 number)
{
    const CauseKey *key = &finding->cause_class->key;

    if (key->kind == CAUSE_MISSING)
        return (row->cause.grounds & field_set_of(key->subject.field)) != 0;
    return key->kind == CAUSE_SWAP || focus_holds(&finding->focus, number);
}
