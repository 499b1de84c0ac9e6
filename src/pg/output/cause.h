/*
 * What is wrong with a row, in terms that no detector owns. Rows with equal causes belong together.
 */
#ifndef LOF_PG_CAUSE_H
#define LOF_PG_CAUSE_H

#include "pg/runtime/compat.h"

#include <math.h>

typedef enum CauseKind {
    CAUSE_UNKNOWN, /* it has no subject */
    CAUSE_FAR,     /* a number that is too high or too low */
    CAUSE_FACTOR,  /* `amount` times an ordinary value */
    CAUSE_FILLER,  /* `amount`, standing for "unknown" */
    CAUSE_SWAP,    /* with the `other` */
    CAUSE_SUM,     /* not the sum of its parts */
    CAUSE_MISSING,
    CAUSE_RARE, /* a category, a day of the week or a time of year */
    CAUSE_MISSPELT,
    CAUSE_MISMATCH,    /* a category that does not go with the `other` */
    CAUSE_PAIR,        /* two numbers that are both far from those of the row's neighbours */
    CAUSE_COMBINATION, /* of values that are ordinary one by one */
    CAUSE_VECTOR       /* a wide vector, as a whole */
} CauseKind;

#define VALUE_ITSELF 0 /* as a subject's aspect */

/* A value in a row, or something that a detector reads from it, such as its time of day. */
typedef struct Subject {
    int32 field; /* of the features, or -1 for none */
    int32 element;
    int32 aspect;    /* VALUE_ITSELF, or a number that is the detector's own */
    int32 direction; /* 1 if too high, -1 if too low, and 0 if that is no part of the cause */
} Subject;

#define NO_SUBJECT ((Subject){.field = -1})

/* It has no padding, so that it can be compared as bytes. */
typedef struct CauseKey {
    double amount;
    int64 kind; /* a CauseKind */
    Subject subject;
    Subject other;
} CauseKey;

/* A set of the first 64 fields. */
typedef uint64 FieldSet;

static inline FieldSet field_set_of(int32 field)
{
    return field >= 0 && field < 64 ? UINT64CONST(1) << field : 0;
}

typedef struct Cause {
    CauseKey key;

    /* The rest may differ between rows with one cause. */
    Subject related;   /* what the subject should follow, if that is one thing */
    FieldSet fellows;  /* other fields that are wrong in the same way */
    FieldSet grounds;  /* fields by which the subject was judged, or that are NULL with it */
    uint64 label_hash; /* of a category */
    double value;      /* this and the next three are NaN unless the subject is a number */
    double usual;
    double low; /* of the usual range */
    double high;
} Cause;

static inline Cause cause_unknown(void)
{
    return (Cause){{0, CAUSE_UNKNOWN, NO_SUBJECT, NO_SUBJECT},
                   NO_SUBJECT,
                   .value = NAN,
                   .usual = NAN,
                   .low = NAN,
                   .high = NAN};
}

/* One row's cause in the user's terms. A text that does not apply is NULL. */
typedef struct CauseWords {
    const char *subject;
    const char *other; /* or what is related, or the parts of a sum */
    Oid type;          /* of the subject's numbers, as in numbers.h */
    const char *value;

    /* For a category or a NULL: what comparable rows have, and how many have each. */
    const char *usual;
    int32 usual_rows;
    int32 alike_rows;
} CauseWords;

#endif
