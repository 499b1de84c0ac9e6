/* What some flagged rows share, if that is telling: one value of a trait, or a run of days. */
#ifndef LOF_PG_FOCUS_H
#define LOF_PG_FOCUS_H

#include "pg/runtime/compat.h"

#include "pg/findings/traits.h"

typedef struct Focus {
    const Trait *trait; /* NULL if nothing is telling */
    int32 first;        /* codes, which differ only for a run of days */
    int32 last;
    int32 rows;       /* of the flagged ones in question */
    int64 table_rows; /* flagged or not */
    double evidence;  /* the logarithm of the odds against chance */
} Focus;

/* `rows` are numbers of flagged rows. It passes over the traits of some fields. */
Focus focus_find(LofEnv *env, const Traits *traits, const int32 *rows, int32 count,
                 FieldSet ignored);

bool focus_holds(const Focus *focus, int32 flagged);

/* Whether they are of one trait, and have a value in common. */
bool focus_overlaps(const Focus *one, const Focus *other);

#endif
