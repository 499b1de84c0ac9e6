/* The few most notable of many things: flagged ones first, then by score, then as they came. */
#ifndef LOF_PG_LEADERS_H
#define LOF_PG_LEADERS_H

#include "pg/compat.h"

typedef struct Standing {
    bool is_flagged;
    double score;
} Standing;

static inline bool outranks(Standing a, Standing b)
{
    return a.is_flagged != b.is_flagged ? a.is_flagged : a.score > b.score;
}

typedef struct Leader {
    Standing standing;
    char *markup;
} Leader;

typedef struct Leaders {
    int count;
    int capacity; /* at least 1 */
    Leader entries[FLEXIBLE_ARRAY_MEMBER];
} Leaders;

/* They live in the current context. */
Leaders *leaders_create(int capacity);

bool leaders_have_room(const Leaders *leaders, Standing standing);

/* Adds a copy of the markup, for which there must be room. The last leader may drop out. */
void leaders_add(Leaders *leaders, Standing standing, const char *markup);

#endif
