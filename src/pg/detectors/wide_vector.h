/* No one element of a wide vector means much to a reader, so it is explained as a whole. */
#ifndef LOF_PG_WIDE_VECTOR_H
#define LOF_PG_WIDE_VECTOR_H

#include "pg/runtime/compat.h"

#include "pg/output/explanation.h"

#define WHOLE_VECTOR (-1) /* as a subject's element */

static inline bool is_wide(int32 width)
{
    return width > 16;
}

static inline Cause vector_cause(CauseKind kind, int32 field)
{
    Cause cause = cause_unknown();

    cause.key.kind = kind;
    cause.key.subject = (Subject){field, .element = WHOLE_VECTOR};
    return cause;
}

/* These two take any of its elements, and allocate in the current context. */
CauseWords vector_words(const FeatureColumn *element);

/* For an explanation that has its detail, cause and words. */
char *vector_reason(const Explanation *why);

#endif
