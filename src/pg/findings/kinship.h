/* A detector may give one mistake several causes. These tell which still belong to a finding. */
#ifndef LOF_PG_KINSHIP_H
#define LOF_PG_KINSHIP_H

#include "pg/runtime/compat.h"

#include "pg/findings/findings.h"

static inline FieldSet fields_at_fault(const Cause *cause)
{
    return field_set_of(cause->key.subject.field) | cause->fellows;
}

/* The same kind of cause and the same direction, in any columns. */
bool is_off_alike(const CauseKey *one, const CauseKey *other);

/* For a row of the incident's day or shop. `fields` are those at fault in the incident. */
bool is_same_fault(const Finding *incident, FieldSet fields, const FlaggedRow *row);

/*
 * For a finding that is no incident: NULLs that come together, a swap seen from its other column,
 * or a factor misjudged. The first says whether to ask the second about a class's rows.
 */
bool may_be_kin(const Finding *finding, const CauseClass *class);
bool is_kin(const Finding *finding, const FlaggedRow *row, int32 number);

#endif
