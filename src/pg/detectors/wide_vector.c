#include "pg/detectors/wide_vector.h"

#include "pg/output/display.h"

CauseWords vector_words(const FeatureColumn *element)
{
    FeatureColumn whole = *element;

    whole.is_element = false;
    return (CauseWords){.subject = display_column(&whole)};
}

char *vector_reason(const Explanation *why)
{
    if (why->cause.key.kind == CAUSE_MISSING)
        return psprintf("%s is NULL, or holds a NULL", why->words.subject);
    return psprintf(why->detail.is_outlier ? "%s as a whole is unlike that of other rows"
                                           : "%s as a whole is much like that of other rows",
                    why->words.subject);
}
