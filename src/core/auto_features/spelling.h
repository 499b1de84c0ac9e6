/* Whether one label is a misspelling of another. Only ASCII letters have a case here. */
#ifndef LOF_AUTO_SPELLING_H
#define LOF_AUTO_SPELLING_H

#include "core/auto_features/table.h"

/* A label in lower case, without spaces. */
typedef struct Spelling {
    uint64_t letters; /* a bit for each that it has, to tell most pairs apart at once */
    int32_t length;   /* -1 for a label too long to compare */
    bool has_digit;
    char text[LOF_AUTO_LABEL_BYTES];
} Spelling;

typedef enum Likeness {
    UNLIKE,
    ONE_CHANGED, /* character; here and below, digits do not count */
    ONE_SLIPPED, /* a character dropped, added or moved by one */
    SAME_LETTERS /* only case and spaces differ */
} Likeness;

void lof_spell(LofAutoLabel label, Spelling *spelling);
Likeness lof_likeness(const Spelling *a, const Spelling *b);

#endif
